"""What scoring says about one embryo."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.models.bundle import Model
from embryo_core.records.embryo import Embryo
from embryo_core.records.words import Moment, Species, Status
from embryo_core.scoring.analysis import PictureAnalysis

# Spreads and ranges of ranks cover this much of an ensemble's members.
COVERAGE = (0.05, 0.95)


@dataclass(eq=False)
class Score:
    """One head's output: a score from each member, or a probability for each class."""

    model: Model
    outputs: Array

    @cached_property
    def value(self) -> float:
        return float(self.outputs.mean(dtype=np.float64))

    @cached_property
    def spread(self) -> tuple[float, float]:
        ordered = np.sort(self.outputs)
        low, high = (float(ordered[round(share * (len(ordered) - 1))]) for share in COVERAGE)
        return min(low, self.value), max(high, self.value)

    @property
    def likeliest(self) -> tuple[str, float]:
        return self.model.head.classes[int(self.outputs.argmax())], float(self.outputs.max())


@dataclass(eq=False)
class Result:
    embryo: Embryo
    looks: list[PictureAnalysis] = field(default_factory=list)
    shown: dict[Moment, PictureAnalysis] = field(default_factory=dict)
    """The picture that stands for each moment."""
    scores: dict[str, Score] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)

    ranked_by: str = ""
    refusal: str = ""
    set_apart: str = ""
    """Why the embryo is out of the choice, whatever its score."""
    rank: int | None = None
    rank_range: tuple[int, int] | None = None
    too_close_to: list[str] = field(default_factory=list)
    high_quality: bool = False
    why: str = ""

    @property
    def species(self) -> Species:
        return self.embryo.species or Species.HUMAN

    @property
    def score(self) -> Score | None:
        return self.scores.get(self.ranked_by)

    @property
    def main(self) -> PictureAnalysis | None:
        """The picture that was ranked, else the latest."""
        looks = {str(moment): self.shown[moment] for moment in Moment if moment in self.shown}
        return looks.get(self.ranked_by) or next(reversed(looks.values()), None)

    @property
    def status(self) -> Status:
        if self.refusal:
            return Status.REFUSED
        return Status.FLAGGED if self.flags or self.set_apart else Status.OK

    @property
    def reason(self) -> str:
        return " ".join(filter(None, [self.refusal, self.set_apart, *self.flags]))
