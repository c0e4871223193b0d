"""Find tPNf: the frame in which the pronuclei have faded, a few hours before t2."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from embryo_core.common.arrays import Array
from embryo_core.records.words import Stage
from embryo_core.time_lapse.classifying import ClassifiedFrame
from embryo_core.time_lapse.decoding import Onset, chance_near
from embryo_core.time_lapse.phases import near_usual

# From the Nantes phase tables.
USUAL_HOURS_BEFORE_T2 = 2.55
TIMING_WEIGHT = 2
# A signal's drop compares its means over so many hours on either side of an instant,
DROP_HOURS = 1.3
# which lies this long before the frame.
JUST_BEFORE_HOURS = 0.01
# A drop counts in units of the signal's noise, within these bounds.
LEAST_DROP = -2
MOST_DROP = 6
# Noise is the usual step from frame to frame, but at least this share of the signal's spread.
LEAST_NOISE_SHARE = 0.25


def pronuclear_signals(frames: Sequence[ClassifiedFrame], classes: Sequence[str]) -> list[Array]:
    """Measures that step down when the pronuclei fade, each [frames]."""
    signals = [np.array([frame.inner_detail for frame in frames])]
    if Stage.PN in classes and Stage.NO_PN in classes:
        logs = np.log(np.array([frame.probabilities for frame in frames]) + 1e-6)
        signals.append(logs[:, classes.index(Stage.PN)] - logs[:, classes.index(Stage.NO_PN)])
    return signals


def find_fading(hours_before_t2: Array, signals: Sequence[Array]) -> Onset:
    """The first of some frames before t2 that has no pronuclei. Every array is [frames].

    >>> hours_before_t2 = np.array([4, 3.5, 3, 2.5, 2, 1.5])
    >>> find_fading(hours_before_t2, [np.array([9, 9, 9, 1, 1, 1])]).at
    3
    """
    merit = TIMING_WEIGHT * near_usual(hours_before_t2, USUAL_HOURS_BEFORE_T2)
    for signal in signals:
        merit += _drops(signal, hours_before_t2)
    chances = np.exp(merit[1:] - logsumexp(merit[1:]))
    median = 1 + int(np.searchsorted(np.cumsum(chances), 0.5))
    return Onset(median, chance_near(median, chances, hours_before_t2))


def _drops(signal: Array, hours_before_t2: Array) -> Array:
    """[frames]: how far the signal steps down at each."""
    usual_step = float(np.median(np.abs(np.diff(signal))))
    noise = max(usual_step, LEAST_NOISE_SHARE * float(signal.std()), 1e-6)
    drops = np.zeros(len(signal))
    for index in range(1, len(signal)):
        is_near = np.abs(hours_before_t2 - hours_before_t2[index] - JUST_BEFORE_HOURS) <= DROP_HOURS
        before = signal[:index][is_near[:index]]
        after = signal[index:][is_near[index:]]
        if len(before) > 0:
            drops[index] = (before.mean() - after.mean()) / noise
    return np.clip(drops, LEAST_DROP, MOST_DROP)
