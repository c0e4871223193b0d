"""One score against another, with the embryo that was clicked beside the chart."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from embryo_core.dashboard import text, widgets
from embryo_core.dashboard.compare import card_html
from embryo_core.dashboard.session import Visit
from embryo_core.records.words import MOMENT_SLOTS, SCORE_SLOTS, Slot
from embryo_core.reports import page_wording
from embryo_core.reports.card_wording import Card
from embryo_core.reports.labels import CLINIC_LABELS
from embryo_core.scoring.results import Result, Score
from embryo_core.services import policies
from embryo_core.services.comparing import View

MOST_BESIDE = 4


def show(visit: Visit, view: View, cards: Sequence[Card]) -> None:
    results = [card.result for card in cards]
    scores = _scores_by_slot(results)
    if len(scores) < 2:
        return
    # Plotly and pandas are loaded only now, so that the first cards do not wait for them.
    from embryo_core.reports.figures.cohort import scatter
    from embryo_core.services import evaluations

    left, right = st.columns([3, 2], gap="medium")
    with right:
        across, up = _choose_axes(list(scores), results, view.key)
    threshold, about_line = _threshold(visit, scores, (across, up))
    with left:
        models = {axis: scores[axis].model.card.name for axis in (across, up)}
        chart = scatter(results, across, up, evaluations.past_scores(*visit, models), threshold)
        key = f"scatter-{view.key}"
        event = widgets.chart(chart, key, on_select="rerun", selection_mode="points")
    with right:
        _show_clicked(cards, _embryo_ids(event))
        text.say(about_line, muted=True)


def _scores_by_slot(results: Sequence[Result]) -> dict[Slot, Score]:
    """A score of each kind that some embryo has, which tells the kind's model."""
    found = {slot: score for result in results for slot, score in result.scores.items()}
    return {slot: found[slot] for slot in SCORE_SLOTS if slot in found}


def _choose_axes(slots: list[Slot], results: Sequence[Result], key: str) -> tuple[Slot, Slot]:
    """At first, the blastocyst against the earlier stage, or else the score, with most points."""

    def count(*both: Slot) -> int:
        return sum(all(slot in result.scores for slot in both) for result in results)

    def choose(label: str, choices: list[Slot], usual: Slot) -> Slot:
        words = CLINIC_LABELS.__getitem__
        return st.selectbox(label, choices, choices.index(usual), words, f"{label}-{key}")

    of_pictures = [slot for slot in reversed(slots) if slot in MOMENT_SLOTS] or slots
    usually_across = Slot.BLASTOCYST if Slot.BLASTOCYST in slots else max(of_pictures, key=count)
    with st.container(horizontal=True):
        across = choose("Across", slots, usually_across)
        others = [slot for slot in slots if slot is not across]
        return across, choose("Up", others, max(others, key=lambda slot: count(across, slot)))


def _threshold(
    visit: Visit, scores: dict[Slot, Score], axes: tuple[Slot, Slot]
) -> tuple[float | None, str]:
    """Where the line for high-quality blastocysts lies, if there is one, and what it means."""
    if Slot.BLASTOCYST not in axes:
        return None, ""
    card, policy = scores[Slot.BLASTOCYST].model.card, policies.policy_of(visit.workspace)
    threshold = policy.threshold_of(card)
    return threshold, page_wording.about_threshold(card, policy) if threshold else ""


def _show_clicked(cards: Sequence[Card], clicked: list[int]) -> None:
    chosen = [card for card in cards if card.result.embryo.id in clicked]
    if not chosen:
        st.html(text.tag("Click an embryo in the chart to see it here.", "ec-empty ec-muted"))
        return
    shown = [card_html.as_html(card, card_html.picture_of(card)) for card in chosen[:MOST_BESIDE]]
    st.html(f'<div class="ec-clicked">{"".join(shown)}</div>')


def _embryo_ids(event: Any) -> list[int]:
    """Of the points that are selected in a chart. The past embryos' points carry none."""
    return [id_ for point in event.selection.points for id_ in point.get("customdata") or ()]
