"""What an open cycle can wait for, and which uploads are no part of the clinic's day."""

from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from typing import NamedTuple

from embryo_core.records.cohort import Cohort
from embryo_core.records.follow_up import Step

# More than any lab begins in a day, or any woman has.
MOST_NEW_CYCLES = 50
MOST_IN_A_COHORT = 60
FEWEST_PAST_CYCLES = 10
# After this, an outcome is left to the page of outcomes.
LONG_OVERDUE = timedelta(days=365)


class Wait(StrEnum):
    """The most pressing comes first."""

    QUESTION = "question"
    DECISION = "decision"
    EVENTS = "events"
    OUTCOME = "outcome"
    PGT = "pgt"


Waits = dict[Wait, int]
"""For how many of a cohort's embryos, or of its transfers."""


@dataclass(frozen=True)
class Entry:
    """A cohort's line."""

    cohort: Cohort
    waits: Waits
    step_due: Step | None
    day: int | None
    """Of culture, as far as its embryos have been seen."""
    pictured: int
    """How many of its embryos have a picture or a time-lapse."""


class Arrivals(NamedTuple):
    """The embryos that one import added."""

    cycles: int
    past_cycles: int
    """Those with an outcome that is closed."""
    largest_cohort: int
    has_ids: bool
    """Whether any has a patient or a cycle."""


def is_archive(arrivals: Arrivals, is_for_research: bool) -> bool:
    """`is_for_research` is whether it went to another dataset than the lab's uploads do.

    >>> is_archive(Arrivals(3, 0, 12, True), True), is_archive(Arrivals(40, 30, 2, True), False)
    (False, True)
    """
    if arrivals.cycles > MOST_NEW_CYCLES or arrivals.largest_cohort > MOST_IN_A_COHORT:
        return True
    if arrivals.past_cycles >= FEWEST_PAST_CYCLES and 2 * arrivals.past_cycles > arrivals.cycles:
        return True
    return is_for_research and arrivals.cycles > 0 and not arrivals.has_ids
