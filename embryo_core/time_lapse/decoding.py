"""Find a recording's course through the phases, by a decoding that only moves forward.

It is a hidden semi-Markov model. Three things speak for a course: how each frame looks, the
leaps in change that divisions cause, and how long each phase usually lasts. The forward-backward
algorithm gives each event's probability at each time, and the event is put at the median.

Time runs in even steps, so a sum over all of a phase's lengths is one convolution. A weight is a
log-probability, up to a constant, so a course's weight is the sum of its parts'. A recording may
open and close in any phase.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.time_lapse.evidence import Timeline, readings_of
from embryo_core.time_lapse.phases import (
    FIRST_WITH_CAVITY,
    PHASES,
    SHORTCUT,
    STEP_HOURS,
    LengthPrior,
    length_prior,
    opening_prior,
)

IMPOSSIBLE = -1e9
# Neighbouring frames look alike, so a classifier's word counts only this much an hour,
STAGE_WEIGHT_AN_HOUR = 0.8
# and one frame speaks for at most so many hours.
MOST_HOURS_A_FRAME = 6
# An event's confidence is the probability that it lies this near to where it was found.
WITHIN_HOURS = 1.0
# Within so many steps, the weights that matter are near enough to share one scale,
BLOCK = 256
# and those that lie this far below it are left out.
NEGLIGIBLE = -500


class Onset(NamedTuple):
    """The first frame that shows an event, by its index in the timeline."""

    at: int
    confidence: float


@dataclass(frozen=True)
class Course:
    """The way through the phases."""

    opening: int
    """The place in PHASES of the one that was under way at the first frame."""
    onsets: dict[str, Onset]
    """In order."""


class Steps:
    """What the frames say, on even steps from the first frame to the last.

    `probabilities` is a stage classifier's [frames, classes], for at least two frames.
    """

    def __init__(self, timeline: Timeline, probabilities: Array, classes: Sequence[str]) -> None:
        hours, odds = timeline.hours, timeline.division_odds
        step_of_frame = np.rint((hours - hours[0]) / STEP_HOURS).astype(int)
        step_of_frame[1:] = np.maximum(step_of_frame[1:], 1)
        self.timeline = timeline
        self.count = int(step_of_frame[-1]) + 1

        # Of frames that share a step, the one likeliest to show a division stands for it.
        order = np.lexsort((-odds, step_of_frame))
        self.frames = order[np.searchsorted(step_of_frame, np.arange(self.count))]
        """[steps]: the first frame to show what happened in each."""

        frame_weights = STAGE_WEIGHT_AN_HOUR * np.minimum(np.gradient(hours), MOST_HOURS_A_FRAME)

        def before_each_step(looks: Array) -> Array:
            return np.cumsum(np.bincount(step_of_frame + 1, looks * frame_weights))

        self.readings = [
            [
                (weight, before_each_step(looks))
                for weight, looks in readings_of(phase, probabilities, classes)
            ]
            for phase in PHASES
        ]
        """For each phase, each reading's own weight, and [steps + 1] that of the frames before."""

        entering = [phase.division * odds - phase.calm * timeline.unrest for phase in PHASES]
        self.entering = np.array(entering)[:, self.frames]
        """[phases, steps]: the weight of the phase's event happening in each."""
        self.entering[:, 0] = IMPOSSIBLE

        first_hour = hours[0] if timeline.has_clock else None
        self.opening = np.array([opening_prior(phase, first_hour) for phase in PHASES])


class Decoding:
    """All the courses of an embryo that takes `slowness` times as long as most."""

    def __init__(self, steps: Steps, slowness: float = 1) -> None:
        self.steps = steps
        self.slowness = slowness
        self._priors = [length_prior(phase, slowness) for phase in PHASES]

    @cached_property
    def evidence(self) -> float:
        """The weight of all courses together: how well the model explains the recording."""
        opened = self.steps.opening + self._closing[:, 0]
        return _total(np.append(opened, self._begun + self._closing))

    def course(self) -> Course:
        """Each event that more likely than not lies within the recording."""
        after_opening, after_beginning = self._all_ways_to_finish()
        opened = np.exp(self.steps.opening + after_opening - self.evidence)
        # A phase's event is past if the recording opens in it, or in any later one.
        is_past = np.cumsum(opened[::-1])[::-1]
        chances = np.exp(self._begun + after_beginning - self.evidence)
        opening = int(np.flatnonzero(is_past >= 0.5)[-1])

        onsets = {}
        step = 0
        for place in range(opening + 1, len(PHASES)):
            median = int(np.searchsorted(is_past[place] + np.cumsum(chances[place]), 0.5))
            if median < self.steps.count:
                step = max(step, median)
                onsets[PHASES[place].event] = self._onset(step, chances[place])
        return Course(opening, onsets)

    def _onset(self, step: int, chances: Array) -> Onset:
        """An event somewhere in a long gap is not sure to be near the frame that ends it."""
        index = int(self.steps.frames[step])
        hours = self.steps.timeline.hours
        step_hours = hours[0] + STEP_HOURS * np.arange(self.steps.count)
        return Onset(index, chance_near(hours[index], chances, step_hours))

    @cached_property
    def _closing(self) -> Array:
        """[phases, steps]: the weight of lasting from each step to the end, and looking so."""
        closing = []
        for prior, readings in zip(self._priors, self.steps.readings, strict=True):
            looking = [weight + looks[-1] - looks[:-1] for weight, looks in readings]
            lasting = np.log(prior.at_least[: self.steps.count])[::-1]
            closing.append(lasting + np.logaddexp.reduce(looking))
        return np.array(closing)

    @cached_property
    def _begun(self) -> Array:
        """[phases, steps]: the weight of all the courses up to each phase's event in each step."""
        steps = self.steps
        begun = np.full(steps.entering.shape, IMPOSSIBLE)
        ended = begun.copy()
        for place in range(len(PHASES) - 1):
            opening = steps.opening[place]
            for weight, looks in steps.readings[place]:
                since = begun[place] - looks[:-1]
                for following, lengths in self._ways_on(place):
                    opened = opening + np.log(lengths.remaining[: steps.count])
                    arriving = np.logaddexp(opened, _convolved(since, lengths.exactly))
                    arriving += weight + looks[:-1]
                    ended[following] = np.logaddexp(ended[following], arriving)
            begun[place + 1] = ended[place + 1] + steps.entering[place + 1]
        return begun

    def _all_ways_to_finish(self) -> tuple[Array, Array]:
        """The weight of all that may follow: [phases] for opening in each, and [phases, steps]
        for its event in each step."""
        steps = self.steps
        finish = self._closing.copy()
        after_opening = finish[:, 0].copy()
        for place in reversed(range(len(PHASES) - 1)):
            for weight, looks in steps.readings[place]:
                for following, lengths in self._ways_on(place):
                    ending = weight + looks[:-1] + steps.entering[following] + finish[following]
                    goes_on = _convolved(ending[::-1], lengths.exactly)[::-1] - looks[:-1]
                    finish[place] = np.logaddexp(finish[place], goes_on)
                    opened = _total(ending + np.log(lengths.remaining[: steps.count]))
                    after_opening[place] = np.logaddexp(after_opening[place], opened)
        return after_opening, finish

    def _ways_on(self, place: int) -> Iterator[tuple[int, LengthPrior]]:
        """Each phase that may follow one, and after how long."""
        yield place + 1, self._priors[place]
        if place + 1 < FIRST_WITH_CAVITY:
            yield FIRST_WITH_CAVITY, SHORTCUT


def likeliest_decoding(steps: Steps, weight_of_slowness: Mapping[float, float]) -> Decoding:
    """At the pace that explains the recording best."""
    decodings = (Decoding(steps, slowness) for slowness in weight_of_slowness)
    return max(decodings, key=lambda each: each.evidence + weight_of_slowness[each.slowness])


def chance_near(hour: float, chances: Array, hours: Array) -> float:
    """The probability that an event lies within an hour of that one. The arrays are [times].

    >>> chance_near(1, np.array([0.5, 0.25, 0.25]), np.array([1, 2, 3]))
    0.75
    """
    return float(chances[np.abs(hours - hour) <= WITHIN_HOURS].sum())


def _total(weights: Array) -> float:
    greatest = weights.max()
    return float(greatest + np.log(np.exp(np.maximum(weights - greatest, NEGLIGIBLE)).sum()))


def _convolved(weights: Array, chances: Array) -> Array:
    """[steps]: the weight of arriving in each, from [steps] weights and each length's chance."""
    arriving = np.full(len(weights), IMPOSSIBLE)
    for first in range(0, len(weights), BLOCK):
        block, left = weights[first : first + BLOCK], len(weights) - first
        scale = block.max()
        shares = np.exp(np.maximum(block - scale, NEGLIGIBLE)) * (block - scale > NEGLIGIBLE)
        with np.errstate(divide="ignore"):
            sums = np.log(np.convolve(shares, chances[:left])[:left])
        arriving[first:] = np.logaddexp(arriving[first:], sums + scale)
    return arriving
