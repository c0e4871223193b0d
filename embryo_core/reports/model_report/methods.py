"""How a model was made and judged, from its card."""

from embryo_core.common.text import sentences
from embryo_core.evaluation.auc import RESAMPLES
from embryo_core.models.card import Card
from embryo_core.reports.labels import input_label
from embryo_core.services.reporting import Findings
from embryo_core.training.recipes.table import RECIPES

OUTCOME_OF_BIRTHS = (
    "An embryo has the outcome of its transfer. One of several that were transferred together"
    " is judged only if all or none were born. Transfers under ten months old, pending outcomes and"
    " those lost to follow-up are left out, and never read as failures."
)
OF_PICTURES = ("backbone", "augment", "picture_branch", "offsets", "moments")


def methods(findings: Findings) -> dict[str, str]:
    """Under headings."""
    card, evaluation = findings.bundle.card, findings.evaluation
    plan = RECIPES.get(card.recipe)
    is_of_births = evaluation.sides.column == "live_birth"
    return {
        "Outcome": sentences(
            f"{evaluation.sides.in_words}.", OUTCOME_OF_BIRTHS if is_of_births else ""
        ),
        "Predictors": _predictors(card),
        "Model": sentences(
            f"Recipe {card.recipe}, seed {card.seed}, made on {card.created}.",
            f"{plan.summary.removesuffix('.')}." if plan else "",
            f"Learned from: {card.data.removesuffix('.')}.",
            _borrowed(card),
        ),
        "Validation": _validation(findings),
        "Uncertainty": (
            f"AUC intervals are 95% ones, from {RESAMPLES:,} resamples of patients. Those of"
            " cross-validation are widened by √2, since each fold's model learned from the other"
            " folds' outcomes. Those of calibration take a patient's embryos as one cluster."
        ),
        "Settings": _settings(card),
        "Published effects": sentences(
            *(f"{name}: {source}" for name, source in card.sources.items())
        ),
    }


def _settings(card: Card) -> str:
    takes_pictures = any("." in name for name in card.head().inputs)
    unused = set() if takes_pictures else set(OF_PICTURES)
    if dict(card.settings).get("backbone") not in card.backbones:
        unused.add("backbone")
    return "; ".join(
        f"{name} {_plain(value)}" for name, value in card.settings if value and name not in unused
    )


def _borrowed(card: Card) -> str:
    start = (
        f"It was shrunk towards {' and '.join(card.started_from)}, by an amount that was chosen"
        " inside each training fold."
    )
    further = "; ".join(f"{count:,} {how}" for how, count in card.also_learned_from.items())
    return sentences(
        start if card.started_from else "",
        f"It also learned from embryos that it was not judged on: {further}." if further else "",
    )


def _predictors(card: Card) -> str:
    head = card.head()
    pictures = [name for name in head.inputs if "." in name]
    return sentences(
        f"Pictures, as stage and network: {', '.join(pictures)}." if pictures else "",
        f"Factors: {', '.join(map(input_label, card.factors_used))}." if head.uses_factors else "",
        f"Timings: {', '.join(map(input_label, card.timings_used))}." if head.uses_timings else "",
        "Age, day, grade and genetics, with published effects." if head.is_estimate else "",
    )


def _validation(findings: Findings) -> str:
    card = findings.bundle.card
    settings = dict(card.settings)
    if findings.evaluation.dataset:
        return "External: the finished model was run on another dataset, and nothing was refitted."
    if "folds" not in settings:
        return f"On {card.population}."
    how = f"{settings['folds']}-fold cross-validation"
    if settings.get("by_date"):
        how = "Temporal: tested on the patients who began last, and fitted on what came before"
    elif settings.get("hold_out"):
        how = f"One of {settings['folds']} folds was held out"
    return (
        f"{how}. A patient's embryos stay on one side. Scaling, stopping, penalties, calibration"
        " and the cut-off were chosen inside the training data."
    )


def _plain(setting: object) -> str:
    return ", ".join(map(str, setting)) if isinstance(setting, list) else str(setting)
