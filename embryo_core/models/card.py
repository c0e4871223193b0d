"""card.json: all that a bundle says of itself. It holds no ids."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from embryo_core.records.words import Moment, Species

FORMAT_VERSION = 1
NAME = r"^[A-Za-z0-9]([A-Za-z0-9._-]{0,62}[A-Za-z0-9])?$"
FACTORS = "factors"


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Head(Frozen):
    """One ONNX file, `<slot>.onnx`.

    Each input is float32 [embryos, features], NaN where missing, and is named `factors` or
    `<moment>.<encoder>`. The output is [embryos, members] of scores from 0 to 1 or, if the
    head has classes, [embryos, classes] of probabilities.
    """

    slot: Annotated[str, Field(pattern=r"^[a-z_]{1,20}$")]
    inputs: list[str]
    sha256: str
    classes: list[str] = []
    calibrated: bool = False
    figures: dict[str, Any] = {}
    """Out of fold."""
    percentiles: list[float] = []
    """Of the training population's out-of-fold scores, 0 to 100."""
    curve: dict[str, list[float]] = {}
    """Mean training and validation loss by epoch."""

    @property
    def may_be_chance(self) -> bool:
        interval = self.figures.get("roc_auc_ci")
        return bool(interval and interval[0] <= 0.5)


class Scope(Frozen):
    """The cases that a model has seen enough of. Empty where its data did not say."""

    days: list[int] = []
    ages: tuple[float, float] | None = None
    egg_sources: list[str] = []


class Card(Frozen):
    format_version: int = FORMAT_VERSION
    name: Annotated[str, Field(pattern=NAME)]
    created: str
    recipe: str
    species: Species
    moment: Moment | None
    main: str
    """The slot that the headline figures are of."""
    target: str
    predicts: str
    score_name: str
    """What a page calls this model's number."""
    population: str
    data: str
    licence: str
    caveats: list[str] = []
    simulated: bool = False
    preprocessing: str
    backbones: dict[str, str]
    """Each backbone's hash."""
    settings: dict[str, Any] = {}
    seed: int
    heads: Annotated[list[Head], Field(min_length=1)]
    comparisons: dict[str, dict[str, Any]] = {}
    """Figures of rivals fitted on the same folds, such as the background alone."""
    hqb_threshold: float | None = None
    hqb_source: str = ""
    reordering_moments: list[Moment] = []
    """The early scores that order high-quality blastocysts. Empty unless they helped."""
    family: str = ""
    """Shared by bundles that were made to be used together."""
    scope: Scope = Scope()

    def head(self, slot: str | None = None) -> Head:
        return next(head for head in self.heads if head.slot == (slot or self.main))

    def goes_with(self, other: "Card") -> bool:
        return (self.family or self.name) == (other.family or other.name)

    @property
    def slots(self) -> list[str]:
        return [head.slot for head in self.heads]
