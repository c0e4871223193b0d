"""Whether scores can be taken as chances, and whether acting on them would do any good.

Labels, scores and patients are each [embryos].
"""

from typing import NamedTuple

import numpy as np

from embryo_core.common.arrays import Array

NEARLY_NONE = 1e-6
MOST_STEPS = 30
SETTLED = 1e-8
# Beyond this, the scores split the outcomes, and no line fits.
STEEPEST = 50
TWO_SIDED_95 = 1.96


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Calibration(NamedTuple):
    """As in Van Calster et al. 2019. Either is None where it cannot be fitted."""

    slope: Estimate | None
    """Ideally 1. Below that, the scores are too extreme."""
    intercept: Estimate | None
    """With the slope held at 1. Ideally 0. Below that, the scores are too high."""


def calibration(labels: Array, scores: Array, patients: Array) -> Calibration:
    chances = np.clip(scores.astype(float), NEARLY_NONE, 1 - NEARLY_NONE)
    log_odds = np.log(chances / (1 - chances))
    ones = np.ones((len(labels), 1))
    return Calibration(
        slope=_last_coefficient(np.column_stack([ones, log_odds]), 0 * log_odds, labels, patients),
        intercept=_last_coefficient(ones, log_odds, labels, patients),
    )


def net_benefit(labels: Array, is_chosen: Array, threshold: float) -> float:
    """Successes for each embryo, less failures weighed by the threshold's odds (Vickers 2006).

    >>> net_benefit(np.array([1, 1, 0, 0]), np.array([True, True, True, False]), 0.2)
    0.4375
    """
    successes = labels[is_chosen].sum()
    failures = is_chosen.sum() - successes
    return float((successes - failures * threshold / (1 - threshold)) / len(labels))


def _last_coefficient(
    design: Array, offset: Array, labels: Array, patients: Array
) -> Estimate | None:
    """Of a logistic regression, by Newton's method, since scikit-learn's takes no offset.

    Its interval is the sandwich estimate's, with a patient's embryos as one cluster.
    """
    weights = np.zeros(design.shape[1])
    for _ in range(MOST_STEPS):
        rates = np.exp(-np.logaddexp(0, -(offset + design @ weights)))
        information = (design.T * rates * (1 - rates)) @ design
        if np.linalg.matrix_rank(information) < len(weights) or np.abs(weights).max() > STEEPEST:
            return None
        step = np.linalg.solve(information, design.T @ (labels - rates))
        # A whole step overshoots when the scores are far from the rates.
        weights += step / max(1, np.abs(step).max() / 2)
        if np.abs(step).max() < SETTLED:
            break
    else:
        return None
    _, patient_of = np.unique(patients, return_inverse=True)
    influence = (design * (labels - rates)[:, None]) @ np.linalg.inv(information)[:, -1]
    margin = TWO_SIDED_95 * float(np.linalg.norm(np.bincount(patient_of, influence)))
    value = float(weights[-1])
    return Estimate(value, value - margin, value + margin)
