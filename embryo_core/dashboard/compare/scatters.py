"""One score against another, for the cohort and for the embryos that the models learned from."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from embryo_core.dashboard import text, widgets
from embryo_core.dashboard.compare import moments
from embryo_core.dashboard.session import Visit
from embryo_core.records.words import MOMENT_SLOTS, SCORE_SLOTS, Slot
from embryo_core.reports import page_wording
from embryo_core.reports.figures.cohort import scatter
from embryo_core.reports.labels import SLOT_LABELS
from embryo_core.scoring.results import Result, Score
from embryo_core.services import evaluations, policies


def scores_by_slot(results: Sequence[Result]) -> dict[Slot, Score]:
    """A score of each kind that some embryo has, which tells the kind's model."""
    found = {slot: score for result in results for slot, score in result.scores.items()}
    return {slot: found[slot] for slot in SCORE_SLOTS if slot in found}


def show(visit: Visit, results: Sequence[Result]) -> None:
    scores = scores_by_slot(results)
    across, against = _choose_axes(list(scores), results)
    threshold = _explain_threshold(visit, scores.get(Slot.BLASTOCYST))
    above_charts = st.container()
    clicked: list[int] = []
    with st.grid(2, min_column_width=440):
        for slot in against:
            models = {axis: scores[axis].model.card.name for axis in (across, slot)}
            past = evaluations.past_scores(*visit, models)
            chart = scatter(results, across, slot, past, threshold)
            clicked += _embryo_ids(widgets.chart(chart, on_select="rerun", selection_mode="points"))
    if chosen := [result for result in results if result.embryo.id in clicked]:
        with above_charts:
            moments.show(chosen)
    text.say(page_wording.about_scores(scores[slot] for slot in (across, *against)), muted=True)


def _choose_axes(slots: list[Slot], results: Sequence[Result]) -> tuple[Slot, list[Slot]]:
    """The score across, and each other one to draw against it. At first, those with points."""

    def count(*both: Slot) -> int:
        return sum(all(slot in result.scores for slot in both) for result in results)

    of_pictures = [slot for slot in reversed(slots) if slot in MOMENT_SLOTS] or slots
    usually_across = Slot.BLASTOCYST if Slot.BLASTOCYST in slots else max(of_pictures, key=count)
    usual = [
        slot
        for slot in slots
        if slot not in (usually_across, Slot.STACKED) and count(usually_across, slot)
    ]
    with st.container(horizontal=True):
        across = st.selectbox(
            "Across", slots, slots.index(usually_across), SLOT_LABELS.__getitem__, width=240
        )
        against = st.multiselect("Against", slots, usual, SLOT_LABELS.__getitem__)
    return across, [slot for slot in against if slot is not across]


def _explain_threshold(visit: Visit, blastocyst_score: Score | None) -> float | None:
    """Say where the line for high-quality blastocysts lies, if there is one, and return it."""
    if blastocyst_score is None:
        return None
    card = blastocyst_score.model.card
    policy = policies.policy_of(visit.workspace)
    threshold = policy.threshold_of(card)
    if threshold:
        about = page_wording.about_threshold(card, policy)
        text.say(f"{about} Click an embryo to see it.", muted=True)
    return threshold


def _embryo_ids(event: Any) -> list[int]:
    """Of the points that are selected in a chart. The training embryos' points carry none."""
    return [point["customdata"][0] for point in event.selection.points if point.get("customdata")]
