"""Whether a month's pictures lie further from the reference than other embryos could put them.

Any two sets of embryos differ a little, so a test of "no difference" would cry wolf. This measures
how far apart they lie, in the reference's own standard deviations, along the direction that parts
them best. A part that makes up a share p of the reference can lie at most sqrt((1 - p) / p) from
its mean in any direction. So a month of nothing but its poorest seventh lies within 2.5, while
other optics lead to where the reference hardly varies at all.
"""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from embryo_core.common.arrays import Array

MARGIN = 2.5
FALSE_ALARMS = 0.05
"""The chance of any, over all the months that are judged together, if each lay on the margin."""
FEWEST_PATIENTS = 6
FEWEST_REFERENCE_PATIENTS = 30
FOLDS = 5
# There are fewer pictures than features, so each feature is given this much of the mean variance.
RIDGE = 1.0


class Verdict(StrEnum):
    DRIFTED = "drifted"
    NO_DRIFT = "no drift"
    CANNOT_TELL = "cannot tell"


class Pictures(NamedTuple):
    features: Array
    """[pictures, features]."""
    patients: Array
    """[pictures]: equal for siblings."""

    @property
    def patient_count(self) -> int:
        return len(np.unique(self.patients))


class Shift(NamedTuple):
    """In the reference's standard deviations, with an interval."""

    distance: float
    low: float
    high: float

    @property
    def verdict(self) -> Verdict:
        if self.low > MARGIN:
            return Verdict.DRIFTED
        return Verdict.NO_DRIFT if self.high < MARGIN else Verdict.CANNOT_TELL


def is_enough(reference: Pictures, month: Pictures) -> bool:
    has_reference = reference.patient_count >= FEWEST_REFERENCE_PATIENTS
    return has_reference and month.patient_count >= FEWEST_PATIENTS


def shift(reference: Pictures, month: Pictures, tests: int = 1) -> Shift | None:
    """None if either has too few patients. `tests` is how many months are judged together.

    Each picture is placed along a direction that was found without its patient. A patient counts
    once in the interval, whose ends are one-sided limits by Bonferroni's rule.
    """
    if not is_enough(reference, month):
        return None
    of_reference, of_month = _places(reference, month)
    before = _patient_means(of_reference, reference.patients)
    now = _patient_means(of_month, month.patients)
    spread = of_reference.std(ddof=1)
    if not spread > 0:
        return None
    distance = (now.mean() - before.mean()) / spread
    variance = (now.var(ddof=1) / len(now) + before.var(ddof=1) / len(before)) / spread**2
    # The spread is itself an estimate.
    variance += distance**2 / (2 * (len(before) - 1))
    freedom = min(len(now), len(before)) - 1
    reach = -stdtrit(freedom, FALSE_ALARMS / tests) * np.sqrt(variance)
    return Shift(float(distance), float(distance - reach), float(distance + reach))


def _places(reference: Pictures, month: Pictures) -> tuple[Array, Array]:
    """[pictures] for each: where it lies along Fisher's direction from the other folds."""
    reference_folds, month_folds = _folds(reference.patients), _folds(month.patients)
    of_reference, of_month = np.empty(len(reference_folds)), np.empty(len(month_folds))
    for fold in range(FOLDS):
        in_reference, in_month = reference_folds == fold, month_folds == fold
        known = reference.features[~in_reference].astype(np.float64)
        centre = known.mean(0)
        direction = _direction(known - centre, month.features[~in_month].mean(0) - centre)
        of_reference[in_reference] = (reference.features[in_reference] - centre) @ direction
        of_month[in_month] = (month.features[in_month] - centre) @ direction
    return of_reference, of_month


def _direction(centred: Array, difference: Array) -> Array:
    """[features], of length 1: the difference, less what the reference's own variety explains.

    By Woodbury's identity, which solves for [pictures] and not for [features].
    """
    ridge = RIDGE * len(centred) * centred.var(0).mean()
    gram = centred @ centred.T + (ridge or 1) * np.eye(len(centred))
    direction = difference - centred.T @ np.linalg.solve(gram, centred @ difference)
    return np.asarray(direction / (np.linalg.norm(direction) or 1))


def _folds(patients: Array) -> Array:
    return np.unique(patients, return_inverse=True)[1] % FOLDS


def _patient_means(values: Array, patients: Array) -> Array:
    patient_of = np.unique(patients, return_inverse=True)[1]
    return np.asarray(np.bincount(patient_of, values) / np.bincount(patient_of))
