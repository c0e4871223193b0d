"""A table of the embryos' pictures and scores, moment by moment."""

from collections.abc import Sequence

from embryo_core.dashboard import pictures, text
from embryo_core.dashboard.text import tag
from embryo_core.records.words import Moment, Slot
from embryo_core.reports import page_wording, wording
from embryo_core.scoring.results import Result

MOST_ROWS = 30
PICTURE_SIDE = 200


def show(results: Sequence[Result]) -> None:
    pictured = {moment for result in results for moment in result.shown}
    moments = [moment for moment in Moment if moment in pictured]
    names = wording.names_of(results)
    rows = [_row(result, names[result], moments) for result in results[:MOST_ROWS]]
    text.table(["", *(moment.label for moment in moments)], rows)

    by_slot = {slot: score for result in results for slot, score in result.scores.items()}
    scores = [by_slot[slot] for slot in map(Slot.of, moments) if slot in by_slot]
    text.say(page_wording.about_scores(scores), muted=True)


def _row(result: Result, name: str, moments: Sequence[Moment]) -> list[str]:
    heading = tag(name, "ec-name") + tag(wording.why_placed(result), "ec-muted")
    return [heading, *(_cell(result, moment) for moment in moments)]


def _cell(result: Result, moment: Moment) -> str:
    if moment not in result.shown:
        return ""
    score = result.scores.get(Slot.of(moment))
    figure = tag(f"{score.value:.2f}", "ec-name") if score else tag("no score", "ec-muted")
    return pictures.image(pictures.uri(result.shown[moment], PICTURE_SIDE)) + figure
