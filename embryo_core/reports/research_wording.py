"""Models, their evaluations and their training data, in words."""

from embryo_core.common.text import capitalised, sentences
from embryo_core.models.card import Card, Head
from embryo_core.models.figures import ClassFigures, Figures, ScoreFigures
from embryo_core.models.targets import Sides
from embryo_core.reports.labels import SLOT_LABELS, head_label, input_label
from embryo_core.reports.training_wording import left_out_facts
from embryo_core.reports.wording import threshold_source
from embryo_core.scoring.policy import Policy
from embryo_core.services.evaluations import Evaluation
from embryo_core.storage.predictions import Trial
from embryo_core.training.studies.results import RecipesResult


def card_facts(card: Card, policy: Policy) -> dict[str, str]:
    """What a card says, under headings. Those that it is silent on are empty."""
    threshold = policy.threshold_of(card)
    ages = card.scope.ages
    made = f"{card.created}, by the recipe {card.recipe}, with seed {card.seed}"
    if card.backbones:
        made += f", on {', '.join(card.backbones)}"
    factors = card.factors_used if card.head().uses_factors else []
    heads = [f"{head_label(head)}: {out_of_fold(head)}" for head in card.heads]
    return {
        "Predicts": card.predicts,
        "Its number": card.score_name,
        "Species": card.species.capitalize(),
        "Learned from": f"Simulated: {card.data}" if card.simulated else card.data,
        "Started from": " and ".join(card.started_from),
        "Factors used": ", ".join(map(input_label, factors)),
        "Timings used": ", ".join(map(input_label, card.timings_used)),
        "Out of fold": "\n".join(heads),
        "Population": capitalised(card.population),
        **(left_out_facts(card.left_out, card.also_learned_from) if card.left_out else {}),
        "Limits": "\n".join(card.caveats),
        "HQB threshold": f"{threshold:.2f}, {threshold_source(card, policy)}" if threshold else "",
        "Ages seen": f"{ages[0]:g} to {ages[1]:g}" if ages else "",
        "Made": made,
        "Licence": card.licence,
        **card.sources,
    }


def out_of_fold(head: Head) -> str:
    """The head's one main figure, such as "AUC 0.68 (0.61–0.75), n = 650"."""
    figures = head.figures
    if figures is None:
        return "not tested"
    if isinstance(figures, ClassFigures):
        return f"accuracy {figures.accuracy:.2f}, n = {figures.n}"
    line = f"AUC {_auc(figures)}, n = {figures.n}"
    if figures.is_backwards:
        line += ". Worse than chance"
    elif figures.may_be_chance:
        line += ". May be no better than chance"
    return line


def headline_figures(figures: Figures) -> dict[str, str]:
    """The few figures that head an evaluation, under headings."""
    cases = {"Cases": f"{figures.n:,}"}
    accuracies = {
        "Accuracy": f"{figures.accuracy:.2f}",
        "Balanced accuracy": f"{figures.balanced_accuracy:.2f}",
    }
    if isinstance(figures, ClassFigures):
        return {**cases, **accuracies, "Kappa": f"{figures.kappa or 0:.2f}"}
    brier = f"{figures.brier:.3f} ({figures.brier_of_base_rate:.3f})"
    return {**cases, "ROC AUC": _auc(figures), **accuracies, "Brier score (base rate's)": brier}


def population(evaluation: Evaluation) -> str:
    """For a caption, with the target's sides unless they are plain yes and no."""
    sides = evaluation.sides
    if not sides.positive or not isinstance(evaluation.figures, ScoreFigures):
        return evaluation.population
    return f"{evaluation.population} ({sides.in_words})"


def judged_on(evaluation: Evaluation) -> str:
    """Which head and which embryos the headline figures are of."""
    subject = f"{SLOT_LABELS[evaluation.main]}, on {population(evaluation)}."
    left_out = "; ".join(f"{count:,} {why}" for why, count in evaluation.excluded.items())
    return sentences(subject, f"Left out: {left_out}." if left_out else None)


def evaluation_warnings(evaluation: Evaluation, card: Card) -> list[str]:
    """The card's caveats, after warnings of a poor result, or of another target than its own."""
    figures, warnings = evaluation.figures, []
    if not isinstance(figures, ScoreFigures):
        return card.caveats
    if figures.is_backwards:
        warnings.append("The whole interval is below 0.5: it orders these embryos backwards.")
    elif figures.may_be_chance:
        warnings.append("The interval includes 0.5: this model may be no better than chance.")
    if evaluation.sides != Sides.of_card(card):
        warnings.append(
            f"It predicts {Sides.of_card(card).in_words}, and is judged here on"
            f" {evaluation.sides.in_words}."
        )
    return [*warnings, *card.caveats]


def trial_name(trial: Trial) -> str:
    """The model's name, with the dataset unless it is out of fold."""
    return f"{trial.model} on {trial.dataset}" if trial.dataset else trial.model


def about_high_quality(card: Card, policy: Policy) -> str:
    """Which blastocysts count as of high quality, and whether early scores order them."""
    if card.reordering_moments:
        order = "Early scores helped inside this group out of fold, so they order it on Compare."
    else:
        order = (
            "Early scores have not been shown to help inside this group, so they do not reorder it."
        )
    return (
        f"A blastocyst is high-quality (HQB) from a score of {policy.threshold_of(card):.2f}:"
        f" {threshold_source(card, policy)}. {order}"
    )


def about_recipes(study: RecipesResult) -> str:
    return (
        f"{capitalised(study.sides.in_words)}. Mean ± SD over {study.rounds} rounds of"
        f" {study.folds} folds, n = {study.n}. Friedman's test on balanced accuracy:"
        f" p = {study.friedman_p:.2g}. Rounds reuse the same embryos, so such p-values are"
        " optimistic."
    )


def _auc(figures: ScoreFigures) -> str:
    low, high = figures.roc_auc_ci
    return f"{figures.roc_auc:.2f} ({low:.2f}–{high:.2f})"
