"""What a user chooses for a training run. Pages read this without loading torch."""

import math
import re
from enum import StrEnum
from typing import Any, Self

from pydantic import (
    ConfigDict,
    ModelWrapValidatorHandler,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from embryo_core.common.errors import UserError
from embryo_core.models.card import LIVE_BIRTH, NAME, Card
from embryo_core.models.encoders import DEFAULT_ENCODER
from embryo_core.models.figures import Frozen
from embryo_core.models.targets import Sides
from embryo_core.records.events import LAST_FRAME, TIMINGS
from embryo_core.records.time_lapse import PAPER_OFFSETS, Offset
from embryo_core.records.words import Moment, Species
from embryo_core.training.recipes.table import LARGE_BACKBONES, RECIPES, Learns, Recipe

FASTEST_BACKBONE = "mobilenetv2"
TRAINING_BACKBONES = (DEFAULT_ENCODER, "dinov2", FASTEST_BACKBONE)
NO_START = "none"
TRANSFER_UNITS = (100, 320, 640, 960)
SMALL_CNN_ENCODER = "grey50"
OFFSET_EVENTS = (*TIMINGS, LAST_FRAME)
FEWEST_FOLDS = 2
MOST_FOLDS = 20
MOST_REPEATS = 200
SEED_LIMIT = 2**32
DEFAULT_HEADS = 50
# In each fold of a recipe whose repeats are rounds of folds.
FIXED_HEADS = 12


class PictureBranch(StrEnum):
    """How fusion sees the picture."""

    AUTO = "auto"
    """As published, by whichever of the other two validates better. Otherwise by the backbone."""
    BACKBONE = "backbone"
    CNN = "cnn"
    """By a small network that is trained from scratch."""


_CHOICES: dict[str, tuple[object, ...]] = {
    "recipe": tuple(RECIPES),
    "backbone": TRAINING_BACKBONES,
    "transfer_units": (0, *TRANSFER_UNITS),
    "picture_branch": tuple(PictureBranch),
}


def check_model_name(name: str) -> None:
    """Refuse a name that a card would not take."""
    if not re.fullmatch(NAME, name):
        raise UserError("A model's name is up to 64 letters, digits, dots, dashes or underscores.")


class _UserChoices(Frozen):
    """Values that came from a user, so that a wrong or unknown one is a `UserError`."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="wrap")
    @classmethod
    def _explain_mistakes(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return validate(given)
        except ValidationError as error:
            mistake = error.errors()[0]
            name = mistake["loc"][0] if mistake["loc"] else cls.__name__
            if mistake["type"] == "extra_forbidden":
                known = ", ".join(cls.model_fields)
                message = f'There is no setting "{name}". The settings are: {known}.'
            else:
                message = (
                    f'The setting "{name}" cannot take {mistake["input"]!r}. {mistake["msg"]}.'
                )
            raise UserError(message) from None


class Target(_UserChoices):
    """What labels an embryo yes or no."""

    column: str = LIVE_BIRTH
    positive: str = ""
    """The column's values that count as yes, between commas. If empty, yes and good do."""
    negative: str = ""
    boy_girl_twins_only: bool = False
    """Count twins as two births only if they cannot be identical."""

    @property
    def sides(self) -> Sides:
        return Sides.of(self.column, self.positive, self.negative)

    @classmethod
    def of_card(cls, card: Card) -> Self:
        """What labelled the embryos that a model learned from."""
        return cls.model_validate(_recorded(card, cls) | {"column": card.target})


class Settings(_UserChoices):
    """A recipe and its options. Each has the name of the command's option.

    >>> Settings(recipe="fusion").changed(picture_branch="backbone").encoders
    ['dinov2_int8']
    """

    recipe: str = "viability"
    name: str = "model"
    target: str = LIVE_BIRTH
    positive: str = ""
    negative: str = ""
    moments: list[Moment] = []
    """Empty means all that have enough pictures, or for most recipes the latest of them."""
    species: Species | None = None
    """None means the commonest in the dataset."""
    backbone: str = DEFAULT_ENCODER
    folds: int = 5
    repeats: int | None = None
    """Heads in each fold or rounds of folds, as the recipe has it."""
    seed: int = 0
    hold_out: bool = False
    """Test on one fixed fold, and not on each in turn."""
    by_date: bool = False
    """Test on the patients with the latest transfers, as many as would fill a fold."""
    augment: bool = True
    transfer_units: int = 0
    """If not 0, early moments go through a stage classifier's hidden layer of this size."""
    boy_girl_twins_only: bool = False
    picture_branch: PictureBranch = PictureBranch.AUTO
    refit_curves: bool = False
    timings: bool = False
    """For fusion and clinical: learn from the timings too."""
    l2: float | None = None
    """None lets the inner validation choose."""
    all_backbones: bool = False
    """For gardner: use the two networks of `best`."""
    offsets: dict[Moment, Offset] = {}
    """Where to take frames from time-lapses, in place of the paper's offsets."""
    best_offsets: bool = False
    """For viability: choose those from the data."""
    as_published: bool = False
    """Follow the paper, and learn from nothing but the known outcomes."""
    start_from: str = ""
    """A model's name, or NO_START. If empty, the starter and the published estimate."""
    factors: list[str] = []
    """Columns, timings or `pgt`, beside the ten factors."""

    @classmethod
    def of_card(cls, card: Card) -> Self:
        """Those that a model was trained with, for a study to go on from."""
        # The offsets that were chosen are on the card, and a study draws its own folds.
        own_folds = {"best_offsets": False, "by_date": False}
        # The first release knew only the papers' methods.
        return cls.model_validate({"as_published": True} | _recorded(card, cls) | own_folds)

    def changed(self, **fields: Any) -> Self:
        """A copy with other values, which are checked."""
        return self.model_validate(dict(self) | fields)

    @property
    def plan(self) -> Recipe:
        """The recipe's entry in the table."""
        return RECIPES[self.recipe]

    @property
    def uses_timings(self) -> bool:
        return self.plan.uses_timings or (self.plan.takes_timings and self.timings)

    @property
    def borrows(self) -> bool:
        """Whether it starts from what is known, and learns from counts, heartbeats and grades."""
        is_papers_network = (self.plan.takes_transfer_units and self.transfer_units > 0) or (
            self.plan.takes_picture_branch and self.picture_branch is PictureBranch.CNN
        )
        return self.plan.can_borrow and not (self.as_published or is_papers_network)

    @property
    def has_one_test_fold(self) -> bool:
        return self.hold_out or self.by_date

    @property
    def branches(self) -> list[PictureBranch]:
        """Those that fusion tries. Only the frozen network has a model to start from."""
        if self.picture_branch is not PictureBranch.AUTO:
            return [self.picture_branch]
        return (
            [PictureBranch.BACKBONE]
            if self.borrows
            else [PictureBranch.BACKBONE, PictureBranch.CNN]
        )

    @property
    def needs_events(self) -> bool:
        """Whether frames or timings are taken from the dataset's time-lapses."""
        takes_any = self.plan.uses_pictures or self.plan.recalibrates or self.uses_timings
        return takes_any or bool(self.factors)

    @property
    def outcome(self) -> Target:
        return Target(
            column=self.target,
            positive=self.positive,
            negative=self.negative,
            boy_girl_twins_only=self.boy_girl_twins_only,
        )

    @property
    def moment_offsets(self) -> dict[Moment, Offset]:
        """Where in a time-lapse each moment is cut. The model's card will give the same."""
        return PAPER_OFFSETS | self.offsets

    @property
    def heads(self) -> int:
        """How many members each fold's ensemble has."""
        if self.plan.repeats_are_heads:
            return self.repeats or DEFAULT_HEADS
        return FIXED_HEADS

    @property
    def rounds(self) -> int:
        """How often the folds are drawn."""
        if self.plan.repeats_are_heads:
            return 1
        return self.repeats or 1

    @property
    def encoders(self) -> list[str]:
        """All that the recipe's heads may be fed by."""
        if self.plan.takes_all_backbones and self.all_backbones:
            return list(LARGE_BACKBONES)
        names = list(self.plan.encoders)
        if self.plan.takes_backbone:
            names.append(self.backbone)
        if self.plan.takes_picture_branch and PictureBranch.CNN in self.branches:
            names.append(SMALL_CNN_ENCODER)
        return names

    @field_validator(*_CHOICES, mode="before")
    @classmethod
    def _check_choice(cls, value: object, field: ValidationInfo) -> object:
        name = str(field.field_name)
        if value not in _CHOICES[name]:
            listed = ", ".join(map(str, _CHOICES[name]))
            raise UserError(f'The {name.replace("_", " ")} is one of {listed}, not "{value}".')
        return value

    @field_validator("offsets")
    @classmethod
    def _check_offsets(cls, offsets: dict[Moment, Offset]) -> dict[Moment, Offset]:
        for event, hours in offsets.values():
            if event not in OFFSET_EVENTS or not math.isfinite(hours):
                raise UserError(
                    f"An offset is a number of hours after one of {', '.join(OFFSET_EVENTS)},"
                    f' not {hours:g} after "{event}".'
                )
        return offsets

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        check_model_name(self.name)
        repeats_fit = self.repeats is None or 1 <= self.repeats <= MOST_REPEATS
        if not (FEWEST_FOLDS <= self.folds <= MOST_FOLDS and repeats_fit):
            raise UserError(
                f"Use {FEWEST_FOLDS} to {MOST_FOLDS} folds and 1 to {MOST_REPEATS} repeats."
            )
        if self.plan.recalibrates and (self.target != LIVE_BIRTH or self.species is Species.BOVINE):
            raise UserError("The published estimate is of human live births, and of nothing else.")
        if self.best_offsets and not self.plan.every_moment:
            raise UserError(f"{self.recipe} cannot choose its offsets. Use viability.")
        if self.by_date and (self.plan.learns is not Learns.OUTCOME or self.rounds > 1):
            raise UserError("A split by date takes a yes-or-no target, and is made only once.")
        l2_fits = self.l2 is None or 0 < self.l2 < math.inf
        if not (0 <= self.seed < SEED_LIMIT and l2_fits):
            raise UserError("The seed is a whole number from 0 up, and L2 is above 0.")
        return self


def _recorded(card: Card, model: type[Frozen]) -> dict[str, Any]:
    """Those of a card's settings that the model has a field for."""
    return {name: value for name, value in card.settings if name in model.model_fields}
