"""What a recording's frames say of its phases: by their stages, and by leaps in change."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.time_lapse.phases import Phase

# The probability of a phase for which the classifier has no stage.
UNKNOWN_PHASE = 0.1
# Added to every probability, so that one frame can rule out no phase.
LEAST_PROBABILITY = 0.01
# A classifier's mistakes last, so reading a whole phase wrongly has this one weight,
MISTAKEN_WEIGHT = -2.5
# and what it is mistaken for then counts for it by this share.
MISTAKEN_SHARE = 0.8

# A gap is long if it lasts so many hours, or so many times as long as most.
LONG_GAP_HOURS = 1.5
LONG_GAP_FRAMES = 3.5
# Across a break, change of this much may hide a division.
ROOM_FOR_DIVISION = 0.25

# Change is compared by its logarithm, after adding this.
LEAST_CHANGE = 0.03
# A frame's excess is its change above the median of the frames within so many hours.
BACKGROUND_HOURS = 8
MOST_EXCESS = 2.2
# Its rise is its change above the least of so many hours before it.
RISE_HOURS = 0.6
MOST_RISE = 2
MOST_CHANGE = 0.4
# The log-odds of a division are a weighted sum of these three.
EXCESS_WEIGHT = 2
RISE_WEIGHT = 0.8
CHANGE_WEIGHT = 4
ODDS_WHEN_STILL = -3.5
# Unrest is the greatest excess between these hours after a frame.
UNREST_FROM_HOURS = 0.6
UNREST_TO_HOURS = 2.5


class Reading(NamedTuple):
    """One way in which a classifier may see a phase. Both are log-probabilities."""

    weight: float
    looks: Array
    """[frames]: of looking as each does."""


@dataclass(frozen=True)
class Timeline:
    """When the frames were taken, and what their change says. Each array is [frames]."""

    hours: Array
    has_clock: bool
    """False if the hours are a guess, so that only the time between frames means anything."""
    division_odds: Array
    """The log-odds that a division shows first in the frame."""
    unrest: Array
    """How restless the hours after the frame are."""

    @classmethod
    def of(cls, hours: Array, change: Array, is_break: Array, has_clock: bool) -> "Timeline":
        """A division shows as change that is large, and newly so.

        A leap at a break, such as a long gap, speaks neither for a division nor against one.
        """
        level = np.log(change + LEAST_CHANGE)
        frame_hours = max(float(np.median(np.diff(hours))), BACKGROUND_HOURS / len(hours))
        reach = max(round(BACKGROUND_HOURS / frame_hours), 1)
        background = np.median(_windows(level, reach, reach, "reflect"), axis=1)
        excess = np.clip(level - background, 0, MOST_EXCESS)

        just_before = _windows(level, max(int(RISE_HOURS / frame_hours), 1), 0, "edge")
        rise = np.clip(level - just_before.min(axis=1), 0, MOST_RISE)
        odds = (
            EXCESS_WEIGHT * excess
            + RISE_WEIGHT * rise
            + CHANGE_WEIGHT * np.minimum(change, MOST_CHANGE)
            + ODDS_WHEN_STILL
        )
        odds[is_break] = np.where(change < ROOM_FOR_DIVISION, np.minimum(odds, 0), 0)[is_break]
        excess[is_break] = 0

        after = _windows(excess, 0, int(UNREST_TO_HOURS / frame_hours), "constant")
        unrest = after[:, int(UNREST_FROM_HOURS / frame_hours) + 1 :].max(axis=1, initial=0)
        return cls(hours, has_clock, odds, unrest)


def follows_long_gap(hours: Array) -> Array:
    """[frames], for two or more.

    >>> follows_long_gap(np.array([1, 1.25, 1.5, 2.5])).tolist()
    [False, False, False, True]
    """
    gaps = np.diff(hours)
    return np.append(False, gaps > min(LONG_GAP_HOURS, LONG_GAP_FRAMES * float(np.median(gaps))))


def readings_of(phase: Phase, probabilities: Array, classes: Sequence[str]) -> list[Reading]:
    """Rightly and, if the phase is easily mistaken, wrongly. From [frames, classes]."""
    chances = _probability_of(phase, probabilities, classes) + LEAST_PROBABILITY
    readings = [Reading(0, np.log(chances))]
    if columns := [classes.index(stage) for stage in phase.mistaken_for if stage in classes]:
        mistaken = MISTAKEN_SHARE * probabilities[:, columns].sum(axis=1)
        readings.append(Reading(MISTAKEN_WEIGHT, np.log(chances + mistaken)))
    return readings


def _probability_of(phase: Phase, probabilities: Array, classes: Sequence[str]) -> Array:
    """[frames]."""
    columns = [classes.index(stage) for stage in phase.stages if stage in classes]
    if not columns and phase.stand_in in classes:
        columns = [classes.index(phase.stand_in)]
    if not columns:
        return np.full(len(probabilities), UNKNOWN_PHASE, probabilities.dtype)
    return np.asarray(probabilities[:, columns].sum(axis=1) * phase.stage_share)


def _windows(
    values: Array, before: int, after: int, beyond: Literal["reflect", "edge", "constant"]
) -> Array:
    """[frames, before + 1 + after]: each of the values with its neighbours."""
    padded = np.pad(values, (before, after), beyond)
    return np.lib.stride_tricks.sliding_window_view(padded, before + 1 + after)
