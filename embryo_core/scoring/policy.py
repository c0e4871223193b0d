"""What a lab may decide about ranking."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from embryo_core.common.arrays import Array
from embryo_core.models.card import Card
from embryo_core.records.embryo import Embryo
from embryo_core.records.genetics import genetics
from embryo_core.records.words import Genetics

HALF_THE_LAST_DECIMAL = 5e-6
SET_APART = 0
TIERS = {
    Genetics.EUPLOID: 1,
    Genetics.UNTESTED: 2,
    Genetics.PENDING: 2,
    Genetics.NO_RESULT: 2,
    Genetics.SEGMENTAL_MOSAIC: 3,
    Genetics.LOW_MOSAIC: 3,
    Genetics.MOSAIC: 3,
    # Half as many are born as of low mosaics (Viotti et al. 2021).
    Genetics.HIGH_MOSAIC: 4,
    Genetics.ANEUPLOID: SET_APART,
    Genetics.AFFECTED: SET_APART,
}


@dataclass(frozen=True)
class Policy:
    """The lab's genetic tiers and thresholds."""

    tiers: Mapping[Genetics, int] = field(default_factory=TIERS.copy)
    """Tier 1 ranks first, whatever the scores."""
    thresholds: Mapping[str, float] = field(default_factory=dict)
    """By model name: the lab's own threshold for high-quality blastocysts (HQB)."""

    def tier_of(self, embryo: Embryo) -> int:
        return self.tiers[genetics(embryo.facts)]

    def threshold_of(self, card: Card) -> float | None:
        """The HQB threshold in force for a model."""
        return self.thresholds.get(card.name, card.hqb_threshold)


def reach_threshold(scores: Array, threshold: float) -> Array:
    """A threshold is one embryo's own score, rounded, and that embryo must not fall short of it."""
    return scores >= threshold - HALF_THE_LAST_DECIMAL
