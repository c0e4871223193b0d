"""The review: a table for each patient of what her files and rows were taken for, to correct."""

from collections import defaultdict
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from embryo_core.common import limits
from embryo_core.common.text import capitalised, counted, sentences
from embryo_core.dashboard import text, widgets
from embryo_core.dashboard.upload.drafts import Draft
from embryo_core.dashboard.upload.previews import Preview
from embryo_core.dashboard.upload.reviewing import Review
from embryo_core.intake.corrections import CorrectionRow, Line
from embryo_core.records.columns import COLUMNS, OF_PATIENT, Facts
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.genetics import genetics
from embryo_core.records.grades import written_grade
from embryo_core.records.words import Genetics, Moment
from embryo_core.reports import reasons
from embryo_core.reports.labels import GENETICS_WORDS
from embryo_core.services.import_plans import Destination

TIME_LAPSE = "Time-lapse"
# The table's editor gives back labels.
MOMENTS_BY_LABEL = {moment.label: moment for moment in Moment}
DAY = COLUMNS["day"]
EDITABLE = ("keep", *Key._fields, "moment", "day")
PATIENTS_A_PAGE = 8
MOST_ROWS = 500
# In pixels.
HEADER_HEIGHT = 38
ROW_HEIGHT = 56
PLAIN_ROW_HEIGHT = 35
TALLEST_TABLE = 720


class _Entry(NamedTuple):
    """A row of a table."""

    line: Line
    row: CorrectionRow


def show(draft: Draft, review: Review) -> None:
    groups = list(_by_patient(draft, review).values())
    embryos = {embryo.key.folded: embryo for embryo in review.batch.embryos}
    first = widgets.page_start(len(groups), PATIENTS_A_PAGE, key=f"page-{draft.key}")
    for entries in groups[first : first + PATIENTS_A_PAGE]:
        with st.container(gap="xsmall"):
            st.html(text.tag(_heading(entries, embryos), "ec-name"))
            _table(draft, review, entries[:MOST_ROWS], embryos)
            if len(entries) > MOST_ROWS:
                text.say(f"And {len(entries) - MOST_ROWS:,} more.", muted=True)


def _by_patient(draft: Draft, review: Review) -> dict[str, list[_Entry]]:
    """A row that has been given a file is shown by that file."""
    entries = list(map(_Entry, draft.lines, review.rows))
    with_files = {row.key.tidied.folded for line, row in entries if line.file and row.keep}
    groups = defaultdict(list)
    for entry in entries:
        key = entry.row.key.tidied.folded
        if entry.line.file or key not in with_files or entry.line.id in draft.corrections:
            groups[key.patient_id].append(entry)
    return groups


def _heading(entries: list[_Entry], embryos: dict[Key, Embryo]) -> str:
    keys = {row.key.tidied.folded for _, row in entries if row.keep}
    facts = {
        name: value for key in keys & embryos.keys() for name, value in embryos[key].facts.items()
    }
    patient = entries[0].row.key.patient_id
    parts = [f"Patient {patient}" if patient else "No patient given"]
    parts += [str(facts[name]) for name in OF_PATIENT if name in facts and patient]
    return " · ".join([*parts, counted(len(keys), "embryo")])


def _table(draft: Draft, review: Review, entries: list[_Entry], embryos: dict[Key, Embryo]) -> None:
    line_ids = tuple(line.id for line, _ in entries)
    # The editor's changes are by position, so it starts afresh when its lines are others.
    key = f"lines-{draft.key}-{hash(line_ids)}"
    previews = draft.previews.of([line for line, _ in entries])
    cells = []
    for entry, preview in zip(entries, previews, strict=True):
        embryo = embryos.get(entry.row.key.tidied.folded) if entry.row.keep else None
        destination = review.preview.destinations.get(embryo.key) if embryo else None
        cells.append(_cells(entry, preview, embryo, destination))

    def note_corrections() -> None:
        for position, edits in st.session_state[key]["edited_rows"].items():
            draft.corrections.setdefault(line_ids[position], {}).update(_changes(edits))

    row_height = ROW_HEIGHT if any(line.file for line, _ in entries) else PLAIN_ROW_HEIGHT
    st.data_editor(
        pd.DataFrame(cells).astype({"day": "Int64"}),
        key=key,
        on_change=note_corrections,
        hide_index=True,
        row_height=row_height,
        height=min(HEADER_HEIGHT + row_height * len(entries), TALLEST_TABLE),
        disabled=[name for name in cells[0] if name not in EDITABLE],
        placeholder="",
        column_config=_columns(),
    )


def _columns() -> dict[str, Any]:
    config = st.column_config
    ids = {
        name: config.TextColumn(COLUMNS[name].label, max_chars=limits.ID_LENGTH)
        for name in Key._fields
    }
    return {
        "picture": config.ImageColumn("", width=60),
        "keep": config.CheckboxColumn("Keep", width=65),
        "file": "File",
        **ids,
        "moment": config.SelectboxColumn("Stage", options=[*MOMENTS_BY_LABEL, TIME_LAPSE]),
        "day": config.NumberColumn("Day", min_value=DAY.low, max_value=DAY.high, step=1, width=60),
    }


def _cells(
    entry: _Entry, preview: Preview, embryo: Embryo | None, destination: Destination | None
) -> dict[str, Any]:
    line, row = entry
    facts: Facts = destination.facts if destination else embryo.facts if embryo else {}
    result = genetics(facts)
    fate = f"{capitalised(str(facts['fate']))}." if "fate" in facts else ""
    return {
        "picture": preview.uri,
        "keep": row.keep,
        "file": line.file or "Row only",
        **row.key._asdict(),
        "moment": row.moment.label if row.moment else TIME_LAPSE if line.file else None,
        "day": row.day
        if row.day or row.moment not in (None, Moment.BLASTOCYST)
        else facts.get("day"),
        "Grade": written_grade(facts),
        "Age": str(facts.get("age", "")),
        "Genetics": "" if result is Genetics.UNTESTED else capitalised(GENETICS_WORDS[result]),
        "Record": _whither(row, destination),
        "Note": sentences(reasons.held(facts), preview.note, fate),
    }


def _whither(row: CorrectionRow, destination: Destination | None) -> str:
    if destination is None:
        return "" if row.keep else "Left out"
    if destination.is_new:
        return "New"
    is_same_cohort = destination.key.cohort.folded == row.key.cohort.folded
    stored = Key(embryo_id=destination.key.embryo_id) if is_same_cohort else destination.key
    return f"Joins {stored}"


def _changes(edits: dict[str, Any]) -> dict[str, Any]:
    changes: dict[str, Any] = {
        name: str(edits[name] or "") for name in Key._fields if name in edits
    }
    if "keep" in edits:
        changes["keep"] = bool(edits["keep"])
    if "day" in edits:
        changes["day"] = int(edits["day"]) if edits["day"] else None
    if edits.get("moment") in MOMENTS_BY_LABEL:
        changes["moment"] = MOMENTS_BY_LABEL[edits["moment"]]
    return changes
