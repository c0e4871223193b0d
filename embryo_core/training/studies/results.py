"""What each study finds, as it is stored and printed. Pages read this without loading torch."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Literal

from embryo_core.models.figures import Figure, Frozen, Rounded, left_out_if_empty
from embryo_core.models.targets import Sides
from embryo_core.records.words import Moment


class StudyKind(StrEnum):
    SIZES = "sizes"
    GRID = "grid"
    SCREENING = "screening"
    RECIPES = "recipes"
    WINDOWS = "windows"


class Study(Frozen):
    """What every result says of its data."""

    n: int
    """The number of embryos."""
    target: str
    positive: str = left_out_if_empty("")
    negative: str = left_out_if_empty("")

    @property
    def sides(self) -> Sides:
        return Sides.of(self.target, self.positive, self.negative)


class SizeRow(Frozen):
    """One variant of the settings at one training size. Figures are means over the folds."""

    training_embryos: int
    augmented: bool
    l2: Figure
    """None if the inner validation chose it."""
    roc_auc: Figure
    standard_error: Figure
    accuracy: Figure


class SizesResult(Study):
    """Learning curves by training size, with and without augmentation."""

    rows: list[SizeRow]


class GridResult(Study):
    """Training size against L2."""

    recipe: str
    rows: list[SizeRow]


class FactorRow(Frozen):
    """One factor's own link with the outcome."""

    factor: str
    n: int
    odds_ratio_per_sd: Figure
    p: Figure
    roc_auc: Figure
    variance_inflation: Figure


class ScreeningResult(Study):
    """The clinical factors, one by one."""

    rows: list[FactorRow]
    correlation: list[list[Rounded]]
    """[rows, rows]."""


class RecipeRuns(Frozen):
    """One recipe's figures in each round of folds."""

    f1_negative: list[Figure]
    accuracy: list[Figure]
    g_mean: list[Figure]
    balanced_accuracy: list[Figure]
    roc_auc: list[Figure]
    seconds: list[Figure]


class RecipeSummary(Frozen):
    """Means and standard deviations over the rounds. The background has no rank and no time."""

    recipe: str
    average_rank: Figure
    f1_negative: Figure
    accuracy: Figure
    g_mean: Figure
    balanced_accuracy: Figure
    roc_auc: Figure
    seconds: Figure
    f1_negative_sd: Figure
    accuracy_sd: Figure
    g_mean_sd: Figure
    balanced_accuracy_sd: Figure
    roc_auc_sd: Figure


class RecipePair(Frozen):
    """Whether two recipes differ in average rank."""

    first: str
    second: str
    p: Figure


class RecipesResult(Study):
    """Recipes on the same embryos and the same repeated folds."""

    folds: int
    rounds: int
    borrowed: bool = left_out_if_empty(False)
    """Whether those that can started from what is known. If not, each is as its paper has it."""
    summary: list[RecipeSummary]
    friedman_p: Rounded
    """On balanced accuracy."""
    pairs: list[RecipePair]
    runs: dict[str, RecipeRuns]
    curves: dict[str, Mapping[str, Sequence[Figure]]]
    """Each recipe's mean learning curve. Empty for one that has no epochs."""


class WindowRow(Frozen):
    """How well the frames at one offset predict the outcome."""

    event: str
    offset: int
    """In hours after the event."""
    n: int
    roc_auc: Figure
    standard_error: Figure


class Peak(Frozen):
    """The best offset from a moment's event. Its figures are of the one that each fold chose."""

    moment: Moment
    event: str
    offset: int
    n: int
    roc_auc: Figure
    standard_error: Figure
    gain_on_6_h_earlier: Figure
    p: Figure
    chosen_by_folds: list[int] = left_out_if_empty([])


class CavitatingRow(Frozen):
    """Of the embryos of one outcome that were still recorded, the share that had reached tSB."""

    hours_after_t9: int
    outcome: Literal["positive", "negative"]
    n: int
    cavitating: Rounded


class WindowsResult(Study):
    """Which hours of development predict the outcome."""

    rows: list[WindowRow]
    peaks: list[Peak]
    cavitating: list[CavitatingRow]


StudyResult = SizesResult | GridResult | ScreeningResult | RecipesResult | WindowsResult

RESULT_TYPES: dict[StudyKind, type[StudyResult]] = {
    StudyKind.SIZES: SizesResult,
    StudyKind.GRID: GridResult,
    StudyKind.SCREENING: ScreeningResult,
    StudyKind.RECIPES: RecipesResult,
    StudyKind.WINDOWS: WindowsResult,
}
