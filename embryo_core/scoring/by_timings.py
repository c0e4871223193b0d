"""Ranking by a model that takes timings."""

from collections.abc import Sequence

from embryo_core.records.grades import has_blastocyst_grade
from embryo_core.records.timings import OF_A_BLASTOCYST, timings_of
from embryo_core.records.words import Fate, Moment, Slot
from embryo_core.scoring.development import cohort_of
from embryo_core.scoring.results import Result

BEST_INFORMED_FIRST = (Slot.FUSION, Slot.CLINICAL, Slot.TIMINGS)


def timed_slot(cohort: Sequence[Result], otherwise: Slot) -> Slot:
    """That of the lab's model of timings, if most of the cohort has timings that it takes.

    It must not cost an embryo the place that the other slot would give it.
    """
    placed = [result for result in cohort if otherwise in result.scores and not result.is_overdue]
    for slot in BEST_INFORMED_FIRST:
        timed = [result for result in cohort if result.has_timings_for(slot)]
        scored = {result for result in cohort if slot in result.scores}
        if scored.issuperset(placed) and 2 * len(timed) > len(scored):
            return slot
    return otherwise


def note_left_behind(cohort: Sequence[Result]) -> None:
    """Mark those that are not known to be blastocysts, though a sibling is.

    A model takes a missing timing for an average one, so it cannot see that an embryo has stopped.
    One that was frozen or transferred may have left the dish early.
    """
    if not any(score.model.head.uses_timings for each in cohort for score in each.scores.values()):
        return
    with_blastocyst = {cohort_of(each.embryo) for each in cohort if _is_surely_blastocyst(each)}
    for result in cohort:
        result.is_left_behind = (
            cohort_of(result.embryo) in with_blastocyst
            and result.embryo.fate not in (Fate.FROZEN, Fate.TRANSFERRED)
            and not _is_surely_blastocyst(result)
            and timings_of(result.embryo).keys().isdisjoint(OF_A_BLASTOCYST)
        )


def _is_surely_blastocyst(result: Result) -> bool:
    development = result.development
    return (
        (development.is_pictured and development.moment is Moment.BLASTOCYST)
        or has_blastocyst_grade(result.facts)
        or not result.timings.keys().isdisjoint(OF_A_BLASTOCYST)
    )
