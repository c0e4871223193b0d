"""The figure that matters for choosing: whether the right one of a patient's embryos came first.

An AUC also gets credit for telling patients apart, as age does, which helps no choice.
"""

from typing import NamedTuple

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.evaluation.auc import Interval, roc_auc

JEFFREYS_STEPS = 50_000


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
    low, high = jeffreys_interval(right, len(shares) - right)
    share = right / len(shares)
    return SiblingOrder(len(shares), int(pairs.sum()), share, min(low, share), max(high, share))


def jeffreys_interval(right: float, wrong: float) -> Interval:
    """The middle 95% of the likelihood, summed over the angle on which Jeffreys' prior is flat.

    SciPy has it as `betaincinv`, but loading that takes a sixth of `embryo evaluate`'s time.
    """
    edges = np.linspace(0, np.pi / 2, JEFFREYS_STEPS + 1)
    shares = np.sin((edges[:-1] + edges[1:]) / 2) ** 2
    log_likelihood = right * np.log(shares) + wrong * np.log1p(-shares)
    below = np.append(0, np.exp(log_likelihood - log_likelihood.max()).cumsum())
    return Interval(*(np.sin(np.interp([0.025, 0.975], below / below[-1], edges)) ** 2).tolist())
