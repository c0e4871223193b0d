"""Questions that take many fits to answer. Each study returns figures, and no model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from embryo_core.common.errors import UserError
from embryo_core.evaluation.friedman import friedman
from embryo_core.evaluation.metrics import rounded
from embryo_core.evaluation.screening import screen
from embryo_core.models.encoders import BACKGROUND
from embryo_core.records.embryo import Embryo
from embryo_core.records.factors import FACTOR_NAMES, factor_values
from embryo_core.records.words import SLOT_LABELS
from embryo_core.scoring.analysis import Cache
from embryo_core.training.data.cases import Cases
from embryo_core.training.data.features import gather
from embryo_core.training.data.selection import FEWEST, check_enough, select
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings
from embryo_core.training.studies.windows import scan
from embryo_core.training.validation import Validated, cross_validate, fold_figures, mean_curves

SHARES = (0.1, 0.25, 0.5, 1.0)
L2S = (0.0001, 0.001, 0.01, 0.1, 1.0)
COMPARED = ("f1_negative", "accuracy", "g_mean", "balanced_accuracy", "roc_auc")
FEW_HEADS = 8


def _cases(
    embryos: Sequence[Embryo], settings: Settings, cache: Cache, watch: TrainingProgress
) -> tuple[list[Embryo], Cases]:
    """For the latest moment only."""
    if settings.plan.learns != "outcome":
        raise UserError(
            f"This study needs a recipe with a yes-or-no target, which {settings.recipe} is not."
        )
    settings = replace(settings, moments=select(embryos, settings).moments[-1:])
    chosen = select(embryos, settings)
    check_enough(chosen, settings)
    cases = gather(chosen, settings, cache, watch.progress)
    return list(chosen.labels), cases


def _main(slots: dict[str, Validated]) -> Validated:
    return next(own for slot, own in slots.items() if slot in SLOT_LABELS)


def _varied(
    cases: Cases, variants: Sequence[Settings], watch: TrainingProgress
) -> list[dict[str, Any]]:
    """Each variant at each training size that leaves enough to fit."""
    rarest = np.bincount(cases.labels).min()
    runs = list(
        product([share for share in SHARES if share == 1 or share * rarest >= 2 * FEWEST], variants)
    )
    rows = []
    for done, (share, settings) in enumerate(runs):
        watch.progress("Training", done, len(runs))
        main = _main(
            cross_validate(
                cases, settings, TrainingProgress(curve=watch.curve), keep_models=False, share=share
            )
        )
        folds = fold_figures(main, cases)
        aucs = np.array([fold["roc_auc"] for fold in folds])
        rows.append(
            {
                "training_embryos": round(share * len(cases) * (1 - 1 / settings.folds)),
                "augmented": settings.augment,
                "l2": settings.l2,
                "roc_auc": float(np.nanmean(aucs)),
                "standard_error": float(np.nanstd(aucs, ddof=1) / np.sqrt(len(aucs))),
                "accuracy": float(np.mean([fold["accuracy"] for fold in folds])),
            }
        )
    return rows


def _light(settings: Settings) -> Settings:
    repeats = FEW_HEADS if settings.plan.repeats_are_heads else 1
    return replace(settings, repeats=repeats, hold_out=False, transfer_units=0)


def sizes(
    embryos: Sequence[Embryo], settings: Settings, cache: Cache, watch: TrainingProgress
) -> dict[str, Any]:
    """Learning curves by training size, with and without augmentation."""
    _, cases = _cases(embryos, settings := _light(settings), cache, watch)
    choices = (
        (True, False) if settings.recipe in ("viability", "fusion", "combination") else (False,)
    )
    rows = _varied(cases, [replace(settings, augment=augment) for augment in choices], watch)
    return {"n": len(cases), "target": settings.target, "rows": rounded(rows)}


def grid(
    embryos: Sequence[Embryo], settings: Settings, cache: Cache, watch: TrainingProgress
) -> dict[str, Any]:
    """Miyagi's Figure 2: training size against L2."""
    _, cases = _cases(embryos, settings := _light(settings), cache, watch)
    rows = _varied(cases, [replace(settings, l2=l2) for l2 in L2S], watch)
    return {
        "n": len(cases),
        "target": settings.target,
        "recipe": settings.recipe,
        "rows": rounded(rows),
    }


def screening(
    embryos: Sequence[Embryo], settings: Settings, cache: Cache, watch: TrainingProgress
) -> dict[str, Any]:
    chosen = select(embryos, settings := replace(settings, recipe="clinical"))
    check_enough(chosen, settings)
    factors = np.array([factor_values(embryo.facts) for embryo in chosen.labels])
    labels = np.array([int(bool(label.value)) for label in chosen.labels.values()])
    return {
        "n": len(labels),
        "target": settings.target,
        **rounded(screen(factors, labels, FACTOR_NAMES)),
    }


def compare_recipes(
    embryos: Sequence[Embryo],
    settings: Settings,
    cache: Cache,
    watch: TrainingProgress,
    recipes: Sequence[str],
) -> dict[str, Any]:
    """The recipes on the same embryos and the same repeated folds. A run is one round's mean."""
    plans = {recipe: replace(settings, recipe=recipe, repeats=None) for recipe in recipes}
    if len(plans) < 2:
        raise UserError("Choose two or more recipes to compare.")
    gathered = {recipe: _cases(embryos, plan, cache, watch) for recipe, plan in plans.items()}
    common = set.intersection(*(set(used) for used, _ in gathered.values()))
    runs, curves, patients, rounds = {}, {}, None, settings.repeats or 10
    for number, (recipe, (used, cases)) in enumerate(gathered.items()):
        cases = cases[np.array([embryo in common for embryo in used])]
        patients = cases.patients if patients is None else patients
        cases = replace(cases, patients=patients)

        own = watch.about(f"{recipe}, {number + 1} of {len(plans)}")
        slots = cross_validate(cases, plans[recipe], own, keep_models=False, rounds=rounds)
        runs[recipe], curves[recipe] = _by_round(_main(slots), cases), mean_curves(_main(slots))
        background = _by_round(slots[BACKGROUND], cases) if BACKGROUND in slots else None
    test = friedman({recipe: own["balanced_accuracy"] for recipe, own in runs.items()})
    summary = [
        {"recipe": recipe, "average_rank": test.ranks.get(recipe)}
        | {name: float(np.mean(values)) for name, values in own.items()}
        | {f"{name}_sd": float(np.std(own[name], ddof=rounds > 1)) for name in COMPARED}
        for recipe, own in (runs | ({"background alone": background} if background else {})).items()
    ]
    for row in summary[len(runs) :]:
        row["seconds"] = None
    return rounded(
        {
            "n": len(common),
            "target": settings.target,
            "folds": settings.folds,
            "rounds": rounds,
            "summary": summary,
            "friedman_p": test.p,
            "pairs": [{"first": a, "second": b, "p": p} for (a, b), p in test.pairs.items()],
            "runs": runs,
            "curves": curves,
        }
    )


def _by_round(validated: Validated, cases: Cases) -> dict[str, list[float]]:
    folds = fold_figures(validated, cases)
    rounds = [
        [fold for fold in folds if fold["round"] == number]
        for number in sorted({f["round"] for f in folds})
    ]
    means = {
        name: [float(np.nanmean([fold[name] for fold in own])) for own in rounds]
        for name in COMPARED
    }
    return means | {"seconds": [sum(fold["seconds"] for fold in own) for own in rounds]}


STUDIES: dict[str, Callable[..., dict[str, Any]]] = {
    "sizes": sizes,
    "grid": grid,
    "screening": screening,
    "recipes": compare_recipes,
    "windows": scan,
}
