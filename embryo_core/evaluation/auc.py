"""ROC AUC, with intervals and tests that resample patients rather than embryos."""

from collections.abc import Iterator

import numpy as np

from embryo_core.records.arrays import Array

DRAWS = 1000
# Each fold's model learned from the other folds' labels, which a bootstrap of fixed scores does
# not see. With no signal that doubles the variance, so out-of-fold intervals are this much wider.
OUT_OF_FOLD = float(np.sqrt(2))


def _weighted_aucs(labels: Array, scores: Array, weights: Array) -> Array:
    """One AUC for each row of weights, counting ties as half. NaN where a class has no weight."""
    positive = labels.astype(bool)
    order = np.flatnonzero(~positive)[np.argsort(scores[~positive])]
    running = np.zeros((len(weights), len(order) + 1), np.float32)
    np.cumsum(weights[:, order], axis=1, out=running[:, 1:])
    below = sum(
        running[:, np.searchsorted(scores[order], scores[positive], side)]
        for side in ("left", "right")
    )
    ours = weights[:, positive]
    with np.errstate(invalid="ignore"):
        return np.asarray((ours * below).sum(1, dtype=float) / 2 / ours.sum(1) / running[:, -1])


def roc_auc(labels: Array, scores: Array) -> float:
    """The chance that a positive outscores a negative.

    >>> roc_auc(np.array([0, 0, 1, 1]), np.array([0.1, 0.4, 0.35, 0.8]))
    0.75
    """
    return float(_weighted_aucs(labels, scores, np.ones((1, len(labels)), np.float32))[0])


def _resamples(patients: Array) -> Iterator[Array]:
    names, index = np.unique(patients, return_inverse=True)
    rng = np.random.default_rng(0)
    for _ in range(DRAWS // 100):
        drawn = rng.integers(len(names), size=(100, len(names)))
        yield np.array([np.bincount(row, minlength=len(names)) for row in drawn], np.float32)[
            :, index
        ]


def _bootstrap(labels: Array, scores: Array, patients: Array) -> Array:
    return np.concatenate([_weighted_aucs(labels, scores, w) for w in _resamples(patients)])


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
