"""The results of studies, as tables for people."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any

from embryo_core.models.figures import Figure, Frozen
from embryo_core.records.columns import label
from embryo_core.records.factors import LETTERED_FACTORS
from embryo_core.records.time_lapse import PAPER_OFFSETS
from embryo_core.reports.figures.style import Rows
from embryo_core.training.studies.results import (
    FactorRow,
    RecipeRuns,
    RecipesResult,
    RecipeSummary,
    ScreeningResult,
    WindowsResult,
)

SIGNIFICANCE = 0.05


class Metric(StrEnum):
    """What recipes are compared by. Each value is a field of `RecipeRuns`."""

    BALANCED_ACCURACY = "balanced_accuracy"
    ACCURACY = "accuracy"
    F1_NEGATIVE = "f1_negative"
    G_MEAN = "g_mean"
    ROC_AUC = "roc_auc"
    SECONDS = "seconds"

    @property
    def label(self) -> str:
        return _METRIC_LABELS[self]

    def by_round(self, runs: RecipeRuns) -> list[Figure]:
        return getattr(runs, self)


_METRIC_LABELS = {
    Metric.BALANCED_ACCURACY: "Balanced accuracy",
    Metric.ACCURACY: "Accuracy",
    Metric.F1_NEGATIVE: "F1 of the negative class",
    Metric.G_MEAN: "G-mean",
    Metric.ROC_AUC: "ROC AUC",
    Metric.SECONDS: "Seconds to fit a round",
}


def as_rows(values: Iterable[Frozen]) -> Rows:
    """A column for each field."""
    return [value.model_dump() for value in values]


def factor_rows(study: ScreeningResult) -> Rows:
    """An odds ratio is for one standard deviation in the direction that stands beside it."""
    return [
        {"factor": label(row.factor), "going": _going(row.factor), "the_odds": _odds(row)}
        | row.model_dump(exclude={"factor"})
        for row in study.rows
    ]


def peak_rows(study: WindowsResult) -> Rows:
    """Each moment's best offset, beside that of Mapstone et al. 2024."""
    return [
        peak.model_dump()
        | {"chosen_by_folds": ", ".join(map(str, peak.chosen_by_folds))}
        | {"moment": peak.moment.label, "papers_offset": PAPER_OFFSETS[peak.moment].hours}
        for peak in study.peaks
    ]


def recipe_rows(study: RecipesResult) -> Rows:
    """Each recipe's means and standard deviations, in columns named by `Metric.label`."""
    return [_recipe_row(summary) for summary in study.summary]


def _recipe_row(summary: RecipeSummary) -> dict[str, Any]:
    spreads = {
        Metric.BALANCED_ACCURACY: (summary.balanced_accuracy, summary.balanced_accuracy_sd),
        Metric.ACCURACY: (summary.accuracy, summary.accuracy_sd),
        Metric.F1_NEGATIVE: (summary.f1_negative, summary.f1_negative_sd),
        Metric.G_MEAN: (summary.g_mean, summary.g_mean_sd),
        Metric.ROC_AUC: (summary.roc_auc, summary.roc_auc_sd),
    }
    cells = {
        metric.label: f"{mean:.3f} ± {deviation:.3f}"
        for metric, (mean, deviation) in spreads.items()
        if mean is not None
    }
    return {
        "recipe": summary.recipe,
        **cells,
        "average_rank": summary.average_rank,
        "seconds": summary.seconds,
    }


def _going(factor: str) -> str:
    if factor in LETTERED_FACTORS:
        return "from A towards C"
    return "later" if factor == "day" else "up"


def _odds(row: FactorRow) -> str:
    if row.odds_ratio_per_sd is None or row.p is None or row.p >= SIGNIFICANCE:
        return "do not clearly move"
    return "rise" if row.odds_ratio_per_sd > 1 else "fall"
