"""How many outcomes it takes to judge a model, by the variance of Hanley & McNeil 1982."""

import math
from statistics import NormalDist

from embryo_core.evaluation.auc import CHANCE

# An out-of-fold interval is widened by the root of this.
OUT_OF_FOLD_VARIANCE = 2
CONFIDENCE_Z = NormalDist().inv_cdf(0.975)
POWER_Z = NormalDist().inv_cdf(0.8)


def variance_of_one(auc: float, rate: float) -> float:
    """The AUC's variance times the number of cases, of which `rate` are positive.

    >>> round(variance_of_one(0.5, 0.5), 3)
    0.333
    """
    of_positives = 2 * auc**2 / (1 + auc) - auc**2
    of_negatives = auc / (2 - auc) - auc**2
    return of_positives / rate + of_negatives / (1 - rate)


def to_beat_chance(auc: float, rate: float) -> int:
    """So that, four times in five, the interval of a model with this AUC lies above 0.5."""
    variance = variance_of_one(auc, rate)
    margin = CONFIDENCE_Z * math.sqrt(OUT_OF_FOLD_VARIANCE) + POWER_Z
    return math.ceil(variance * (margin / (auc - CHANCE)) ** 2)


def to_know_within(half_width: float, auc: float, rate: float) -> int:
    """So that the interval reaches about this far to each side."""
    variance = OUT_OF_FOLD_VARIANCE * variance_of_one(auc, rate)
    return math.ceil(variance * (CONFIDENCE_Z / half_width) ** 2)
