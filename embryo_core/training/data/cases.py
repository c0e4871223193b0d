"""Labelled features, ready to fit."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.imaging.preprocessing import DEFAULT_PREPROCESSING
from embryo_core.models.bundle import Model
from embryo_core.models.encoders import ENCODERS
from embryo_core.models.inputs import Input, ModelInput
from embryo_core.records.more_factors import FactorColumn
from embryo_core.records.outcomes import Count
from embryo_core.records.words import Moment, Slot

UNKNOWN = -1
"""In place of a label or a class number."""
# A missing picture is NaN throughout, so this many features tell.
FEATURES_CHECKED = 16


def picture_input(moment: Moment | None, encoder: str) -> ModelInput:
    """How a new model takes a picture. With no moment it is a stage classifier's input."""
    return ModelInput(moment, encoder, DEFAULT_PREPROCESSING.name)


@dataclass(frozen=True)
class StartScore:
    """The scores of the model that a head starts from. On export, its graph takes their place."""

    model: Model

    def __str__(self) -> str:
        return f"start.{self.model.slot}"


Fed = Input | StartScore
"""What a head takes while it is trained."""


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
    more_factors: list[FactorColumn] = field(default_factory=list)
    """The columns of that input."""
    starts: dict[Slot, Model] = field(default_factory=dict)
    """The heads that new ones start from."""
    starts_from_evidence: bool = False
    grades: Array | None = None
    """For a second task: the mean grade, NaN where there is none."""
    counts: Array | None = None
    """Its transfer's `Count` where the label is UNKNOWN, and else None."""
    counted: "Cases | None" = None
    """Further ones with a count. They join a training fold, and are never judged."""
    graded: "Cases | None" = None
    """Further ones that have only a grade, and only the scored view of their pictures."""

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
            grades=None if self.grades is None else self.grades[rows],
            counts=None if self.counts is None else self.counts[rows],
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

    def without_features(self) -> "Cases":
        """To count by. Its further cases lose theirs too."""
        counted, graded = (
            each.without_features() if each else None for each in (self.counted, self.graded)
        )
        return replace(self, features={}, counted=counted, graded=graded)

    def joined(self, others: "Cases") -> "Cases":
        """With others of the same inputs after them, to fit to."""
        both = (self, others)
        return replace(
            self,
            patients=np.concatenate([each.patients for each in both]),
            strata=np.concatenate([each.strata for each in both]),
            features={
                fed: np.concatenate([each.features[fed] for each in both]) for fed in self.features
            },
            labels=np.concatenate([each.labels for each in both]),
            days=None,
            grades=_joined(self.grades, others.grades),
            counts=_joined(self.counts, others.counts),
            counted=None,
        )

    @property
    def labelled(self) -> "Cases":
        """Those with a yes or a no of their own."""
        return self[self.labels != UNKNOWN]

    @property
    def counts_heartbeats(self) -> Array:
        """Whether each one's outcome is a heartbeat that stands in for a birth."""
        counts = [None] * len(self) if self.counts is None else self.counts
        return np.array([count is not None and count.stands_in for count in counts], bool)

    def counted_transfers(self) -> dict[Count, list[int]]:
        """The rows of each transfer that is known by its count."""
        rows = defaultdict(list)
        for row, count in enumerate([] if self.counts is None else self.counts):
            if count:
                rows[count].append(row)
        return rows

    def start_of(self, slot: Slot) -> StartScore | None:
        return StartScore(self.starts[slot]) if slot in self.starts else None

    def has(self, fed: Fed) -> Array:
        """Whether each case has the input."""
        if isinstance(fed, StartScore):
            if pictures := fed.model.picture_inputs:
                return np.asarray(np.all([self.has(each) for each in pictures], 0))
            return np.asarray(np.any([self.has(each) for each in fed.model.inputs], 0))
        checked = FEATURES_CHECKED if isinstance(fed, ModelInput) else None
        return np.asarray(~np.isnan(self.features[fed][:, 0, :checked]).all(1))

    def as_scored(self, fed: Fed) -> Array:
        """[cases, features], as a head receives them."""
        if isinstance(fed, StartScore):
            return fed.model.run(
                {each: self.as_scored(each)[:, :width] for each, width in fed.model.widths.items()}
            )
        views = ENCODERS[fed.encoder].scoring_views if isinstance(fed, ModelInput) else 1
        return np.asarray(self.features[fed][:, :views].mean(1, dtype=np.float32))


def _joined(first: Array | None, second: Array | None) -> Array | None:
    return None if first is None or second is None else np.concatenate([first, second])
