"""The phases of development, and what is expected of them before any frame is seen.

Every prior here is a log-probability, up to a constant.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.records.words import Stage


@dataclass(frozen=True)
class Phase:
    """The time from one event to the next."""

    event: str
    """The event that begins it. The zygote's phase has none."""
    stages: tuple[Stage, ...]
    """What a classifier may call its frames."""
    stand_in: Stage
    """The nearest moment, for a classifier that knows only those."""
    usual_start: float
    """The usual hour of its event."""
    median_hours: float
    spread: float
    """The standard deviation of the logarithm of its length."""
    stage_share: float = 1
    """Its share of those stages' probability. Less if it only lies between two of them."""
    division: float = 0
    """How surely a leap in change marks its event."""
    calm: float = 0
    """How surely the hours after its event are still. That tells t4 from t3."""
    churn_hours: float = 0
    """For so long its own division churns, which must not be read as the next ones."""
    may_go_unseen: bool = False
    """Whether it may begin and end between one frame and the next."""


# Medians are those of the Nantes phase tables, at about 15 minutes a frame.
PHASES = (
    Phase(
        event="",
        stages=(Stage.NO_PN, Stage.PN),
        stand_in=Stage.PN,
        usual_start=0,
        median_hours=25,
        spread=0.3,
    ),
    Phase(
        event="t2",
        stages=(Stage.TWO_CELL,),
        stand_in=Stage.TWO_CELL,
        usual_start=26,
        median_hours=11,
        spread=0.16,
        division=1,
        churn_hours=2.5,
    ),
    Phase(
        event="t3",
        stages=(Stage.TWO_CELL, Stage.FOUR_CELL),
        stand_in=Stage.FOUR_CELL,
        usual_start=37,
        median_hours=0.7,
        spread=0.9,
        stage_share=0.7,
        division=1,
        may_go_unseen=True,
    ),
    Phase(
        event="t4",
        stages=(Stage.FOUR_CELL,),
        stand_in=Stage.FOUR_CELL,
        usual_start=38.5,
        median_hours=11.5,
        spread=0.22,
        division=0.7,
        calm=1.8,
    ),
    Phase(
        event="t5",
        stages=(Stage.FOUR_CELL, Stage.EIGHT_CELL),
        stand_in=Stage.FOUR_CELL,
        usual_start=50,
        median_hours=4,
        spread=0.9,
        stage_share=0.7,
        division=0.7,
    ),
    Phase(
        event="t8",
        stages=(Stage.EIGHT_CELL,),
        stand_in=Stage.FOUR_CELL,
        usual_start=58,
        median_hours=15,
        spread=0.4,
        division=0.3,
    ),
    Phase(
        event="t9",
        stages=(Stage.SIXTEEN_CELL,),
        stand_in=Stage.MORULA,
        usual_start=72,
        median_hours=20,
        spread=0.45,
        division=0.5,
    ),
    Phase(
        event="tM",
        stages=(Stage.MORULA,),
        stand_in=Stage.MORULA,
        usual_start=92,
        median_hours=6.5,
        spread=0.6,
    ),
    Phase(
        event="tSB",
        stages=(Stage.EARLY_BLASTOCYST,),
        stand_in=Stage.BLASTOCYST,
        usual_start=100,
        median_hours=7.5,
        spread=0.5,
    ),
    Phase(
        event="tB",
        stages=(Stage.BLASTOCYST,),
        stand_in=Stage.BLASTOCYST,
        usual_start=109,
        median_hours=30,
        spread=1.0,
    ),
)
FIRST_PHASE = PHASES[0]
LAST_PHASE = PHASES[-1]

# Lengths are tabled in bins, up to 200 hours.
BINS_AN_HOUR = 10
BIN_HOURS = 1 / BINS_AN_HOUR
BINS = 2000
# This share of phases keeps to no schedule, as in direct cleavage or arrest.
IRREGULAR_SHARE = 0.1
IRREGULAR_MEAN_HOURS = 15
# An irregular phase is this much less likely to end while its division churns.
WHILE_CHURNING = 0.01
# The chance that a phase never ends. The last one need not.
NEVER_ENDS = 1e-3

# A phase that is under way at the first frame may end at any time within its median and
# SLACK_HOURS. After OVERDUE_MEDIANS, its prior falls by one every OVERDUE_HOURS.
SLACK_HOURS = 5
OVERDUE_MEDIANS = 1.5
OVERDUE_HOURS = 8

# Opening after the zygote costs this much,
LATE_OPENING_COST = 1
# and one more for every so many hours that the phase is off its schedule, up to a limit.
OFF_SCHEDULE_HOURS = 3
MOST_OFF_SCHEDULE_COST = 12
LAST_PHASE_EXTRA_HOURS = 100

TIMING_SPREAD = 0.3
TIMING_WEIGHT = 2.5
EARLIEST_HOUR = 0.1


class LengthPrior(NamedTuple):
    """A phase's prior for each of [bins] lengths."""

    exactly: Array
    """That it ends in the one frame that comes so long after its event."""
    at_least: Array


def length_bins(hours: Array) -> Array:
    """The bin of each length, in the same shape.

    >>> length_bins(np.array([0.26, 11, 500])).tolist()
    [3, 110, 1999]
    """
    return np.clip(np.rint(hours * BINS_AN_HOUR).astype(int), 0, BINS - 1)


def length_prior(phase: Phase, hours_a_frame: float) -> LengthPrior:
    """How long the phase lasts, in a recording with frames so far apart."""
    chances = _length_chances(phase)
    never_ends = 1 if phase is LAST_PHASE else NEVER_ENDS
    return LengthPrior(
        exactly=np.log(chances * BINS_AN_HOUR * hours_a_frame + 1e-12).astype(np.float32),
        at_least=np.log(np.cumsum(chances[::-1])[::-1] + never_ends),
    )


def remaining_prior(phase: Phase, hours_left: Array, hours_a_frame: float) -> Array:
    """[frames]: that a phase with an unknown part behind it ends after so many more hours."""
    overdue = np.maximum(hours_left - OVERDUE_MEDIANS * phase.median_hours, 0)
    in_any_frame = np.log(hours_a_frame / (phase.median_hours + SLACK_HOURS))
    return np.asarray(in_any_frame - overdue / OVERDUE_HOURS)


def opening_prior(phase: Phase, first_hour: float | None) -> float:
    """That a recording opens in the phase. Without a clock it has no first hour."""
    cost = 0 if phase is FIRST_PHASE else LATE_OPENING_COST
    if first_hour is None:
        return -cost
    usual_end = phase.usual_start + phase.median_hours
    if phase is LAST_PHASE:
        usual_end += LAST_PHASE_EXTRA_HOURS
    off_schedule = max(phase.usual_start - first_hour, first_hour - usual_end, 0)
    return -cost - min(off_schedule / OFF_SCHEDULE_HOURS, MOST_OFF_SCHEDULE_COST)


def timing_prior(phase: Phase, hours: Array) -> Array:
    """[frames]: that the phase's event comes at each hour."""
    return TIMING_WEIGHT * near_usual(np.maximum(hours, EARLIEST_HOUR), phase.usual_start)


def near_usual(hours: Array, usual: float) -> Array:
    """0 at the usual hours and less further off, in the shape of `hours`.

    Its tails are heavy, since a clock may start at the wrong hour.
    """
    return np.asarray(-np.log1p((np.log(hours / usual) / TIMING_SPREAD) ** 2))


@cache
def _length_chances(phase: Phase) -> Array:
    """[bins], summing to 1: mostly log-normal, and exponential for the irregular share."""
    starts = np.arange(BINS) * BIN_HOURS
    ends = starts + BIN_HOURS
    regular = np.exp(-0.5 * (np.log(ends / phase.median_hours) / phase.spread) ** 2) / ends
    irregular = np.exp(-starts / IRREGULAR_MEAN_HOURS)
    irregular[starts < phase.churn_hours] *= WHILE_CHURNING
    return np.asarray(
        (1 - IRREGULAR_SHARE) * regular / regular.sum()
        + IRREGULAR_SHARE * irregular / irregular.sum()
    )
