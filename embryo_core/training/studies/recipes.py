"""Recipes on the same embryos and the same repeated folds, as Turki & Wei 2022 compare theirs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UserError
from embryo_core.evaluation.friedman import friedman
from embryo_core.records.embryo import Embryo
from embryo_core.records.words import Comparator
from embryo_core.scoring.examination import PictureCache
from embryo_core.training.data.cases import Cases
from embryo_core.training.out_of_fold import FoldFigures, OutOfFold, mean_confusion, mean_of_known
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings
from embryo_core.training.studies.results import (
    RecipePair,
    RecipeRuns,
    RecipesResult,
    RecipeSummary,
)
from embryo_core.training.studies.trials import Gathered, gather_latest_moment, main_results
from embryo_core.training.validation import cross_validate

DEFAULT_ROUNDS = 10
BACKGROUND_ROW = "background alone"


class _Runs(NamedTuple):
    """`RecipeRuns` before rounding. A run is one round: its folds' mean, and their total time."""

    f1_negative: list[float]
    accuracy: list[float]
    g_mean: list[float]
    balanced_accuracy: list[float]
    roc_auc: list[float]
    seconds: list[float]


def compare_recipes(
    embryos: Sequence[Embryo],
    settings: Settings,
    cache: PictureCache | None,
    progress: TrainingProgress,
    recipes: Sequence[str],
) -> RecipesResult:
    """The settings' `repeats` is the number of rounds. Each recipe has its default heads."""
    settings = settings.changed(start_from="", factors=[])
    variants = {recipe: settings.changed(recipe=recipe, repeats=None) for recipe in recipes}
    if len(variants) < 2:
        raise UserError("Choose two or more recipes to compare.")
    gathered = [
        gather_latest_moment(embryos, variant, cache, progress) for variant in variants.values()
    ]
    rounds = settings.repeats or DEFAULT_ROUNDS
    results = {}
    background = None
    for number, (recipe, cases) in enumerate(zip(variants, _common_cases(gathered), strict=True)):
        step = progress.about(f"{recipe}, {number + 1} of {len(variants)}")
        validated = cross_validate(cases, variants[recipe], step, keep_models=False, rounds=rounds)
        results[recipe] = main_results(validated)
        # All recipes have the same folds, but only one that sees pictures judges the background.
        if Comparator.BACKGROUND in validated:
            background = validated[Comparator.BACKGROUND].out_of_fold
    return _result(settings, rounds, results, background)


def _common_cases(gathered: Sequence[Gathered]) -> list[Cases]:
    """Each recipe's cases of the embryos that all can use, with one numbering of the patients."""
    common = set.intersection(*(set(embryos) for embryos, _ in gathered))
    kept = [
        cases[np.array([embryo in common for embryo in embryos])] for embryos, cases in gathered
    ]
    return [_renumbered(cases, kept[0].patients) for cases in kept]


def _renumbered(cases: Cases, patients: Array) -> Cases:
    """With other numbers for its patients, which its further cases follow."""
    new_numbers = dict(zip(cases.patients.tolist(), patients.tolist(), strict=True))

    def followed(further: Cases | None) -> Cases | None:
        if not further:
            return None
        # Those of no judged patient go below 0, where they meet none.
        numbers = [new_numbers.get(old, -1 - old) for old in further.patients.tolist()]
        return replace(further, patients=np.array(numbers))

    return replace(
        cases, patients=patients, counted=followed(cases.counted), graded=followed(cases.graded)
    )


def _result(
    settings: Settings, rounds: int, results: Mapping[str, OutOfFold], background: OutOfFold | None
) -> RecipesResult:
    runs = {recipe: _runs(out_of_fold) for recipe, out_of_fold in results.items()}
    test = friedman({recipe: runs[recipe].balanced_accuracy for recipe in runs})
    summary = [_summary(recipe, runs[recipe], test.ranks[recipe]) for recipe in runs]
    if background:
        row = _summary(BACKGROUND_ROW, _runs(background), average_rank=None)
        summary.append(row.model_copy(update={"seconds": None}))
    return RecipesResult(
        n=len(next(iter(results.values())).cases),
        target=settings.target,
        folds=settings.folds,
        rounds=rounds,
        borrowed=not settings.as_published,
        summary=summary,
        friedman_p=test.p,
        pairs=[RecipePair(**pair._asdict()) for pair in test.pairs],
        runs={recipe: RecipeRuns(**runs[recipe]._asdict()) for recipe in runs},
        curves={recipe: out_of_fold.mean_curve() for recipe, out_of_fold in results.items()},
    )


def _runs(out_of_fold: OutOfFold) -> _Runs:
    by_round: dict[int, list[FoldFigures]] = defaultdict(list)
    for fold in out_of_fold.fold_figures():
        by_round[fold.round].append(fold)
    runs = _Runs([], [], [], [], [], [])
    for folds in by_round.values():
        confusion = mean_confusion(folds)
        runs.f1_negative.append(confusion.f1_negative)
        runs.accuracy.append(confusion.accuracy)
        runs.g_mean.append(confusion.g_mean)
        runs.balanced_accuracy.append(confusion.balanced_accuracy)
        runs.roc_auc.append(mean_of_known(fold.roc_auc for fold in folds))
        runs.seconds.append(sum(fold.seconds for fold in folds))
    return runs


def _summary(recipe: str, runs: _Runs, average_rank: float | None) -> RecipeSummary:
    return RecipeSummary(
        recipe=recipe,
        average_rank=average_rank,
        f1_negative_sd=_deviation(runs.f1_negative),
        accuracy_sd=_deviation(runs.accuracy),
        g_mean_sd=_deviation(runs.g_mean),
        balanced_accuracy_sd=_deviation(runs.balanced_accuracy),
        roc_auc_sd=_deviation(runs.roc_auc),
        **{name: float(np.mean(values)) for name, values in runs._asdict().items()},
    )


def _deviation(values: list[float]) -> float:
    """The sample's standard deviation, or 0 for one round."""
    return float(np.std(values, ddof=1 if len(values) > 1 else 0))
