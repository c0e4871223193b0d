"""Whether a model that takes timings ranks a cohort."""

from collections.abc import Sequence

from embryo_core.records.words import Slot
from embryo_core.scoring.results import Result
from embryo_core.scoring.timed_scope import timed_models
from embryo_core.scoring.unscored import LeftBehind

BEST_INFORMED_FIRST = (Slot.FUSION, Slot.CLINICAL, Slot.TIMINGS)


def timed_slot(cohort: Sequence[Result], otherwise: Slot) -> Slot:
    """That of the lab's model of timings, if most of the embryos that it scores have timings.

    It must not cost an embryo the place that the other slot would give it.
    """
    for slot in BEST_INFORMED_FIRST:
        timed = [result for result in cohort if result.has_timings_for(slot)]
        scored = [result for result in cohort if slot in result.scores]
        if 2 * len(timed) > len(scored) and not _losing_a_place(cohort, slot, otherwise):
            return slot
    if any(otherwise in result.scores for result in cohort):
        return otherwise
    # Nothing ranks them, and what their timings lack says more than that they have no picture.
    declined = {slot for result in cohort if result.timings for slot in result.unscored}
    return next((slot for slot in BEST_INFORMED_FIRST if slot in declined), otherwise)


def note_passed_over(cohort: Sequence[Result], ranked_by: Slot) -> None:
    """If a model of timings does not rank the cohort, mark the embryos that are the reason."""
    models = {model.slot: model for model in timed_models(cohort)}
    if not models or ranked_by in models or not any(result.timings for result in cohort):
        return
    slot = min(models, key=BEST_INFORMED_FIRST.index)
    for result in _losing_a_place(cohort, slot, ranked_by):
        result.rules_out = models[slot]


def _losing_a_place(cohort: Sequence[Result], slot: Slot, otherwise: Slot) -> list[Result]:
    """One that is known to be behind keeps a place with no score, after the others."""
    return [
        result
        for result in cohort
        if otherwise in result.scores
        and slot not in result.scores
        and not (result.is_overdue or isinstance(result.unscored.get(slot), LeftBehind))
    ]
