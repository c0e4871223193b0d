"""The recipes on offer and what a user chooses for one. Pages read this without loading torch."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from embryo_core.common.errors import UserError
from embryo_core.models.card import NAME
from embryo_core.records.words import Moment, Species

ALL_BACKBONES = ("dinov2_wide", "resnet50")
TRAINING_BACKBONES = ("dinov2", "mobilenetv2")
TRANSFER_UNITS = (100, 320, 640, 960)
PICTURE_BRANCHES = ("auto", "backbone", "cnn")


@dataclass(frozen=True)
class Recipe:
    """Its `fit` is in the module of the same name under `recipes`, unless `module` says
    otherwise."""

    summary: str
    learns: Literal["outcome", "stage", "grades"] = "outcome"
    encoders: tuple[str, ...] = ("backbone",)
    """ "backbone" stands for the one that the user picks."""
    every_moment: bool = False
    uses_factors: bool = False
    repeats_are_heads: bool = True
    """If not, each repeat draws the folds anew."""
    refit: bool = False
    """Keep one fit on all the data, where the folds' own would be too large to keep."""
    module: str = ""


def _network(summary: str, encoder: str) -> Recipe:
    return Recipe(summary, encoders=(encoder,), repeats_are_heads=False, refit=True, module="turki")


RECIPES = {
    "viability": Recipe(
        "An ensemble on a frozen network for each moment (Mapstone et al.)", every_moment=True
    ),
    "best": Recipe(
        "Two larger networks together: the most accurate, in a few minutes",
        encoders=ALL_BACKBONES,
        repeats_are_heads=False,
    ),
    "fusion": Recipe(
        "The picture and ten clinical factors in one model (Miyagi et al.)", uses_factors=True
    ),
    "combination": Recipe(
        "Picture score and factors, by age band (Miyagi's comparator)", uses_factors=True
    ),
    "clinical": Recipe("Clinical factors only", encoders=(), uses_factors=True),
    "stages": Recipe("Tells the stages of development apart", learns="stage"),
    "gardner": Recipe("Suggests expansion, ICM and TE grades, or the IETS grade", learns="grades"),
    "dl": _network("A small network trained from scratch (Turki & Wei)", "colour20"),
    "b1dl": _network("The small network, boosted (Turki & Wei)", "colour20"),
    "b2dl": _network("The small network, boosted by majority vote (Turki & Wei)", "colour20"),
    "lenet": _network("LeNet, a baseline", "colour32"),
    "alexnet": _network("AlexNet, a slow baseline", "colour224"),
}


@dataclass(frozen=True)
class Settings:
    recipe: str = "viability"
    name: str = "model"
    target: str = "live_birth"
    positive: str = ""
    negative: str = ""
    moments: list[Moment] = field(default_factory=list)
    """Empty means all that have enough pictures, or for most recipes the latest of them."""
    species: Species | None = None
    backbone: str = "dinov2"
    folds: int = 5
    repeats: int | None = None
    seed: int = 0
    hold_out: bool = False
    augment: bool = True
    transfer_units: int = 0
    boy_girl_twins_only: bool = False
    picture_branch: str = "auto"
    refit_curves: bool = False
    l2: float | None = None
    """None lets the inner validation choose."""
    all_backbones: bool = False
    """For gardner: use the two networks of `best`."""
    offsets: dict[str, tuple[str, float]] = field(default_factory=dict)
    """For time-lapses: a moment's reference event and hours, in place of the paper's."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Settings":
        own = {name: value for name, value in stored.items() if name in cls.__dataclass_fields__}
        own["moments"] = [Moment(moment) for moment in own.get("moments", [])]
        return cls(**own)

    def __post_init__(self) -> None:
        allowed = {
            "recipe": tuple(RECIPES),
            "backbone": TRAINING_BACKBONES,
            "transfer_units": (0, *TRANSFER_UNITS),
            "picture_branch": PICTURE_BRANCHES,
        }
        for name, choices in allowed.items():
            if getattr(self, name) not in choices:
                listed = ", ".join(map(str, choices))
                raise UserError(
                    f'The {name.replace("_", " ")} is one of {listed}, not "{getattr(self, name)}".'
                )
        if not re.fullmatch(NAME, self.name):
            raise UserError(
                "A model's name is up to 64 letters, digits, dots, dashes or underscores."
            )
        if not (
            2 <= self.folds <= 20 and 1 <= (1 if self.repeats is None else self.repeats) <= 200
        ):
            raise UserError("Use 2 to 20 folds and 1 to 200 repeats.")
        if not 0 <= self.seed < 2**32 or (self.l2 is not None and not self.l2 > 0):
            raise UserError("The seed is a whole number from 0 up, and L2 is above 0.")

    @property
    def plan(self) -> Recipe:
        return RECIPES[self.recipe]

    @property
    def needs_time_lapses(self) -> bool:
        return bool(self.offsets) or self.plan.learns == "stage"

    @property
    def heads(self) -> int:
        return (self.repeats or 50) if self.plan.repeats_are_heads else 12

    @property
    def rounds(self) -> int:
        return 1 if self.plan.repeats_are_heads else self.repeats or 1

    @property
    def encoders(self) -> list[str]:
        names = [self.backbone if name == "backbone" else name for name in self.plan.encoders]
        if self.all_backbones and self.recipe == "gardner":
            return list(ALL_BACKBONES)
        return names + ["grey50"] * (self.recipe == "fusion" and self.picture_branch != "backbone")
