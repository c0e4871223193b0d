"""What an open cycle can wait for."""

from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from embryo_core.records.cohort import Cohort
from embryo_core.records.follow_up import Step

RESULT_IS_NEWS_FOR = timedelta(days=30)


class Wait(StrEnum):
    """The most pressing comes first."""

    QUESTION = "question"
    DECISION = "decision"
    EVENTS = "events"
    RESULT = "result"
    """A PGT result has come, and nothing has been decided since."""
    OUTCOME = "outcome"
    PGT = "pgt"
    FATE = "fate"
    """Culture is over, and no fate was recorded. That alone does not keep a cycle open."""


Waits = dict[Wait, int]
"""For how many of a cohort's embryos, or of its transfers."""


@dataclass(frozen=True)
class Entry:
    """A cohort's line."""

    cohort: Cohort
    waits: Waits
    step_due: Step | None
    day: int | None
    """Of culture, as far as its embryos have been seen. None once that is over."""
    pictured: int
    """How many of its embryos have a picture or a time-lapse."""
