"""Splits that keep a patient's cases together."""

import math

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.training.data.cases import Cases

INNER_FOLDS = 4
# The outcome weighs so much more in a stratum than having been transferred with another.
OUTCOME_WEIGHT = 8


def outcome_strata(labels: Array, multiple_transfer: Array | bool = False) -> Array:
    """[cases]: strata that even out the outcomes first, and then the multiple transfers."""
    return np.asarray(OUTCOME_WEIGHT * labels + multiple_transfer)


def deal(patients: Array, strata: Array, folds: int, rng: np.random.Generator) -> Array:
    """[cases]: each case's fold. Patients are dealt like cards, in order of their mix of strata.

    scikit-learn's StratifiedGroupKFold does the like, but too slowly to draw hundreds of splits.
    """
    _, patient_of_case = np.unique(patients, return_inverse=True)
    sizes = np.bincount(patient_of_case)
    mix = np.bincount(patient_of_case, strata) / sizes
    # By mix to the nearest half, then by size to the nearest doubling, and then at random.
    order = np.lexsort((rng.random(len(sizes)), np.round(np.log2(sizes)), np.round(mix * 2)))
    fold_of_patient = np.empty(len(sizes), int)
    fold_of_patient[order] = rng.permutation(folds)[np.arange(len(sizes)) % folds]
    return fold_of_patient[patient_of_case]


def member_masks(cases: Cases, members: int, rng: np.random.Generator) -> Array:
    """[cases, members]: whether a member learns from a case, or else is validated on it."""
    masks = []
    for _ in range(math.ceil(members / INNER_FOLDS)):
        folds = deal(cases.patients, cases.strata, INNER_FOLDS, rng)
        masks += [folds != left_out for left_out in range(INNER_FOLDS)]
    return np.stack(masks[:members], axis=1)


def latest_patients(patients: Array, days: Array, share: float) -> Array:
    """[cases]: whether a case's patient is among the last to begin, who have `share` of them.

    By her last transfer, the earlier failures of all who came back would be tested on.

    >>> latest_patients(np.array([1, 2, 3, 1]), np.array([1, 2, 3, 4]), 0.25).tolist()
    [False, False, True, False]
    """
    _, patient_of_case = np.unique(patients, return_inverse=True)
    first_days = np.full(patient_of_case.max() + 1, days.max())
    np.minimum.at(first_days, patient_of_case, days)
    began = first_days[patient_of_case]
    return np.asarray(began > np.quantile(began, 1 - share, method="lower"))
