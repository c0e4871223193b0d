"""The phases of development, and what is expected of them before any frame is seen."""

from dataclasses import dataclass
from functools import lru_cache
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
    mistaken_for: tuple[Stage, ...] = ()
    """What some embryos look like all through it, as when fragments pass for cells."""
    division: float = 0
    """How surely a leap in change marks its event."""
    calm: float = 0
    """How surely the hours after its event are still. That tells the last division of a round."""
    churn_hours: float = 0
    """For so long its own division churns, which must not be read as the next ones."""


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
        mistaken_for=(Stage.FOUR_CELL,),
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
    ),
    Phase(
        event="t4",
        stages=(Stage.FOUR_CELL,),
        stand_in=Stage.FOUR_CELL,
        usual_start=38.5,
        median_hours=11.5,
        spread=0.22,
        mistaken_for=(Stage.EIGHT_CELL,),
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
        stage_share=0.9,
        division=0.7,
    ),
    Phase(
        event="t8",
        stages=(Stage.EIGHT_CELL,),
        stand_in=Stage.FOUR_CELL,
        usual_start=58,
        median_hours=15,
        spread=0.4,
        mistaken_for=(Stage.SIXTEEN_CELL,),
        division=0.7,
        calm=1,
    ),
    Phase(
        event="t9",
        stages=(Stage.SIXTEEN_CELL,),
        stand_in=Stage.MORULA,
        usual_start=72,
        median_hours=20,
        spread=0.45,
        mistaken_for=(Stage.EIGHT_CELL, Stage.MORULA),
        division=0.5,
    ),
    Phase(
        event="tM",
        stages=(Stage.MORULA,),
        stand_in=Stage.MORULA,
        usual_start=92,
        median_hours=6.5,
        spread=0.6,
        mistaken_for=(Stage.SIXTEEN_CELL,),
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
        # When it has collapsed.
        mistaken_for=(Stage.MORULA,),
    ),
)
FIRST_PHASE = PHASES[0]
LAST_PHASE = PHASES[-1]
FIRST_WITH_CAVITY = [phase.event for phase in PHASES].index("tSB")

# Time is decoded in steps, and lengths are tabled up to the longest recording.
STEP_HOURS = 1 / 8
LONGEST_HOURS = 300
# This share of phases keeps to no schedule, as in direct cleavage,
IRREGULAR_SHARE = 0.1
IRREGULAR_MEAN_HOURS = 15
# and this share never ends, since the embryo arrests. The last phase need not end.
ARRESTED_SHARE = 0.02
# An irregular phase is this much less likely to end while its division churns.
WHILE_CHURNING = 0.001

# Opening after the zygote costs this much,
LATE_OPENING_COST = 1
# and one more for every so many hours that the phase is off its schedule, up to a limit.
OFF_SCHEDULE_HOURS = 4
MOST_OFF_SCHEDULE_COST = 6
LAST_PHASE_EXTRA_HOURS = 100


class LengthPrior(NamedTuple):
    """A phase's probabilities for each length in steps, from 0."""

    exactly: Array
    at_least: Array
    remaining: Array
    """Of ending after so many more, if it began at an unknown time before."""


_LENGTHS = round(LONGEST_HOURS / STEP_HOURS) + 2
SHORTCUT = LengthPrior(*np.full((3, _LENGTHS), 5e-5))
"""A cavity may follow any phase at any time, so that no earlier mistake can hide a blastocyst.
The events in between are then not found."""


@lru_cache(maxsize=256)
def length_prior(phase: Phase, slowness: float) -> LengthPrior:
    """How long the phase lasts in an embryo that takes `slowness` times as long as most."""
    hours = (np.arange(_LENGTHS) + 0.5) * STEP_HOURS / slowness
    regular = np.exp(-0.5 * (np.log(hours / phase.median_hours) / phase.spread) ** 2) / hours
    irregular = np.exp(-hours / IRREGULAR_MEAN_HOURS)
    irregular[hours < phase.churn_hours] *= WHILE_CHURNING
    exactly = (1 - IRREGULAR_SHARE) * regular / regular.sum()
    exactly += IRREGULAR_SHARE * irregular / irregular.sum()
    longer = np.cumsum(exactly[::-1])[::-1]
    never_ends = 1 if phase is LAST_PHASE else ARRESTED_SHARE
    return LengthPrior(exactly, never_ends + (1 - never_ends) * longer, longer / longer.sum())


def opening_prior(phase: Phase, first_hour: float | None) -> float:
    """The log-probability that a recording opens in the phase. Without a clock it has no hour.

    Nothing else heeds the hour, so that an embryo is never held to the usual schedule.
    """
    cost = 0 if phase is FIRST_PHASE else LATE_OPENING_COST
    if first_hour is None:
        return -cost
    usual_end = phase.usual_start + phase.median_hours
    if phase is LAST_PHASE:
        usual_end += LAST_PHASE_EXTRA_HOURS
    off_schedule = max(phase.usual_start - first_hour, first_hour - usual_end, 0)
    return -cost - min(off_schedule / OFF_SCHEDULE_HOURS, MOST_OFF_SCHEDULE_COST)
