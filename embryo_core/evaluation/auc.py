"""ROC AUC, with intervals and tests that resample patients rather than embryos.

Labels, scores and patients are each [embryos].
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from embryo_core.common.arrays import Array

CHANCE = 0.5
RESAMPLES = 1000
# So many resamples are worked on at a time, which stay in the processor's cache.
RESAMPLES_AT_ONCE = 50
# Each fold's model learned from the other folds' labels, which a bootstrap of fixed scores does
# not see. With no signal that doubles the variance, so out-of-fold intervals are this much wider.
OUT_OF_FOLD_WIDENING = float(np.sqrt(2))
# Keeps two identical scores from dividing by zero.
LEAST_ERROR = 1e-12


class Interval(NamedTuple):
    low: float
    high: float


class PairedTest(NamedTuple):
    difference: float
    """The first score's AUC less the second's."""
    p: float
    """Two-sided."""


def roc_auc(labels: Array, scores: Array) -> float:
    """The chance that a positive outscores a negative. NaN unless there are both.

    >>> roc_auc(np.array([0, 0, 1, 1]), np.array([0.1, 0.4, 0.35, 0.8]))
    0.75
    """
    return float(_weighted_aucs(labels, scores, np.ones((len(labels), 1), np.uint8))[0])


def auc_interval(
    labels: Array, scores: Array, patients: Array, out_of_fold: bool = True, level: float = 0.95
) -> Interval:
    """The percentile bootstrap's interval, widened for out-of-fold scores."""
    auc = roc_auc(labels, scores)
    tail = (1 - level) / 2
    if np.isnan(auc):
        return Interval(0.0, 1.0)
    if auc in (0, 1):
        # Every resample of a perfect split is perfect, however few the cases.
        fewest = min(len(np.unique(patients[labels == side])) for side in (0, 1))
        reach = 1 - tail ** (1 / (2 * fewest))
        return Interval(1 - reach, 1.0) if auc == 1 else Interval(0.0, reach)
    ends = np.nanquantile(_bootstrap(labels, scores, patients), [tail, (1 + level) / 2])
    low, high = np.clip(auc + (ends - auc) * _widening(out_of_fold), 0, 1)
    return Interval(float(low), float(high))


def paired_test(
    labels: Array, first: Array, second: Array, patients: Array, out_of_fold: bool = True
) -> PairedTest:
    """Whether two scores of the same embryos differ in AUC."""
    difference = roc_auc(labels, first) - roc_auc(labels, second)
    resampled = _bootstrap(labels, first, patients) - _bootstrap(labels, second, patients)
    error = max(np.nanstd(resampled) * _widening(out_of_fold), LEAST_ERROR)
    return PairedTest(difference, math.erfc(abs(difference) / error / math.sqrt(2)))


def _widening(out_of_fold: bool) -> float:
    return OUT_OF_FOLD_WIDENING if out_of_fold else 1


def _bootstrap(labels: Array, scores: Array, patients: Array) -> Array:
    """[RESAMPLES]: the AUC in each resample of the patients."""
    distinct, patient_of_embryo = np.unique(patients, return_inverse=True)
    parts = np.array_split(_resamples(len(distinct)), RESAMPLES // RESAMPLES_AT_ONCE, axis=1)
    return np.concatenate(
        [_weighted_aucs(labels, scores, part[patient_of_embryo]) for part in parts]
    )


@lru_cache(maxsize=2)
def _resamples(patients: int) -> Array:
    """[patients, RESAMPLES]: how often each patient is drawn. A page's curves all share these."""
    rng = np.random.default_rng(0)
    draws = (rng.integers(patients, size=patients) for _ in range(RESAMPLES))
    return np.stack([np.bincount(drawn, minlength=patients).astype(np.uint8) for drawn in draws], 1)


def _weighted_aucs(labels: Array, scores: Array, weights: Array) -> Array:
    """One AUC for each column of weights [embryos, columns], counting ties as half.

    scikit-learn's `roc_auc_score` takes one column a call, and is far too slow for a bootstrap.
    """
    is_positive = labels.astype(bool)
    negatives = np.flatnonzero(~is_positive)[np.argsort(scores[~is_positive])]
    # Row k is the weight of the k lowest negatives.
    lowest = np.zeros((len(negatives) + 1, weights.shape[1]), np.float32)
    np.cumsum(weights[negatives], axis=0, out=lowest[1:], dtype=np.float32)
    below = scores[negatives].searchsorted(scores[is_positive], "left")
    not_above = scores[negatives].searchsorted(scores[is_positive], "right")
    positive_weights = weights[is_positive]
    pairs_won = (positive_weights * (lowest[below] + lowest[not_above])).sum(0, dtype=float) / 2
    with np.errstate(invalid="ignore"):
        return np.asarray(pairs_won / positive_weights.sum(0, dtype=float) / lowest[-1])
