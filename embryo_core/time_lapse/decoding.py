"""Find a recording's course through the phases, by a decoding that only moves forward.

It is a hidden semi-Markov model. Three things speak for a course: how each frame looks, the
leaps in change that divisions cause, and how long each phase usually lasts. The Viterbi
algorithm finds the likeliest course, and the forward-backward algorithm says how sure each of
its events is.

A weight is a log-probability, up to a constant, so a course's weight is the sum of its parts'.
A recording may open and close in any phase. A phase that starts at index 0 is one that was
already under way.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from embryo_core.common.arrays import Array
from embryo_core.time_lapse import phases
from embryo_core.time_lapse.evidence import Timeline
from embryo_core.time_lapse.phases import FIRST_PHASE, PHASES, Phase

IMPOSSIBLE = -1e9
# Neighbouring frames look alike, so a classifier's word counts only this much an hour,
STAGE_WEIGHT_AN_HOUR = 0.6
# and one frame speaks for at most so many hours.
MOST_HOURS_A_FRAME = 6
# An event's confidence is the probability that it lies this near to where it was found.
WITHIN_HOURS = 1.0
# Half of all spans would run backwards. Summing so many frames at a time skips most of those.
BLOCK = 96


class Onset(NamedTuple):
    """The first frame that shows an event, by its index in the timeline."""

    at: int
    confidence: float


@dataclass(frozen=True)
class Course:
    """One way through the phases."""

    starts: dict[str, int]
    """The index of each event that the recording holds, latest first."""
    last_phase: Phase


class _Weights(NamedTuple):
    """The parts that one phase can have in a course."""

    opening: float
    """Of being under way at the first frame."""
    entering: Array
    """[frames]: of its event showing first in that frame."""
    spanning: Array
    """[frames, frames]: of lasting from the row's frame until the column's, and looking so."""
    closing: Array
    """[frames]: of lasting from that frame to the end of the recording, and looking so."""


class Decoding:
    """All the courses that a recording may have taken. Each pass runs only when it is needed.

    `likelihoods` is [frames, phases] of log-likelihoods, for at least two frames.
    """

    def __init__(self, timeline: Timeline, likelihoods: Array) -> None:
        self.timeline = timeline
        self._weights = _weigh_phases(timeline, likelihoods)
        self._closing = np.array([weights.closing for weights in self._weights])

    @cached_property
    def evidence(self) -> float:
        """The weight of all courses together: how well the model explains the recording."""
        return float(logsumexp(self._all_ways_to_start + self._closing))

    def likeliest_course(self) -> Course:
        """The course of the greatest weight, traced back from the end of the recording."""
        best = self._forward(_best_over_starts)
        last, start = divmod(int((best + self._closing).argmax()), best.shape[1])
        starts = {}
        phase = last
        while start > 0:
            starts[PHASES[phase].event] = start
            phase -= 1
            start = int((best[phase] + self._weights[phase].spanning[:, start]).argmax())
        return Course(starts, PHASES[last])

    def confidence(self, event: str, index: int) -> float:
        """The probability, over all courses, that the event lies near that frame."""
        phase = [phase.event for phase in PHASES].index(event)
        through = self._all_ways_to_start[phase] + self._all_ways_to_finish[phase]
        chances = np.exp(through - self.evidence)
        return chance_near(index, chances[1:], self.timeline.hours)

    @cached_property
    def _all_ways_to_start(self) -> Array:
        return self._forward(_sum_over_starts)

    def _forward(self, over_starts: Callable[[Array, Array], Array]) -> Array:
        """[phases, frames]: the weight of the courses up to each phase's starting in each frame."""
        started = np.full(self._closing.shape, IMPOSSIBLE)
        for phase, weights in enumerate(self._weights):
            if phase > 0:
                ended = over_starts(started[phase - 1], self._weights[phase - 1].spanning)
                started[phase] = ended + weights.entering
            started[phase, 0] = weights.opening
        return started

    @cached_property
    def _all_ways_to_finish(self) -> Array:
        """[phases, frames]: the weight of all that may follow each phase's starting there.

        The first phase has no event to be sure of, so its row is left unfinished.
        """
        finish = self._closing.copy()
        for phase in reversed(range(1, len(PHASES) - 1)):
            after = self._weights[phase + 1].entering + finish[phase + 1]
            goes_on = _sum_over_ends(self._weights[phase].spanning, after)
            finish[phase] = np.logaddexp(self._closing[phase], goes_on)
        return finish


def chance_near(index: int, chances: Array, hours: Array) -> float:
    """The probability that an event lies within an hour of the frame at the index.

    `hours` is [frames]. `chances` is [frames - 1], since no event shows in the first frame.

    >>> chance_near(1, np.array([0.5, 0.25, 0.25]), np.array([0, 1, 2, 3]))
    0.75
    """
    return float(chances[np.abs(hours[1:] - hours[index]) <= WITHIN_HOURS].sum())


def _weigh_phases(timeline: Timeline, likelihoods: Array) -> list[_Weights]:
    hours = timeline.hours
    gaps = np.gradient(hours)
    hours_a_frame = float(np.median(gaps))
    stage_weights = _running_stage_weights(likelihoods, gaps)
    first_hour = hours[0] if timeline.has_clock else None
    lengths = phases.length_bins(hours[None] - hours[:, None])
    runs_backwards = np.tri(len(hours), k=-1, dtype=bool)

    weights = []
    for phase, running in zip(PHASES, stage_weights.T, strict=True):
        prior = phases.length_prior(phase, hours_a_frame)
        spanning = prior.exactly.take(lengths)
        spanning[runs_backwards] = IMPOSSIBLE
        if not phase.may_go_unseen:
            np.fill_diagonal(spanning, IMPOSSIBLE)
        spanning[0, 0] = IMPOSSIBLE
        spanning[0, 1:] = phases.remaining_prior(phase, hours[1:] - hours[0], hours_a_frame)
        spanning += (running[None, :-1] - running[:-1, None]).astype(np.float32)
        closing = prior.at_least[lengths[:, -1]] + running[-1] - running[:-1]
        entering = _entering(phase, timeline, hours_a_frame)
        weights.append(
            _Weights(phases.opening_prior(phase, first_hour), entering, spanning, closing)
        )
    return weights


def _running_stage_weights(likelihoods: Array, gaps: Array) -> Array:
    """[frames + 1, phases]: the weight of all the frames before each one being of the phase."""
    weights = likelihoods * np.minimum(gaps, MOST_HOURS_A_FRAME)[:, None] * STAGE_WEIGHT_AN_HOUR
    return np.vstack([np.zeros(len(PHASES)), np.cumsum(weights, axis=0)])


def _entering(phase: Phase, timeline: Timeline, hours_a_frame: float) -> Array:
    """[frames]: the weight of the phase's event showing first in each."""
    hours = timeline.hours
    # The longer the gap before a frame, the more can have happened in it.
    gaps_before = np.diff(hours, prepend=hours[0])
    weight = np.log(np.maximum(gaps_before, hours_a_frame) / hours_a_frame)
    weight += phase.division * timeline.division_odds
    weight -= phase.calm * timeline.unrest
    if timeline.has_clock and phase is not FIRST_PHASE:
        weight += phases.timing_prior(phase, hours)
    return np.asarray(weight)


def _best_over_starts(before: Array, spanning: Array) -> Array:
    """[frames]: the weight of the best way for a phase to end in each."""
    return np.asarray((before[:, None] + spanning).max(axis=0))


def _sum_over_starts(before: Array, spanning: Array) -> Array:
    """[frames]: the weight of all the ways for a phase to end in each."""
    sums = []
    for first in range(0, len(before), BLOCK):
        starts = slice(0, first + BLOCK)
        ends = slice(first, first + BLOCK)
        sums.append(logsumexp(before[starts, None] + spanning[starts, ends], axis=0))
    return np.concatenate(sums)


def _sum_over_ends(spanning: Array, after: Array) -> Array:
    """[frames]: the weight of all the ways to go on from a phase that starts in each."""
    sums = []
    for first in range(0, len(after), BLOCK):
        starts = slice(first, first + BLOCK)
        ends = slice(first, None)
        sums.append(logsumexp(spanning[starts, ends] + after[ends], axis=1))
    return np.concatenate(sums)
