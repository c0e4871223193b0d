"""The figure that matters for choosing: whether the right one of a patient's embryos came first.

An AUC also gets credit for telling patients apart, as age does, which helps no choice.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from embryo_core.common.arrays import Array
from embryo_core.evaluation.auc import roc_auc


class SiblingOrder(NamedTuple):
    patients: int
    """Those with embryos of both outcomes."""
    pairs: int
    right_first: float
    """The mean over those patients of the share of her pairs. A tie counts as half."""
    low: float
    high: float


def sibling_order(labels: Array, scores: Array, patients: Array) -> SiblingOrder | None:
    """Each argument is [embryos]. None if no patient has both outcomes.

    A patient counts once, however many pairs she has. So the Jeffreys interval of a proportion
    serves, and errs on the wide side for one whose share is neither 0 nor 1.

    >>> order = sibling_order(*np.array([[1, 0, 1, 0, 1], [9, 2, 3, 4, 5], [1, 1, 2, 2, 3]]))
    >>> order.patients, order.right_first
    (2, 0.5)
    """
    _, patient_of = np.unique(patients, return_inverse=True)
    positives = np.bincount(patient_of, labels)
    pairs = positives * (np.bincount(patient_of) - positives)
    by_patient = np.split(np.argsort(patient_of), np.bincount(patient_of).cumsum()[:-1])
    shares = [
        roc_auc(labels[by_patient[each]], scores[by_patient[each]]) for each in pairs.nonzero()[0]
    ]
    if not shares:
        return None
    right = sum(shares)
    low, high = betaincinv(right + 0.5, len(shares) - right + 0.5, [0.025, 0.975])
    share = right / len(shares)
    return SiblingOrder(
        len(shares), int(pairs.sum()), share, min(float(low), share), max(float(high), share)
    )
