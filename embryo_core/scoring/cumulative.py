"""The chance of at least one birth, if a patient's embryos are transferred one after another.

Siblings share a mother, so they tend to fail together. Each embryo's outcome is taken to be a
normal variable below a cut that gives its own chance, and those variables to be equally
correlated. docs/methods.md says where the correlation comes from.
"""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from embryo_core.scoring.results import Result
from embryo_core.scoring.shown_chances import best_chance

CORRELATION = 0.3
LEAST_CORRELATION = 0.1
MOST_CORRELATION = 0.5
NORMAL = NormalDist()
# A chance of exactly 0 or 1 has no cut.
NEARLY_NONE = 1e-6
_MOTHERS, _WEIGHTS = np.polynomial.hermite_e.hermegauss(40)


class CumulativeChance(NamedTuple):
    value: float
    low: float
    high: float
    """The range takes in the doubt of both the embryos' chances and their correlation."""
    counted: int
    left: int
    """Of so many embryos in the choice, so many are `counted`: the others have no chance given."""
    may_be_chance: bool
    """Whether a model behind it has not been shown to tell embryos apart."""


def cumulative_chance(results: Sequence[Result]) -> CumulativeChance | None:
    """From the embryos that are in the choice. None unless a calibrated model gives a chance."""
    left = [result for result in results if result.placement]
    scores = [chance.score for chance in map(best_chance, left) if chance and not chance.withheld]
    if not scores:
        return None
    return CumulativeChance(
        value=at_least_one([score.value for score in scores], CORRELATION),
        low=at_least_one([score.spread.low for score in scores], MOST_CORRELATION),
        high=at_least_one([score.spread.high for score in scores], LEAST_CORRELATION),
        counted=len(scores),
        left=len(left),
        may_be_chance=any(score.model.head.may_be_chance for score in scores),
    )


def at_least_one(each: Sequence[float], correlation: float) -> float:
    """`each` has every embryo's own chance.

    >>> round(at_least_one([0.4, 0.4], 0), 2), round(at_least_one([0.4, 0.4], 0.3), 2)
    (0.64, 0.59)
    """
    cuts = np.array([NORMAL.inv_cdf(own) for own in np.clip(each, NEARLY_NONE, 1 - NEARLY_NONE)])
    given_mother = (cuts[:, None] - np.sqrt(correlation) * _MOTHERS) / np.sqrt(1 - correlation)
    all_fail = np.prod(1 - np.vectorize(NORMAL.cdf)(given_mother), axis=0)
    return float(1 - np.average(all_fail, weights=_WEIGHTS))
