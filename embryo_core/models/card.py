"""card.json: all that a bundle says of itself. It holds no ids."""

import json
from enum import StrEnum
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UserError
from embryo_core.models.figures import (
    Figures,
    Frozen,
    Rounded,
    ScoreFigures,
    left_out_if_empty,
)
from embryo_core.models.inputs import (
    FACTORS,
    MORE_FACTORS,
    NAMED_INPUTS,
    PREDICTORS,
    TIMED,
    Definitions,
    Input,
    ModelInput,
    definitions_now,
    first_definitions,
)
from embryo_core.records.events import TIMINGS
from embryo_core.records.factors import FACTOR_NAMES
from embryo_core.records.more_factors import FactorColumn
from embryo_core.records.time_lapse import PAPER_OFFSETS, Offset
from embryo_core.records.timings import TIMING_INPUTS
from embryo_core.records.words import Comparator, Moment, Slot, Species

FORMAT_VERSION = 1
NAME = r"^[A-Za-z0-9]([A-Za-z0-9._-]{0,62}[A-Za-z0-9])?$"
LIVE_BIRTH = "live_birth"
MORPHOLOGY_TARGETS = ("quality", "iets", "grade")


class Head(Frozen):
    """One ONNX file, `<slot>.onnx`.

    Each input is float32 [embryos, features], NaN where missing, and is named `factors`,
    `more_factors`, `timings`, `predictors` or `<moment>.<encoder>`. The output is [embryos,
    members] of scores from 0 to 1 or,
    if the head has classes, [embryos, classes] of probabilities.
    """

    slot: Slot
    inputs: list[str]
    sha256: str
    classes: list[str] = []
    calibrated: bool = False
    figures: Annotated[Figures | None, BeforeValidator(lambda stored: stored or None)] = (
        left_out_if_empty(None)
    )
    """Out of fold. None for a head that was converted, not trained."""
    percentiles: list[Rounded] = []
    """Of the training population's out-of-fold scores, 0 to 100."""
    curve: dict[str, list[Rounded]] = {}
    """Mean training and validation loss by epoch."""
    stages: list[Moment] = left_out_if_empty([])
    """Those that its pictures showed. Empty where that was not recorded."""

    @property
    def may_be_chance(self) -> bool:
        return isinstance(self.figures, ScoreFigures) and self.figures.may_be_chance

    @property
    def uses_factors(self) -> bool:
        return FACTORS in self.inputs

    @property
    def uses_timings(self) -> bool:
        return TIMED in self.inputs

    @property
    def is_estimate(self) -> bool:
        """Whether it rests on published evidence, recalibrated or not."""
        return PREDICTORS in self.inputs

    @property
    def was_fitted(self) -> bool:
        """Whether its figures are out of fold. The published estimate has learned from nobody."""
        return self.calibrated or not self.is_estimate

    @property
    def file_name(self) -> str:
        return f"{self.slot}.onnx"

    def percentile_of(self, scores: Array) -> Array:
        """Where the scores lie in its training population, from 0 to 1."""
        steps = self.percentiles or [0, 1]
        return np.asarray(np.interp(scores, steps, np.linspace(0, 1, len(steps))))


class Reached(StrEnum):
    """How far an embryo had come, as coarsely as a sheet of timings can tell."""

    EARLIER_STAGE = "earlier_stage"
    BLASTOCYST = "blastocyst"


class Scope(Frozen):
    """The cases that a model has seen enough of. Empty where its data did not say."""

    days: list[int] = []
    ages: tuple[float, float] | None = None
    egg_sources: list[str] = []
    timings: dict[str, tuple[float, float]] = left_out_if_empty({})
    """The range of each that it learned from. The others do not move its score."""
    factors: dict[str, tuple[Rounded, Rounded]] = left_out_if_empty({})
    """The range of each further factor that is a number."""
    timed_until: str = left_out_if_empty("")
    """The latest event that nearly all of its embryos had reached."""
    stages: list[Reached] = left_out_if_empty([])
    """For a model of timings: how far its embryos were known to have come."""


class RecordedSettings(Frozen):
    """How a bundle was trained. The fields are those that scoring needs; all others are kept."""

    model_config = ConfigDict(extra="allow")

    offsets: dict[Moment, Offset] = {}
    """Where it took its frames from time-lapses, if not at the paper's offsets."""
    factors_used: list[str] | None = Field(default=None, exclude_if=lambda value: value is None)
    """Those that varied in its data. The others do not move its score."""


class Card(Frozen):
    """A bundle's description: what it learned, from what, how well, and what it must be fed."""

    format_version: int = FORMAT_VERSION
    name: Annotated[str, Field(pattern=NAME)]
    created: str
    recipe: str
    species: Species
    moment: Moment | None
    main: Slot
    """The slot that the headline figures are of."""
    target: str
    predicts: str
    score_name: str
    """What a page calls this model's number."""
    population: str
    data: str
    left_out: dict[str, int] = left_out_if_empty({})
    """How many of its dataset's embryos it was not judged on, for each reason."""
    also_learned_from: dict[str, int] = left_out_if_empty({})
    """How many of those taught it all the same, in each way. It was not judged on them."""
    started_from: list[str] = left_out_if_empty([])
    """The model, or the published estimate, that it was held near."""
    licence: str
    caveats: list[str] = []
    sources: dict[str, str] = left_out_if_empty({})
    """For a model that rests on publications: each effect with its size and its source."""
    simulated: bool = False
    preprocessing: str
    backbones: dict[str, str]
    """Each backbone's hash."""
    definitions: Definitions = left_out_if_empty({})
    """What the names of its preprocessing and encoders stood for when it was made."""
    timing_columns: list[str] = left_out_if_empty([])
    """Of the input `timings`: hours from insemination, hours between events, or 1 and 0."""
    more_factors: list[FactorColumn] = left_out_if_empty([])
    """Of the input `more_factors`: each a name, and the word that 1 stands for, if any."""
    settings: RecordedSettings = Field(default_factory=RecordedSettings)
    seed: int
    heads: Annotated[list[Head], Field(min_length=1)]
    comparisons: dict[Comparator, ScoreFigures] = {}
    hqb_threshold: float | None = None
    """The score from which a blastocyst counts as of high quality."""
    hqb_source: str = ""
    reordering_moments: list[Moment] = []
    """The early scores that order high-quality blastocysts. Empty unless they helped."""
    family: str = ""
    """Shared by bundles that were made to be used together."""
    scope: Scope = Field(default_factory=Scope)

    def head(self, slot: Slot | None = None) -> Head:
        """The head in a slot, by default the main one."""
        return next(head for head in self.heads if head.slot == (slot or self.main))

    def inputs_of(self, head: Head) -> list[Input]:
        return [
            NAMED_INPUTS.get(name) or ModelInput.named(name, self.preprocessing)
            for name in head.inputs
        ]

    def goes_with(self, other: "Card") -> bool:
        """Whether the two are one bundle, or of one family."""
        return (self.family or self.name) == (other.family or other.name)

    @property
    def slots(self) -> list[Slot]:
        return [head.slot for head in self.heads]

    @property
    def offsets(self) -> dict[Moment, Offset]:
        """Where in a time-lapse it looks for each moment."""
        return PAPER_OFFSETS | self.settings.offsets

    @property
    def factors_used(self) -> list[str]:
        used = self.settings.factors_used
        added = dict.fromkeys(column.name for column in self.more_factors)
        return [*(FACTOR_NAMES if used is None else used), *added]

    @property
    def timings_used(self) -> list[str]:
        return list(self.scope.timings)

    @property
    def predicts_birth(self) -> bool:
        return self.target == LIVE_BIRTH

    def check_usable(self) -> None:
        """Refuse a model that expects other inputs than this release would give it."""
        if unknown := [name for name in self.timing_columns if name not in TIMING_INPUTS]:
            raise UserError(f'The model {self.name} takes "{unknown[0]}", which is no timing here.')
        needs = f"The model {self.name} needs a backbone or preprocessing that is not here"
        try:
            inputs = [fed for head in self.heads for fed in self.inputs_of(head)]
            encoders = {fed.encoder for fed in inputs if isinstance(fed, ModelInput)}
            encoders |= self.backbones.keys()
            provided = definitions_now(self.preprocessing, encoders, timed=TIMED in inputs)
            recorded = {name: self._recorded_definition(name) for name in provided}
        except (KeyError, ValueError) as error:
            raise UserError(f"{needs}.") from error
        for name, definition in recorded.items():
            for field, expected in definition.items():
                found = provided[name].get(field)
                if found != expected:
                    raise UserError(f"{needs}: {name} with {field} {expected}, not {found}.")

    def _recorded_definition(self, name: str) -> dict[str, object]:
        definition: dict[str, object] = dict((self.definitions or first_definitions())[name])
        if name in self.backbones:
            definition["sha256"] = self.backbones[name]
        return definition


def is_morphology(target: str) -> bool:
    """Whether a target column rates an embryo's appearance, and not what became of it."""
    return any(word in target.lower() for word in MORPHOLOGY_TARGETS)


def read_card(text: bytes) -> Card:
    """The card in a card.json, which may have come from anywhere."""
    try:
        fields = json.loads(text)
        if fields["format_version"] > FORMAT_VERSION:
            raise UserError("This model comes from a newer Embryo Core. Upgrade to use it.")
        card = Card.model_validate(fields)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise UserError("The model's card.json is damaged or is not a card.") from error
    if card.main not in card.slots:
        raise UserError("The model's card.json names a main head that it does not have.")
    names_timings = card.timings_used and set(card.timings_used) <= set(card.timing_columns)
    if any(head.uses_timings for head in card.heads) and not names_timings:
        raise UserError("The model's card.json does not name the timings that it takes.")
    if any(MORE_FACTORS in head.inputs for head in card.heads) and not card.more_factors:
        raise UserError("The model's card.json does not name the factors that it takes.")
    if card.scope.timed_until not in ("", *TIMINGS):
        raise UserError("The model's card.json names an event that is not known here.")
    return card
