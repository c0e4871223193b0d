"""High-quality blastocysts (HQB), and whether early scores tell them apart (Mapstone et al. 2024).

Every array is [embryos]. An early score is NaN for an embryo that lacks its moment.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest, rankdata

from embryo_core.common.arrays import Array
from embryo_core.evaluation.auc import CHANCE, auc_interval, roc_auc
from embryo_core.evaluation.rates import rate
from embryo_core.records.words import Moment

THRESHOLD_QUANTILE = 0.6
SOURCE = "the lower edge of bucket 7 of 10 of this model's out-of-fold scores"
FEWEST_OF_EACH_OUTCOME = 10
# The lower end of this interval is a one-sided test at the 5% level.
INTERVAL_LEVEL = 0.9
FIFTHS = (0.2, 0.8)


class Extreme(NamedTuple):
    """The rate of the high-quality blastocysts that lie at one end of an early score."""

    early_score: str
    """Which end, in words."""
    edge: float
    n: int
    successes: int
    rate: float
    low: float
    high: float
    group_rate: float
    """Of all the high-quality blastocysts."""
    p: float
    """Of the binomial test against the group's rate."""


def threshold(scores: Array) -> float:
    """The blastocyst score from which an embryo counts as of high quality."""
    return float(np.quantile(scores, THRESHOLD_QUANTILE))


def mean_percentile(early: Mapping[Moment, Array]) -> Array:
    """The mean of each embryo's percentiles over the moments that it has. NaN if it has none."""
    percentiles = np.array(
        [
            rankdata(scores, nan_policy="omit") / np.isfinite(scores).sum()
            for scores in early.values()
        ]
    )
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(percentiles, 0) / np.isfinite(percentiles).sum(0))


def early_scores_help(
    labels: Array, blastocyst: Array, early: Mapping[Moment, Array], patients: Array
) -> bool:
    """Among high-quality blastocysts, they must beat both chance and the blastocyst score."""
    together = mean_percentile(early)
    in_group = (blastocyst >= threshold(blastocyst)) & np.isfinite(together)
    labels = labels[in_group]
    together = together[in_group]
    if np.bincount(labels, minlength=2).min() < FEWEST_OF_EACH_OUTCOME:
        return False
    interval = auc_interval(labels, together, patients[in_group], level=INTERVAL_LEVEL)
    beats_blastocyst = roc_auc(labels, together) > roc_auc(labels, blastocyst[in_group])
    return interval.low > CHANCE and beats_blastocyst


def extremes(labels: Array, is_high_quality: Array, early: Array) -> list[Extreme]:
    """The group's rate in the lowest and highest fifth of an early score, where it has any."""
    low, high = np.nanquantile(early, FIFTHS)
    group_rate = float(labels[is_high_quality].mean())
    found = []
    for name, edge, in_fifth in (
        ("lowest fifth", low, early <= low),
        ("highest fifth", high, early >= high),
    ):
        outcomes = labels[is_high_quality & in_fifth]
        if len(outcomes):
            test = binomtest(int(outcomes.sum()), len(outcomes), group_rate)
            found.append(
                Extreme(name, float(edge), *rate(outcomes), group_rate, float(test.pvalue))
            )
    return found
