"""Success rates in groups of embryos, with their intervals. Every array is [embryos]."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from embryo_core.common.arrays import Array

BUCKETS = 10
Z_95 = NormalDist().inv_cdf(0.975)


class Rate(NamedTuple):
    """A share of successes. `low` and `high` are the ends of Wilson's 95% interval."""

    n: int
    successes: int
    rate: float
    low: float
    high: float


class Bucket(NamedTuple):
    """The `Rate` of embryos with like scores."""

    bucket: int
    """From 1, for the lowest scores."""
    from_score: float
    mean_score: float
    n: int
    successes: int
    rate: float
    low: float
    high: float


class GroupRate(NamedTuple):
    """The `Rate` of embryos that have a value in common."""

    group: str | float
    n: int
    successes: int
    rate: float
    low: float
    high: float


def rate(labels: Array) -> Rate:
    """The share of the labels that are 1.

    >>> rate(np.array([1, 0, 0, 0])).rate
    0.25
    """
    n, successes = len(labels), int(labels.sum())
    # Loading SciPy's statistics for this would double the time that `embryo in-use` takes.
    middle = successes + Z_95**2 / 2
    reach = Z_95 * (successes * (n - successes) / n + Z_95**2 / 4) ** 0.5
    low = (middle - reach) / (n + Z_95**2) if successes else 0.0
    high = (middle + reach) / (n + Z_95**2) if successes < n else 1.0
    return Rate(n, successes, successes / n, low, high)


def buckets(labels: Array, scores: Array) -> list[Bucket]:
    """Groups of equal size by score, lowest first. Equal scores stay together."""
    edges = np.quantile(scores, np.arange(1, BUCKETS) / BUCKETS)
    numbers = np.searchsorted(edges, scores, side="right") + 1
    found = []
    for number in np.unique(numbers).tolist():
        inside = numbers == number
        lowest = float(scores[inside].min())
        found.append(Bucket(number, lowest, float(scores[inside].mean()), *rate(labels[inside])))
    return found


def rates_by(labels: Array, groups: Array) -> list[GroupRate]:
    """The rate for each value in `groups`, in their order."""
    return [GroupRate(group.item(), *rate(labels[groups == group])) for group in np.unique(groups)]
