"""ROC AUC, with intervals and tests that resample patients rather than embryos."""

from functools import lru_cache
from typing import Literal

import numpy as np

from embryo_core.common.arrays import Array

DRAWS = 1000
SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")
# Each fold's model learned from the other folds' labels, which a bootstrap of fixed scores does
# not see. With no signal that doubles the variance, so out-of-fold intervals are this much wider.
OUT_OF_FOLD = float(np.sqrt(2))


def _weighted_aucs(labels: Array, scores: Array, weights: Array) -> Array:
    """One AUC for each column of weights, counting ties as half. NaN where a class has none."""
    positive = labels.astype(bool)
    order = np.flatnonzero(~positive)[np.argsort(scores[~positive])]
    running = np.zeros((len(order) + 1, weights.shape[1]), np.float32)
    np.cumsum(weights[order], axis=0, out=running[1:], dtype=np.float32)
    lower, upper = (scores[order].searchsorted(scores[positive], side) for side in SIDES)
    ours = weights[positive]
    beaten = (ours * (running[lower] + running[upper])).sum(0, dtype=float) / 2
    with np.errstate(invalid="ignore"):
        return np.asarray(beaten / ours.sum(0, dtype=float) / running[-1])


def roc_auc(labels: Array, scores: Array) -> float:
    """The chance that a positive outscores a negative.

    >>> roc_auc(np.array([0, 0, 1, 1]), np.array([0.1, 0.4, 0.35, 0.8]))
    0.75
    """
    return float(_weighted_aucs(labels, scores, np.ones((len(labels), 1), np.uint8))[0])


@lru_cache(maxsize=2)
def _draws(patients: int) -> Array:
    """How often each patient is in each resample. Every curve on a page shares these."""
    rng = np.random.default_rng(0)
    counts = (
        np.bincount(rng.integers(patients, size=patients), minlength=patients) for _ in range(DRAWS)
    )
    return np.stack([own.astype(np.uint8) for own in counts], 1)


def _bootstrap(labels: Array, scores: Array, patients: Array) -> Array:
    names, index = np.unique(patients, return_inverse=True)
    # A few columns at a time, which stay in the processor's cache.
    parts = np.array_split(_draws(len(names)), DRAWS // 50, axis=1)
    return np.concatenate([_weighted_aucs(labels, scores, part[index]) for part in parts])


def auc_interval(
    labels: Array, scores: Array, patients: Array, out_of_fold: bool = True, level: float = 0.95
) -> tuple[float, float]:
    auc = roc_auc(labels, scores)
    if np.isnan(auc):
        return 0.0, 1.0
    if auc in (0, 1):
        # Every resample of a perfect split is perfect, however few the cases.
        fewest = min(len(np.unique(patients[labels == side])) for side in (0, 1))
        reach = 1 - ((1 - level) / 2) ** (1 / (2 * fewest))
        return (1 - reach, 1.0) if auc else (0.0, reach)
    ends = np.nanquantile(_bootstrap(labels, scores, patients), [(1 - level) / 2, (1 + level) / 2])
    low, high = np.clip(auc + (ends - auc) * (OUT_OF_FOLD if out_of_fold else 1), 0, 1)
    return float(low), float(high)


def paired_test(
    labels: Array, first: Array, second: Array, patients: Array, out_of_fold: bool = True
) -> tuple[float, float]:
    """The difference in AUC on the same embryos, and its two-sided p-value."""
    from scipy.special import ndtr

    difference = roc_auc(labels, first) - roc_auc(labels, second)
    error = np.nanstd(_bootstrap(labels, first, patients) - _bootstrap(labels, second, patients))
    error *= OUT_OF_FOLD if out_of_fold else 1
    return difference, float(2 * ndtr(-abs(difference) / max(error, 1e-12)))
