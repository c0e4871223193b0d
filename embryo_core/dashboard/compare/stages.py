"""For each embryo, a row of its stages' pictures and scores."""

from collections.abc import Sequence

import streamlit as st

from embryo_core.common.text import sentences
from embryo_core.dashboard import pictures, text
from embryo_core.dashboard.text import tag
from embryo_core.records.words import Moment, Slot
from embryo_core.reports import page_wording, wording
from embryo_core.scoring.results import Result

MOST_ROWS = 30
PICTURE_SIDE = 160


def show(results: Sequence[Result]) -> None:
    pictured = [result for result in results if result.shown]
    if not pictured:
        text.say("None of these embryos has a picture.", muted=True)
        return
    moments = [moment for moment in Moment if any(moment in each.shown for each in pictured)]
    by_slot = {slot: score for result in results for slot, score in result.scores.items()}
    scores = [by_slot[slot] for slot in map(Slot.of, moments) if slot in by_slot]
    is_on_cards = any(score.model.slot is results[0].ranked_by for score in scores)
    own = "Each picture's own score, not the card's number." if scores and not is_on_cards else ""
    text.say(sentences(own, page_wording.about_scores(scores)), muted=True)

    names = wording.names_of(results)
    line_up = any(len(result.shown) > 1 for result in pictured)
    rows = [
        _row(result, moments if line_up else list(result.shown), names[result])
        for result in pictured[:MOST_ROWS]
    ]
    st.html(f'<div class="ec-stages">{"".join(rows)}</div>')
    if len(pictured) > MOST_ROWS:
        text.say(f"These are the first {MOST_ROWS} of {len(pictured)}.", muted=True)


def _row(result: Result, moments: Sequence[Moment], name: str) -> str:
    """HTML. A stage with no picture keeps its place, so that the rows line up."""
    cells = "".join(_cell(result, moment) for moment in moments)
    return f'<div>{tag(name, "ec-name")}<div class="ec-stage-row">{cells}</div></div>'


def _cell(result: Result, moment: Moment) -> str:
    source = pictures.uri(result.shown[moment], PICTURE_SIDE) if moment in result.shown else None
    score = result.scores.get(Slot.of(moment))
    figure = tag(f"{score.value:.2f}" if score else "–", element="strong")
    caption = f"<figcaption>{tag(moment.label, element='span')}{figure}</figcaption>"
    return f"<figure>{pictures.image(source, 'ec-picture')}{caption}</figure>"
