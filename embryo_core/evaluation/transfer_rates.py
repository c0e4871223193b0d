"""Births per transfer: what was expected, what came, and how two groups differ."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from embryo_core.evaluation.rates import Rate, rate


class Difference(NamedTuple):
    """Of two rates, with its 95% interval."""

    difference: float
    low: float
    high: float


def chance_of_any_birth(chances: Iterable[float]) -> float:
    """From those of a transfer's embryos, taken as independent.

    >>> chance_of_any_birth([0.5, 0.5])
    0.75
    """
    return 1 - math.prod(1 - chance for chance in chances)


def share(successes: int, count: int) -> Rate | None:
    """None if there is nothing to count."""
    return rate(np.arange(count) < successes) if count else None


def difference(first: Rate, second: Rate) -> Difference:
    """By Newcombe's interval from the two Wilson intervals (Statistics in Medicine, 1998)."""
    apart = first.rate - second.rate
    below = math.hypot(first.rate - first.low, second.high - second.rate)
    above = math.hypot(first.high - first.rate, second.rate - second.low)
    return Difference(apart, apart - below, apart + above)
