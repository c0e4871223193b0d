"""Models and their evaluations as plain values, for the command, the API and the Models page."""

from collections.abc import Iterable
from typing import Any

from embryo_core.models.active import ActiveModels
from embryo_core.models.bundle import Bundle
from embryo_core.models.figures import Figures, ScoreFigures
from embryo_core.services.evaluations import Evaluation

HEADLINE = (
    "model",
    "population",
    "n",
    "roc_auc",
    "roc_auc_ci",
    "accuracy",
    "balanced_accuracy",
    "kappa",
    "brier",
    "hqb_threshold",
)


def model_rows(bundles: Iterable[Bundle], active: ActiveModels) -> list[dict[str, Any]]:
    """One row a model."""
    return [_model_row(bundle, active) for bundle in bundles]


def evaluation_report(evaluation: Evaluation) -> dict[str, Any]:
    """The main head's figures, with every head's and the comparators' beneath."""
    is_out_of_fold = evaluation.dataset is None
    report: dict[str, Any] = {
        "model": evaluation.model,
        "dataset": evaluation.dataset,
        "population": evaluation.population,
    }
    if not is_out_of_fold:
        report["target"] = evaluation.target
    if evaluation.sides.positive:
        report |= {"positive": evaluation.positive, "negative": evaluation.negative}
    report |= _as_values(evaluation.figures)
    report["hqb_threshold"] = evaluation.hqb_threshold
    if is_out_of_fold:
        report["early_scores_reorder"] = evaluation.early_scores_reorder
    report["slots"] = {str(slot): _as_values(figures) for slot, figures in evaluation.slots.items()}
    report["comparisons"] = {
        str(comparator): _as_values(figures)
        for comparator, figures in evaluation.comparisons.items()
    }
    if evaluation.excluded or not is_out_of_fold:
        report["excluded"] = dict(evaluation.excluded)
    return report


def headline(evaluation: Evaluation) -> list[str]:
    """The few figures that a command prints, one a line."""
    return headline_of(evaluation_report(evaluation))


def headline_of(report: dict[str, Any]) -> list[str]:
    return [f"{name}: {report[name]}" for name in HEADLINE if report.get(name) is not None]


def _as_values(figures: Figures | None) -> dict[str, Any]:
    return figures.model_dump(mode="json") if figures else {}


def _model_row(bundle: Bundle, active: ActiveModels) -> dict[str, Any]:
    card = bundle.card
    figures = card.head().figures
    of_score = figures if isinstance(figures, ScoreFigures) else None
    return {
        "name": card.name,
        "species": str(card.species),
        "recipe": card.recipe,
        "predicts": card.predicts,
        "active_for": " ".join(model.slot for model in active if model.card.name == card.name),
        "n": figures.n if figures else None,
        "roc_auc": of_score.roc_auc if of_score else None,
        "accuracy": figures.accuracy if figures else None,
        "brier": of_score.brier if of_score else None,
        "auc_low": of_score.roc_auc_ci[0] if of_score else None,
        "auc_high": of_score.roc_auc_ci[1] if of_score else None,
        "created": card.created,
    }
