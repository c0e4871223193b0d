"""The hours within which most embryos show an event."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from embryo_core.records.events import TIMINGS
from embryo_core.records.timings import INTERVALS

RANGED = (*TIMINGS, *INTERVALS)
PERCENTILES = (10, 50, 90)
# With so many, each end of a range is good to about a sixth of a standard deviation.
ENOUGH_FOR_A_RANGE = 100


class UsualRange(NamedTuple):
    """The middle four fifths of some embryos."""

    low: float
    median: float
    high: float
    embryos: int


def usual_ranges(embryos: Iterable[Mapping[str, float]]) -> dict[str, UsualRange]:
    """From each embryo's hours: the range of each timing or interval that enough of them have."""
    known: dict[str, list[float]] = {name: [] for name in RANGED}
    for hours in embryos:
        for name, value in hours.items():
            known[name].append(value)
    return {name: _range(known[name]) for name in RANGED if len(known[name]) >= ENOUGH_FOR_A_RANGE}


def _range(hours: list[float]) -> UsualRange:
    low, median, high = np.percentile(hours, PERCENTILES).round(1).tolist()
    return UsualRange(low, median, high, len(hours))
