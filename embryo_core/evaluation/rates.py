"""Success rates in groups of embryos, with their intervals."""

from typing import Any

import numpy as np
from scipy.stats import binomtest

from embryo_core.common.arrays import Array

BUCKETS = 10


def rate(labels: Array) -> dict[str, Any]:
    """The share of successes, with Wilson's 95% interval."""
    successes = int(labels.sum())
    interval = binomtest(successes, len(labels)).proportion_ci(method="wilson")
    return {
        "n": len(labels),
        "successes": successes,
        "rate": successes / len(labels),
        "low": float(interval.low),
        "high": float(interval.high),
    }


def buckets(labels: Array, scores: Array, count: int = BUCKETS) -> list[dict[str, Any]]:
    """Groups of equal size by score, lowest first. Equal scores stay together."""
    edges = np.quantile(scores, np.arange(1, count) / count)
    bucket = np.searchsorted(edges, scores, side="right")
    return [
        {
            "bucket": int(number) + 1,
            "from_score": float(scores[bucket == number].min()),
            "mean_score": float(scores[bucket == number].mean()),
            **rate(labels[bucket == number]),
        }
        for number in np.unique(bucket)
    ]


def rates_by(labels: Array, groups: Array) -> list[dict[str, Any]]:
    return [{"group": group.item(), **rate(labels[groups == group])} for group in np.unique(groups)]
