"""How well a head did on cases that it had not seen. Cards and evaluations store these."""

import math
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

SIGNIFICANT_DIGITS = 5


def rounded(value: float) -> float:
    """To the digits that are stored.

    >>> rounded(2 / 3)
    0.66667
    """
    return float(f"{value:.{SIGNIFICANT_DIGITS}g}")


def _rounded_or_none(value: float | None) -> float | None:
    return None if value is None or math.isnan(value) else rounded(value)


Rounded = Annotated[float, AfterValidator(rounded)]
Figure = Annotated[float | None, AfterValidator(_rounded_or_none)]
"""None where it is undefined, as a share of nothing is. JSON has no NaN."""


def left_out_if_empty(default: Any) -> Any:
    """A field that is not written to JSON while it holds nothing."""
    return Field(default, exclude_if=lambda value: not value)


class Frozen(BaseModel):
    """A stored value. Its validator is built on first use, to keep commands quick to start."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class ConfusionFigures(Frozen):
    """What follows from the two-by-two table at one cut-off."""

    accuracy: Figure
    balanced_accuracy: Figure
    sensitivity: Figure
    specificity: Figure
    ppv: Figure
    npv: Figure
    youden_j: Figure
    g_mean: Figure
    f1: Figure
    f1_negative: Figure


class ScoreFigures(ConfusionFigures):
    """Of a score for a yes-or-no outcome."""

    roc_auc: Rounded
    n: int
    positives: int
    patients: int
    roc_auc_ci: tuple[Rounded, Rounded]
    average_precision: Rounded
    brier: Rounded
    brier_of_base_rate: Rounded
    mean_score: Rounded
    observed_rate: Rounded
    roc_auc_by_fold: list[Figure] = left_out_if_empty([])
    roc_auc_by_head: list[Rounded] = left_out_if_empty([])
    cut_off: Rounded

    @property
    def may_be_chance(self) -> bool:
        """Whether the AUC's interval reaches down to a coin's."""
        return self.roc_auc_ci[0] <= 0.5

    @property
    def is_backwards(self) -> bool:
        """Whether all of that interval lies below a coin's."""
        return self.roc_auc_ci[1] < 0.5


class ClassFigures(Frozen):
    """Of a head that tells stages or grades apart."""

    n: int
    accuracy: Rounded
    balanced_accuracy: Rounded
    kappa: Figure
    weighted_kappa: Figure = Field(default=None, exclude_if=lambda value: value is None)
    """Quadratic. Only for classes that have an order."""
    confusion: list[list[int]]
    """[true class, called class]."""


Figures = ScoreFigures | ClassFigures
