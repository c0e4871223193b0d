"""What a recording's frames say of its phases: by their stages, and by leaps in change."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.time_lapse.phases import PHASES, Phase

# The probability of a phase for which the classifier has no stage.
UNKNOWN_PHASE = 0.1
# Added to every probability, so that one frame can rule out no phase.
LEAST_PROBABILITY = 0.01

# Change is compared by its logarithm, after adding this.
LEAST_CHANGE = 0.02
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
    def of(cls, hours: Array, change: Array, has_clock: bool) -> "Timeline":
        """A division shows as change that is large, and newly so."""
        level = np.log(change + LEAST_CHANGE)
        # [frames, frames]: the hours from the row's frame to the column's.
        later = hours[None] - hours[:, None]

        is_near = np.abs(later) < BACKGROUND_HOURS
        background = [statistics.median(level[near].tolist()) for near in is_near]
        excess = np.clip(level - background, 0, MOST_EXCESS)

        is_just_before = (later <= 0) & (later >= -RISE_HOURS)
        least_before = np.where(is_just_before, level, np.inf).min(axis=1)
        rise = np.clip(level - least_before, 0, MOST_RISE)

        division_odds = (
            EXCESS_WEIGHT * excess
            + RISE_WEIGHT * rise
            + CHANGE_WEIGHT * np.minimum(change, MOST_CHANGE)
            + ODDS_WHEN_STILL
        )
        is_soon_after = (later > UNREST_FROM_HOURS) & (later < UNREST_TO_HOURS)
        unrest = np.where(is_soon_after, excess, 0).max(axis=1)
        return cls(hours, has_clock, division_odds, unrest)


def phase_likelihoods(probabilities: Array, classes: Sequence[str]) -> Array:
    """Log-likelihoods [frames, phases], from a stage classifier's [frames, classes]."""
    columns = [_probability_of(phase, probabilities, classes) for phase in PHASES]
    return np.log(np.stack(columns, axis=1) + LEAST_PROBABILITY)


def _probability_of(phase: Phase, probabilities: Array, classes: Sequence[str]) -> Array:
    """[frames]."""
    columns = [classes.index(stage) for stage in phase.stages if stage in classes]
    if not columns and phase.stand_in in classes:
        columns = [classes.index(phase.stand_in)]
    if not columns:
        return np.full(len(probabilities), UNKNOWN_PHASE, probabilities.dtype)
    return np.asarray(probabilities[:, columns].sum(axis=1) * phase.stage_share)
