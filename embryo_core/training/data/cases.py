"""Labelled features, ready to fit."""

from dataclasses import dataclass, field, replace

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.imaging.preprocessing import DEFAULT_PREPROCESSING
from embryo_core.models.encoders import ENCODERS
from embryo_core.models.inputs import Input, ModelInput
from embryo_core.records.words import Moment, Slot

UNKNOWN = -1
"""In place of a label or a class number."""
# A missing picture is NaN throughout, so this many features tell.
FEATURES_CHECKED = 16


def picture_input(moment: Moment | None, encoder: str) -> ModelInput:
    """How a new model takes a picture. With no moment it is a stage classifier's input."""
    return ModelInput(moment, encoder, DEFAULT_PREPROCESSING.name)


@dataclass(frozen=True, kw_only=True)
class Cases:
    """A case is an embryo or, for a stage classifier, a picture. Arrays are [cases] unless said."""

    patients: Array
    """Equal for cases that must share a fold."""
    strata: Array
    """Folds get a like mix of these numbers."""
    features: dict[Input, Array]
    """[cases, views, features], NaN where a case lacks the input."""
    labels: Array
    """1 or 0. All are UNKNOWN if the recipe learns classes."""
    days: Array | None = None
    """Of the transfers, as ordinals, for a split by date."""
    moments: list[Moment] = field(default_factory=list)
    """Those that have features, in order."""
    stages: dict[Moment, list[Moment]] = field(default_factory=dict)
    """For each of those, the stages that its pictures show."""
    classes: dict[Slot, list[str]] = field(default_factory=dict)
    """The stages or grades that each head is to tell apart."""
    class_numbers: dict[Slot, Array] = field(default_factory=dict)
    """Each case's place in `classes`, or UNKNOWN."""

    def __len__(self) -> int:
        return len(self.patients)

    def __getitem__(self, rows: Array) -> "Cases":
        """Those that a mask or a list of row numbers picks."""
        return replace(
            self,
            patients=self.patients[rows],
            strata=self.strata[rows],
            features={fed: views[rows] for fed, views in self.features.items()},
            labels=self.labels[rows],
            days=None if self.days is None else self.days[rows],
            class_numbers={slot: numbers[rows] for slot, numbers in self.class_numbers.items()},
        )

    @property
    def latest_slot(self) -> Slot:
        """Of a head that scores the latest moment."""
        return Slot.of(self.moments[-1])

    def latest_input(self, encoder: str) -> ModelInput:
        """The picture of the latest moment, through an encoder."""
        return picture_input(self.moments[-1], encoder)

    def with_only(self, fed: Input) -> "Cases":
        """Without the other inputs, which are costly to copy."""
        return replace(self, features={fed: self.features[fed]})

    def has(self, fed: Input) -> Array:
        """Whether each case has the input."""
        checked = FEATURES_CHECKED if isinstance(fed, ModelInput) else None
        return np.asarray(~np.isnan(self.features[fed][:, 0, :checked]).all(1))

    def as_scored(self, fed: Input) -> Array:
        """[cases, features], as a head receives them."""
        views = ENCODERS[fed.encoder].scoring_views if isinstance(fed, ModelInput) else 1
        return np.asarray(self.features[fed][:, :views].mean(1, dtype=np.float32))
