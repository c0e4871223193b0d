"""Labelled features, ready to fit, and the splits that keep a patient together."""

from dataclasses import dataclass, field, replace

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.models.card import FACTORS
from embryo_core.models.encoders import ENCODERS
from embryo_core.records.words import Moment

OUTCOME = "outcome"
UNKNOWN = -1
INNER_FOLDS = 4


@dataclass(frozen=True)
class Cases:
    embryos: Array
    """For each case, its place in the list that the cases were made from."""
    patients: Array
    strata: Array
    targets: dict[str, Array]
    """Class numbers, or UNKNOWN."""
    features: dict[str, Array]
    """[cases, views, features], NaN where a case lacks it."""
    moments: list[Moment] = field(default_factory=list)
    classes: dict[str, list[str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.embryos)

    def __getitem__(self, rows: Array) -> "Cases":
        return replace(
            self,
            embryos=self.embryos[rows],
            patients=self.patients[rows],
            strata=self.strata[rows],
            targets={name: values[rows] for name, values in self.targets.items()},
            features={name: values[rows] for name, values in self.features.items()},
        )

    @property
    def labels(self) -> Array:
        return self.targets[OUTCOME]

    def has(self, name: str) -> Array:
        return np.asarray(~np.isnan(self.features[name][:, 0, :16]).all(1))

    def as_scored(self, name: str) -> Array:
        """[cases, features], as a head receives them."""
        views = 1 if name == FACTORS else ENCODERS[name.split(".")[1]].scoring_views
        return np.asarray(self.features[name][:, :views].mean(1, dtype=np.float32))


def deal(patients: Array, strata: Array, folds: int, rng: np.random.Generator) -> Array:
    """Each case's fold. Patients are dealt like cards, in order of their mix of strata.

    scikit-learn's StratifiedGroupKFold does the like, but too slowly to draw hundreds of splits.
    """
    _, patient = np.unique(patients, return_inverse=True)
    sizes = np.bincount(patient)
    mix = np.bincount(patient, strata) / sizes
    order = np.lexsort((rng.random(len(sizes)), np.round(np.log2(sizes)), np.round(mix * 2)))
    fold = np.empty(len(sizes), int)
    fold[order] = rng.permutation(folds)[np.arange(len(sizes)) % folds]
    return fold[patient]


def member_masks(cases: Cases, members: int, rng: np.random.Generator) -> Array:
    """[cases, members]: whether a member learns from a case, or else is validated on it."""
    rounds = [
        deal(cases.patients, cases.strata, INNER_FOLDS, rng) for _ in range(0, members, INNER_FOLDS)
    ]
    return np.stack([fold != k for fold in rounds for k in range(INNER_FOLDS)][:members], axis=1)
