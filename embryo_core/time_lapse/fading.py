"""Find tPNf: the frame in which the pronuclei have faded, a few hours before t2."""

from collections.abc import Sequence

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.time_lapse.decoding import Onset, chance_near

# From the Nantes phase tables, in which nine in ten fade between 1.5 and 3 hours before t2.
USUAL_HOURS_BEFORE_T2 = 2.4
TIMING_SPREAD = 0.35
TIMING_WEIGHT = 3
# It is sought between these hours before t2, if there are enough frames that reach far enough.
FROM_HOURS = 6.5
TO_HOURS = 0.4
FEWEST_FRAMES = 2
LEAST_HOURS = 2.5
# A signal's drop compares its means over so many hours on either side of an instant,
DROP_HOURS = 1.3
# which lies this long before the frame.
JUST_BEFORE_HOURS = 0.01
# A drop counts in units of the signal's noise, within these bounds.
LEAST_DROP = -2
MOST_DROP = 6
# Noise is the usual step from frame to frame, but at least this share of the signal's spread.
LEAST_NOISE_SHARE = 0.4
# With no t2 to go by, the pronuclei must be this plain for so many hours, and then plainly gone.
PLAIN = 0.8
PLAIN_HOURS = 3
GONE_HOURS = 1
CONFIDENCE_WITHOUT_T2 = 0.5


def fading_before(t2: Onset, hours: Array, signals: Sequence[Array]) -> Onset | None:
    """tPNf, which is only as sure as t2. Each signal steps down at it. Every array is [frames].

    >>> signal = np.array([9, 9, 9, 1, 1, 1, 1, 1, 1])
    >>> fading_before(Onset(8, confidence=1), np.arange(9) / 2, [signal]).at
    3
    """
    before_t2 = hours[t2.at] - hours
    indices = np.flatnonzero((before_t2 > TO_HOURS) & (before_t2 < FROM_HOURS))
    if len(indices) < FEWEST_FRAMES or before_t2[indices[0]] <= LEAST_HOURS:
        return None
    before_t2 = before_t2[indices]
    off_usual = np.log(before_t2 / USUAL_HOURS_BEFORE_T2) / TIMING_SPREAD
    merit = -TIMING_WEIGHT * np.log1p(off_usual**2)
    for signal in signals:
        merit += _drops(signal[indices], before_t2)
    # The longer the gap before a frame, the more can have happened in it.
    gaps = -np.diff(before_t2)
    chances = np.exp(merit[1:]) * gaps
    chances /= chances.sum()
    median = 1 + int(np.searchsorted(np.cumsum(chances), 0.5))
    confidence = chance_near(before_t2[median], chances, before_t2[1:] + gaps / 2)
    return Onset(int(indices[median]), confidence * t2.confidence)


def fading_of_undivided(hours: Array, pronuclei: Array) -> Onset | None:
    """tPNf in a zygote that has not divided, by the probability that each frame has pronuclei."""
    (with_pronuclei,) = np.nonzero(pronuclei > 0.5)
    if not len(with_pronuclei) or with_pronuclei[-1] == len(hours) - 1:
        return None
    index = int(with_pronuclei[-1]) + 1
    before = pronuclei[:index][hours[:index] >= hours[index - 1] - PLAIN_HOURS]
    is_plain = before.mean() > PLAIN and pronuclei[index:].mean() < 1 - PLAIN
    if is_plain and hours[-1] - hours[index] >= GONE_HOURS:
        return Onset(index, CONFIDENCE_WITHOUT_T2)
    return None


def _drops(signal: Array, hours_before_t2: Array) -> Array:
    """[frames]: how far the signal steps down at each."""
    usual_step = float(np.median(np.abs(np.diff(signal))))
    noise = max(usual_step, LEAST_NOISE_SHARE * float(signal.std()), 1e-6)
    drops = np.zeros(len(signal))
    for index in range(1, len(signal)):
        is_near = np.abs(hours_before_t2 - hours_before_t2[index] - JUST_BEFORE_HOURS) <= DROP_HOURS
        is_near[index - 1] = True
        before = signal[:index][is_near[:index]]
        after = signal[index:][is_near[index:]]
        drops[index] = (before.mean() - after.mean()) / noise
    return np.clip(drops, LEAST_DROP, MOST_DROP)
