"""What scoring and ranking say about one embryo, as values. `reports` puts them into words."""

from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.models.bundle import Model
from embryo_core.records.columns import Facts, Value
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.genetics import genetics
from embryo_core.records.timings import CLEAVAGE_SIGNS, timing_inputs
from embryo_core.records.words import Genetics, Moment, Slot, Species
from embryo_core.scoring.analysis import PictureAnalysis
from embryo_core.scoring.development import Development, development
from embryo_core.scoring.examination import Examination
from embryo_core.scoring.flags import Flag
from embryo_core.scoring.given_facts import given_facts
from embryo_core.scoring.unscored import LeftBehind, Unscored

# Spreads and ranges of ranks lie between these shares of an ensemble's members.
COVERAGE = (0.05, 0.95)


class Status(StrEnum):
    OK = "ok"
    FLAGGED = "flagged"
    REFUSED = "refused"


class Exclusion(StrEnum):
    """Why an embryo is out of the choice, whatever its score."""

    TRANSFERRED = "transferred"
    DISCARDED = "discarded"
    HELD = "held"
    """Something that might bar it has not been understood."""
    EXTRA_PRONUCLEI = "extra_pronuclei"
    # One for each PGT result, since the lab decides which of them are set apart.
    EUPLOID = "euploid"
    UNTESTED = "untested"
    PENDING = "pending"
    NO_RESULT = "no_result"
    SEGMENTAL_MOSAIC = "segmental_mosaic"
    LOW_MOSAIC = "low_mosaic"
    MOSAIC = "mosaic"
    HIGH_MOSAIC = "high_mosaic"
    ANEUPLOID = "aneuploid"
    AFFECTED = "affected"


class Refusal(Enum):
    """Why an embryo has no score of the kind that its cohort is ranked by."""

    NO_PICTURE = auto()
    NO_PICTURE_OR_GRADE = auto()
    PICTURE_NOT_FOUND = auto()
    """Its row names a picture that did not come."""
    UNUSABLE_PICTURE = auto()
    UNREADABLE_TIME_LAPSE = auto()
    NO_STAGE_MODEL = auto()
    NO_MOMENT_FOUND = auto()
    NO_MODEL = auto()
    """No model is active for the latest moment that it has a picture of."""
    OTHER_MOMENT = auto()
    """It has a score, but not for the moment on which the others are ranked."""
    LACKS_INPUTS = auto()
    """The cohort is ranked by fusion, factors or timings, and it lacks what those take."""
    OUTSIDE_THE_MODEL = auto()
    """The cohort is ranked by a model of timings, and the result's `unscored` says why not it."""


class Basis(Enum):
    """What set an embryo's rank within its genetic tier."""

    ONLY_ONE = auto()
    SCORE = auto()
    EARLY_SCORES = auto()
    """It is a high-quality blastocyst, and those are ordered by their early scores."""
    BELOW_THRESHOLD = auto()
    """By its score, after the high-quality blastocysts."""
    NO_SCORE = auto()
    """Its PGT result or its stage gives it a place with no score."""


class Spread(NamedTuple):
    low: float
    high: float


class LikeliestClass(NamedTuple):
    name: str
    probability: float


@dataclass(eq=False)
class Score:
    """One head's output for one embryo."""

    model: Model
    outputs: Array
    """[members] of scores or, if the head has classes, [classes] of probabilities."""

    @cached_property
    def value(self) -> float:
        return float(self.outputs.mean(dtype=np.float64))

    @cached_property
    def spread(self) -> Spread:
        """Where most members' scores lie. It always holds the value."""
        ordered = np.sort(self.outputs)
        low, high = (float(ordered[round(share * (len(ordered) - 1))]) for share in COVERAGE)
        return Spread(min(low, self.value), max(high, self.value))

    @property
    def likeliest(self) -> LikeliestClass:
        index = int(self.outputs.argmax())
        return LikeliestClass(self.model.head.classes[index], float(self.outputs[index]))


@dataclass
class Placement:
    """An embryo's place in the order, and how sure that is."""

    rank: int
    best: int
    worst: int
    basis: Basis
    among_tiers: bool
    """Whether the embryos that it was ranked with lie in more than one genetic tier."""
    among_ages: bool
    """Whether they come from eggs of several ages, as those of several cycles may."""
    early_percentile: float | None = None
    """From 0 to 1, if the basis is the early scores."""
    too_close_to: list[Key] = field(default_factory=list)
    """Its neighbours in the order that cannot be told from it."""


@dataclass(eq=False)
class Result:
    """An embryo with its scores and, once it has been ranked, its place or why it has none."""

    examination: Examination
    analyses: list[PictureAnalysis] = field(default_factory=list)
    """Of all its pictures."""
    shown: dict[Moment, PictureAnalysis] = field(default_factory=dict)
    """The picture that stands for each moment, in order of development."""
    scores: dict[Slot, Score] = field(default_factory=dict)
    latest_morphology: Score | None = None
    """The starter's score of its latest picture, whichever model is active for that."""
    estimate: Score | None = None
    """The published or recalibrated one, even where a lab's fusion has taken its slot."""
    fusion_set_aside: Score | None = None
    """The lab's own, if the estimate ranks the cohort in its place. It still gives a chance."""
    flags: list[Flag] = field(default_factory=list)
    cohort_is_on_day_5: bool = False

    unscored: dict[Slot, Unscored] = field(default_factory=dict)
    """Why a model of timings gives it no score, though it has inputs for that model."""
    rules_out: Model | None = None
    """The model of timings that does not rank its cohort, since it would lose its place."""
    ranked_by: Slot = Slot.BLASTOCYST
    refusal: Refusal | None = None
    exclusion: Exclusion | None = None
    barred: Exclusion | None = None
    """Why it is set apart, or would be if it had not been transferred or discarded."""
    placement: Placement | None = None

    @property
    def embryo(self) -> Embryo:
        return self.examination.embryo

    @property
    def species(self) -> Species:
        return self.embryo.species_or_human

    @cached_property
    def facts(self) -> Facts:
        return given_facts(self.embryo)

    @cached_property
    def timings(self) -> dict[str, float]:
        """As a model takes them."""
        return timing_inputs(self.embryo)

    def has_timings_for(self, slot: Slot) -> bool:
        """Whether its score in the slot rests on timings."""
        score = self.scores.get(slot)
        return score is not None and self.has_timings_of(score.model)

    def has_timings_of(self, model: Model) -> bool:
        """Whether it has any of the hours that the model learned from."""
        used = model.card.timings_used if model.head.uses_timings else []
        return any(name in self.timings for name in used if name not in CLEAVAGE_SIGNS)

    @property
    def latest(self) -> PictureAnalysis | None:
        """The picture of its latest moment, if that is usable."""
        analysis = next(reversed(self.shown.values()), None)
        return analysis if analysis and analysis.is_usable else None

    @cached_property
    def development(self) -> Development:
        return development(self.embryo, self.facts, self.latest, self.cohort_is_on_day_5)

    @property
    def is_overdue(self) -> bool:
        return self.species is Species.HUMAN and self.development.is_overdue

    @property
    def is_left_behind(self) -> bool:
        """Whether timings rank its cohort, and it is known to have missed an event."""
        return isinstance(self.unscored.get(self.ranked_by), LeftBehind)

    @property
    def is_put_back(self) -> bool:
        """Whether it follows the others. A model that scores it as a blastocyst orders it."""
        if self.is_left_behind:
            return True
        return self.is_overdue and not (self.score and self.ranked_by is Slot.BLASTOCYST)

    @property
    def picture_score(self) -> Score | None:
        """The active model's, of the picture that shows the embryo as far as it has come."""
        if self.latest is None or not self.development.is_pictured:
            return None
        return self.scores.get(Slot.of(self.latest.picture.moment))

    @property
    def stand_in(self) -> Score | None:
        """The score of that picture which the estimate takes."""
        return self.latest_morphology if self.development.is_pictured else None

    @property
    def score(self) -> Score | None:
        """The one that its cohort is ranked by."""
        return self.scores.get(self.ranked_by)

    @property
    def rank(self) -> int | None:
        return self.placement.rank if self.placement else None

    @property
    def too_close_to(self) -> list[Key]:
        return self.placement.too_close_to if self.placement else []

    @property
    def is_clearly_first(self) -> bool:
        return self.rank == 1 and not self.too_close_to

    @property
    def has_gone(self) -> bool:
        return self.exclusion in (Exclusion.TRANSFERRED, Exclusion.DISCARDED)

    @property
    def main(self) -> PictureAnalysis | None:
        """The picture that was ranked, else the latest."""
        moment = self.ranked_by.moment
        if moment and moment in self.shown:
            return self.shown[moment]
        return next(reversed(self.shown.values()), None)

    @property
    def day(self) -> Value | None:
        """The embryo's day or, if nobody has given one, that of its main picture."""
        return self.embryo.facts.get("day") or (self.main.picture.day if self.main else None)

    @property
    def has_abnormal_genetics(self) -> bool:
        """Whatever tier the lab gives it."""
        return genetics(self.embryo.facts) in (Genetics.ANEUPLOID, Genetics.AFFECTED)

    @property
    def status(self) -> Status:
        if self.refusal and not self.placement:
            return Status.REFUSED
        return Status.FLAGGED if self.flags or self.exclusion or self.refusal else Status.OK
