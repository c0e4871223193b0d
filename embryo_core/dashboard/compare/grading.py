"""The tab "Grade": the whole cohort in one grid, beside its pictures."""

from collections import defaultdict
from collections.abc import Sequence

from embryo_core.common.text import capitalised, natural
from embryo_core.dashboard import panel, pictures, session, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.dashboard.text import tag
from embryo_core.records import unread
from embryo_core.records.columns import COLUMNS, OF_DAY_3
from embryo_core.records.embryo import Embryo
from embryo_core.records.genetics import pgt_a
from embryo_core.records.grades import gardner, has_blastocyst_grade, written_grade
from embryo_core.records.words import Genetics, Moment, Species
from embryo_core.reports import wording
from embryo_core.reports.labels import GENETICS_WORDS
from embryo_core.scoring.results import Result
from embryo_core.services import editing
from embryo_core.services.comparing import View

OF_SPECIES = {
    Species.HUMAN: (
        *("day", "gardner", "pgt", "pgt_m", "pronuclei", *OF_DAY_3),
        *("quality", "diameter_um", "previous_transfers"),
    ),
    Species.BOVINE: ("day", "iets_stage", "iets", "diameter_um"),
}
ALWAYS_SHOWN = ("day", "gardner", "pgt", "iets_stage", "iets")
ROWS_A_PAGE = 40
PICTURE_SIDE = 300
SAVE = "save"


def key_of(view: View) -> str:
    return f"grades-{view.key}"


def show(visit: Visit, view: View, results: Sequence[Result]) -> None:
    """In the order of their ids, as in the dish, so that a save moves no row."""
    key = key_of(view)
    in_order = sorted(results, key=lambda result: natural(" ".join(result.embryo.key)))
    start = widgets.page_start(len(in_order), ROWS_A_PAGE, key=f"{key}-page")
    shown = in_order[start : start + ROWS_A_PAGE]
    by_id = {str(result.embryo.id): result.embryo for result in shown}

    def save() -> None:
        press = panel.pressed(key)
        typed: dict[Embryo, dict[str, str]] = defaultdict(dict)
        for field, value in (press.typed if press else {}).items():
            number, column = field.split("-")
            typed[by_id[number]][column] = value
        editing.edit_several(*visit, typed)
        panel.note_saved(key)

    html = _grid(shown, wording.names_of(results))
    panel.show(html, key, {SAVE: session.action(save, "Saved.")})


def _grid(shown: Sequence[Result], names: dict[Result, str]) -> str:
    columns = list(dict.fromkeys(name for each in shown for name in OF_SPECIES[each.species]))
    kinds = {name: "" if _is_in_use(name, shown) else "ec-more" for name in columns}
    rows = "".join(_row(result, names[result], kinds) for result in shown)
    more = '<label class="ec-show-more"><input type="checkbox"> More columns</label>'
    return (
        f'<form class="ec-grades"><div class="ec-scrolls"><table>{rows}</table></div>'
        '<div class="ec-save">'
        f"{panel.button('Save grades', SAVE, 'ec-primary')}"
        '<button type="reset" class="ec-button">Put back</button>'
        f'<span class="ec-unsaved">Not saved yet</span>{more if any(kinds.values()) else ""}'
        "</div></form>"
    )


def _is_in_use(column: str, shown: Sequence[Result]) -> bool:
    is_early = all(result.development.moment is not Moment.BLASTOCYST for result in shown)
    if is_early and column in (*OF_DAY_3, "pronuclei"):
        return True
    names = {column, unread.UNREAD[column]}
    return column in ALWAYS_SHOWN or any(names & each.embryo.facts.keys() for each in shown)


def _row(result: Result, name: str, kinds: dict[str, str]) -> str:
    source = pictures.uri(result.main, PICTURE_SIDE) if result.main else None
    suggested = wording.suggested_grade(result)
    hint = tag(f"Suggested: {suggested}" if suggested else "", "ec-muted")
    cells = "".join(
        f'<td class="{kind}">{_labelled_field(result, name, column)}</td>'
        for column, kind in kinds.items()
    )
    return (
        f"<tr><td>{pictures.image(source, 'ec-picture')}</td>"
        f"<th>{tag(name, 'ec-name')}{hint}</th>{cells}</tr>"
    )


def _labelled_field(result: Result, name: str, column: str) -> str:
    """Each has its own label, since a row of headings would scroll out of view."""
    if column not in OF_SPECIES[result.species]:
        return ""
    return tag(COLUMNS[column].label, "ec-label") + _field(result, name, column)


def _field(result: Result, name: str, column: str) -> str:
    facts = result.embryo.facts
    field, about = f"{result.embryo.id}-{column}", f"{COLUMNS[column].label} of {name}"
    if column == "gardner":
        # A grade that lacks a part cannot be written as one word, so it stands as the hint.
        hint = written_grade(facts) if has_blastocyst_grade(facts) else ""
        return panel.text_field(field, gardner(facts), about, hint)
    if column == "pgt":
        results = {str(each): capitalised(GENETICS_WORDS[each]) for each in Genetics}
        stored = str(pgt_a(facts)) if "pgt" in facts else ""
        return panel.choice_field(field, stored, about, {"": "–", **results})
    stored = str(result.day or "" if column == "day" else facts.get(column, ""))
    if choices := COLUMNS[column].choices:
        labels = {choice: capitalised(choice) for choice in choices}
        return panel.choice_field(field, stored, about, {"": "–", **labels})
    return panel.text_field(field, stored, about)
