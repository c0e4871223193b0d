"""The recipes on offer. Pages read this without loading torch.

To add one, give it an entry here and write `fit(cases, run)` in a module of the same name.
"""

from dataclasses import dataclass
from enum import StrEnum

LARGE_BACKBONES = ("dinov2_wide", "resnet50")
RECALIBRATED = "recalibrated"


class Learns(StrEnum):
    """What a recipe predicts. For stages and grades, the value is the card's target."""

    OUTCOME = "outcome"
    STAGE = "stage"
    GRADES = "grades"


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """What must be known of a recipe before it is fitted."""

    summary: str
    learns: Learns = Learns.OUTCOME
    takes_backbone: bool = False
    """Whether it sees pictures through the backbone that the user picks."""
    encoders: tuple[str, ...] = ()
    """Those that it uses whatever the user picks."""
    uses_factors: bool = False
    uses_timings: bool = False
    """Whatever the user picks."""
    takes_timings: bool = False
    """Whether the user may add them."""
    every_moment: bool = False
    """Whether it fits a head for each moment, and not for the latest alone."""
    repeats_are_heads: bool = True
    """If not, each repeat draws the folds anew."""
    refit: bool = False
    """Keep one fit on all the data, where the folds' own would be too large to keep."""
    augments: bool = False
    """Whether it can learn from turned and mirrored pictures."""
    takes_transfer_units: bool = False
    takes_picture_branch: bool = False
    takes_all_backbones: bool = False
    can_borrow: bool = False
    """Whether, unless it is to be as published, it starts from what is known."""
    recalibrates: bool = False
    """Whether it starts from the published estimate, and takes what that takes."""

    @property
    def uses_pictures(self) -> bool:
        return self.takes_backbone or bool(self.encoders)


def _network(summary: str, encoder: str) -> Recipe:
    return Recipe(summary=summary, encoders=(encoder,), repeats_are_heads=False, refit=True)


RECIPES = {
    "viability": Recipe(
        summary="An ensemble on a frozen network for each moment, after Mapstone et al.",
        can_borrow=True,
        takes_backbone=True,
        every_moment=True,
        augments=True,
        takes_transfer_units=True,
    ),
    "best": Recipe(
        summary="A ridge on larger frozen networks: the most accurate, in a few minutes",
        encoders=LARGE_BACKBONES,
        repeats_are_heads=False,
    ),
    "fusion": Recipe(
        summary="The picture and the clinical factors in one model, after Miyagi et al.",
        can_borrow=True,
        takes_backbone=True,
        uses_factors=True,
        augments=True,
        takes_picture_branch=True,
        takes_timings=True,
    ),
    "combination": Recipe(
        summary="Picture score and factors, by age band (Miyagi's comparator)",
        takes_backbone=True,
        uses_factors=True,
        augments=True,
    ),
    "clinical": Recipe(
        summary="Clinical factors, with no picture",
        can_borrow=True,
        uses_factors=True,
        takes_timings=True,
    ),
    "timings": Recipe(
        summary="Timings only, from a sheet or from time-lapses, with no picture",
        can_borrow=True,
        uses_timings=True,
    ),
    RECALIBRATED: Recipe(
        summary="The published estimate, recalibrated on about 100 outcomes or more",
        recalibrates=True,
        repeats_are_heads=False,
        refit=True,
    ),
    "stages": Recipe(
        summary="Tells the stages of development apart",
        learns=Learns.STAGE,
        takes_backbone=True,
        augments=True,
    ),
    "gardner": Recipe(
        summary="Suggests expansion, ICM and TE grades, or the IETS grade",
        learns=Learns.GRADES,
        takes_backbone=True,
        takes_all_backbones=True,
    ),
    "dl": _network("A small network trained from scratch (Turki & Wei)", "colour20"),
    "b1dl": _network("The small network, boosted (Turki & Wei)", "colour20"),
    "b2dl": _network("The small network, boosted by majority vote (Turki & Wei)", "colour20"),
    "lenet": _network("LeNet, a baseline", "colour32"),
    "alexnet": _network("AlexNet, a slow baseline", "colour224"),
}
