"""Find a recording's events, by a decoding that only moves forward.

It is a hidden semi-Markov model. Three things speak for a course of events: how each frame
looks, the leaps in change that divisions cause, and how long each phase usually lasts.
"""

from dataclasses import dataclass

import numpy as np

from embryo_core.common.arrays import Array


@dataclass(frozen=True)
class Phase:
    event: str
    """The event that begins it."""
    stages: tuple[str, ...]
    """What a classifier may call its frames."""
    stand_in: str
    """The nearest moment, for a classifier that knows only those."""
    hours: float
    """Its median length."""
    spread: float
    """The standard deviation of the logarithm of its length."""
    begins: float
    """The usual hour of its event."""
    division: float = 0
    """How surely a leap in change marks its event."""
    calm: float = 0
    """How surely the hours after its event are still. That tells t4 from t3."""


# Medians are those of the Nantes phase tables, at about 15 minutes a frame.
PHASES = (
    Phase("", ("no_pn", "pn"), "pn", 25, 0.3, 0),
    Phase("t2", ("two_cell",), "two_cell", 11, 0.16, 26, 1),
    Phase("t3", ("two_cell", "four_cell"), "four_cell", 0.7, 0.9, 37, 1),
    Phase("t4", ("four_cell",), "four_cell", 11.5, 0.22, 38.5, 0.7, 1.8),
    Phase("t5", ("four_cell", "eight_cell"), "four_cell", 4, 0.9, 50, 0.7),
    Phase("t8", ("eight_cell",), "four_cell", 15, 0.4, 58, 0.3),
    Phase("t9", ("sixteen_cell",), "morula", 20, 0.45, 72, 0.5),
    Phase("tM", ("morula",), "morula", 6.5, 0.6, 92, 0),
    Phase("tSB", ("early_blastocyst",), "blastocyst", 7.5, 0.5, 100, 0),
    Phase("tB", ("blastocyst",), "blastocyst", 30, 1.0, 109, 0),
)
# The share of phases that keep to no schedule, as in direct cleavage or arrest.
IRREGULAR = 0.1
# Neighbouring frames look alike, so a classifier's word counts only this much an hour.
LOOKS_AN_HOUR = 0.6
IMPOSSIBLE = -1e9
WITHIN_HOURS = 1.0


@dataclass(frozen=True)
class Course:
    events: dict[str, tuple[int, float]]
    """Each event's index, and the probability that it lies within an hour of there."""
    last_phase: int
    evidence: float


def phase_likelihoods(probabilities: Array, classes: list[str]) -> Array:
    """[frames, classes] to log-likelihoods [frames, phases]."""
    columns = []
    for phase in PHASES:
        known = [s for s in phase.stages if s in classes] or [
            s for s in [phase.stand_in] if s in classes
        ]
        own = probabilities[:, [classes.index(stage) for stage in known]].sum(1)
        columns.append(own * (0.7 if phase.event in ("t3", "t5") else 1) if known else own + 0.1)
    return np.log(np.stack(columns, 1) + 0.01)


def division_evidence(change: Array, hours: Array) -> tuple[Array, Array]:
    """Log-odds that a division shows first in each frame, from change that is large and newly so;
    and how restless the hours after each frame are."""
    level = np.log(change + 0.02)
    apart = hours[None] - hours[:, None]
    excess = np.clip(level - [np.median(level[np.abs(row) < 8]) for row in apart], 0, 2.2)
    before = np.where((apart <= 0) & (apart >= -0.6), level, np.inf).min(1)
    soon = (apart > 0.6) & (apart < 2.5)
    divides = 2 * excess + 0.8 * np.clip(level - before, 0, 2) + 4 * np.minimum(change, 0.4) - 3.5
    return divides, np.where(soon, excess, 0).max(1)


def _log_sum(values: Array, axis: int | None = None) -> Array:
    top = values.max(axis, keepdims=True)
    return np.asarray(np.log(np.exp(values - top).sum(axis)) + top.squeeze(axis))


def _lengths(phase: Phase, hours: Array, step: float) -> tuple[Array, Array]:
    """The log-probability of lasting from each frame to each later one, and of lasting past the
    end."""
    grid = np.arange(0, 2000) * 0.1
    density = np.exp(-0.5 * (np.log((grid + 0.1) / phase.hours) / phase.spread) ** 2) / (grid + 0.1)
    # The first division churns for an hour or two, which must not be read as the next ones.
    irregular = np.exp(-grid / 15) * np.where((grid < 2.5) & (phase.event == "t2"), 0.01, 1)
    mass = (1 - IRREGULAR) * density / density.sum() + IRREGULAR * irregular / irregular.sum()
    apart = hours[None] - hours[:, None]
    cells = np.clip(np.rint(apart * 10).astype(int), 0, len(grid) - 1)
    outlasts = np.log(np.cumsum(mass[::-1])[::-1] + (1 if phase is PHASES[-1] else 1e-3))
    lasts = np.log(mass * 10 * step + 1e-12).astype(np.float32)[cells]
    # Two cells may divide between one frame and the next.
    return (
        np.where(
            np.triu(np.ones(cells.shape, bool), phase.event != "t3"), lasts, np.float32(IMPOSSIBLE)
        ),
        outlasts[cells[:, -1]],
    )


def _timing(phase: Phase, hours: Array) -> Array:
    """Heavy-tailed, since a clock may start at the wrong hour."""
    return np.asarray(-2.5 * np.log1p((np.log(np.maximum(hours, 0.1) / phase.begins) / 0.3) ** 2))


def decode(looks: Array, change: Array, hours: Array, clock_is_real: bool) -> Course:
    """`looks` is [frames, phases] of log-likelihoods.

    A recording may begin and end in any phase.
    """
    gaps = np.gradient(hours)
    step = float(np.median(gaps))
    seen = np.vstack(
        [np.zeros(len(PHASES)), np.cumsum(looks * np.minimum(gaps, 6)[:, None] * LOOKS_AN_HOUR, 0)]
    )
    divisions, restless = division_evidence(change, hours)
    wide = np.log(np.maximum(np.diff(hours, prepend=hours[0]), step) / step)
    spans, ends, entries, firsts = [], [], [], []
    for k, phase in enumerate(PHASES):
        lasts, outlasts = _lengths(phase, hours, step)
        # A phase under way at the first frame has an unknown part of its length behind it.
        lasts[0, 1:] = (
            np.log(step / (phase.hours + 5))
            - np.maximum(hours[1:] - hours[0] - 1.5 * phase.hours, 0) / 8
        )
        lasts[0, 0] = IMPOSSIBLE
        spans.append(lasts + (seen[None, :-1, k] - seen[:-1, None, k]).astype(np.float32))
        ends.append(outlasts + seen[-1, k] - seen[:-1, k])
        entries.append(
            wide
            + phase.division * divisions
            - phase.calm * restless
            + (_timing(phase, hours) if clock_is_real and k else 0)
        )
        under_way = np.clip(
            hours[0], phase.begins, phase.begins + phase.hours + 100 * (phase is PHASES[-1])
        )
        firsts.append(-(k > 0) - (min(abs(hours[0] - under_way) / 3, 12) if clock_is_real else 0))

    def forward(likeliest: bool) -> list[Array]:
        begun: list[Array] = []
        for k in range(len(PHASES)):
            ways = begun[-1][:, None] + spans[k - 1] if k else np.full((1, len(hours)), IMPOSSIBLE)
            begun.append((ways.max(0) if likeliest else _log_sum(ways, 0)) + entries[k])
            begun[-1][0] = firsts[k]
        return begun

    begun, best = forward(likeliest=False), forward(likeliest=True)
    rest = [ends[-1]]
    for k in reversed(range(len(PHASES) - 1)):
        rest.insert(
            0, np.logaddexp(ends[k], _log_sum(spans[k] + (entries[k + 1] + rest[0])[None], 1))
        )
    evidence = float(_log_sum(np.array(begun) + np.array(ends)))

    last, index = (
        int(i)
        for i in np.unravel_index(
            (np.array(best) + np.array(ends)).argmax(), (len(PHASES), len(hours))
        )
    )
    events, k = {}, last
    while index > 0:
        chance = np.exp(begun[k] + rest[k] - evidence)[1:]
        events[PHASES[k].event] = (
            index,
            float(chance[np.abs(hours[1:] - hours[index]) <= WITHIN_HOURS].sum()),
        )
        k, index = k - 1, int((best[k - 1] + spans[k - 1][:, index]).argmax())
    return Course(events, last, evidence)


def fading(hours_before_t2: Array, signals: list[Array]) -> tuple[int, float]:
    """The first frame without pronuclei, among those before t2, from signals that step down there.

    The Nantes tables put it about 2.5 h before t2.
    """
    count = len(hours_before_t2)
    merit = -2 * np.log1p((np.log(hours_before_t2 / 2.55) / 0.3) ** 2)
    for signal in signals:
        noise = max(float(np.median(np.abs(np.diff(signal)))), 0.25 * float(signal.std()), 1e-6)
        for i in range(1, count):
            near = np.abs(hours_before_t2 - hours_before_t2[i] - 0.01) <= 1.3
            before, after = signal[:i][near[:i]], signal[i:][near[i:]]
            merit[i] += np.clip((before.mean() - after.mean()) / noise, -2, 6) if len(before) else 0
    chance = np.exp(merit[1:] - _log_sum(merit[1:]))
    index = 1 + int(np.searchsorted(np.cumsum(chance), 0.5))
    return index, float(
        chance[np.abs(hours_before_t2[1:] - hours_before_t2[index]) <= WITHIN_HOURS].sum()
    )
