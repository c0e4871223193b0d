"""High-quality blastocysts (HQB), and whether early scores tell them apart."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.stats import binomtest, rankdata

from embryo_core.common.arrays import Array
from embryo_core.evaluation.auc import auc_interval, roc_auc
from embryo_core.evaluation.rates import rate

SOURCE = "the lower edge of bucket 7 of 10 of this model's out-of-fold scores"
FEWEST = 10


def threshold(scores: Array) -> float:
    return float(np.quantile(scores, 0.6))


def joined(early: Mapping[str, Array]) -> Array:
    """The mean of each embryo's percentiles over the moments that it has; NaN if it has none."""
    ranks = np.array(
        [rankdata(s, nan_policy="omit") / np.isfinite(s).sum() for s in early.values()]
    )
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(ranks, 0) / np.isfinite(ranks).sum(0))


def early_scores_help(
    labels: Array, blastocyst: Array, early: Mapping[str, Array], patients: Array
) -> bool:
    """Within the group they must beat the blastocyst score, and chance at the 5% level."""
    together = joined(early)
    inside = (blastocyst >= threshold(blastocyst)) & np.isfinite(together)
    labels, together = labels[inside], together[inside]
    if np.bincount(labels, minlength=2).min() < FEWEST:
        return False
    low, _ = auc_interval(labels, together, patients[inside], level=0.9)
    return low > 0.5 and roc_auc(labels, together) > roc_auc(labels, blastocyst[inside])


def extremes(labels: Array, inside: Array, early: Array) -> list[dict[str, Any]]:
    """The group's rate in the lowest and highest fifth of an early score, against all of it."""
    low, high = np.nanquantile(early, [0.2, 0.8])
    overall = float(labels[inside].mean())
    fifths = (("lowest fifth", low, early <= low), ("highest fifth", high, early >= high))
    return [
        {
            "early_score": name,
            "edge": float(edge),
            **rate(chosen),
            "group_rate": overall,
            "p": float(binomtest(int(chosen.sum()), len(chosen), overall).pvalue),
        }
        for name, edge, where in fifths
        if len(chosen := labels[inside & where])
    ]
