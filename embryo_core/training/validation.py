"""The one cross-validation that serves every recipe."""

import importlib
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UserError
from embryo_core.evaluation.auc import roc_auc
from embryo_core.evaluation.metrics import class_figures, confusion_figures, score_figures
from embryo_core.models.encoders import BACKGROUND
from embryo_core.records.words import STAGE
from embryo_core.scoring.scorer import can_score
from embryo_core.training.data.cases import OUTCOME, Cases, deal
from embryo_core.training.estimators.calibration import calibrate
from embryo_core.training.estimators.fitting import Fit, Fitted, Run, predict
from embryo_core.training.estimators.joint import fit_joint
from embryo_core.training.progress import Curve, TrainingProgress
from embryo_core.training.settings import Settings


@dataclass
class FoldResult:
    """What one fold's head said of the cases that it never saw."""

    round: int
    rows: Array
    outputs: Array
    cut_off: float
    curve: Curve
    notes: dict[str, str]
    seconds: float


@dataclass
class Validated:
    """One slot, over all folds."""

    inputs: list[str] = field(default_factory=list)
    calibrated: bool = False
    modules: list[nn.Module] = field(default_factory=list)
    """Those that make up the final model."""
    folds: list[FoldResult] = field(default_factory=list)

    def pooled(self, count: int, classes: bool = False) -> Array:
        """Each case's out-of-fold output, averaged over rounds. NaN if it was never tested."""
        width = self.folds[0].outputs.shape[1] if classes else 1
        total, times = np.zeros((count, width)), np.zeros((count, 1))
        for fold in self.folds:
            total[fold.rows] += fold.outputs if classes else fold.outputs.mean(1, keepdims=True)
            times[fold.rows] += 1
        with np.errstate(invalid="ignore"):
            return total / times if classes else (total / times)[:, 0]


def splits(cases: Cases, settings: Settings, rounds: int) -> Iterator[tuple[int, Array]]:
    """Each round's number and test mask. They follow from the seed alone, not from the recipe."""
    for number in range(rounds):
        rng = np.random.default_rng([settings.seed, number])
        fold = deal(cases.patients, cases.strata, settings.folds, rng)
        for k in range(1 if settings.hold_out else settings.folds):
            yield number, fold == k


def _recipe(settings: Settings) -> Fit:
    module = settings.plan.module or settings.recipe
    return importlib.import_module(f"embryo_core.training.recipes.{module}").fit


def fit_fold(
    cases: Cases, settings: Settings, number: int, watch: TrainingProgress
) -> dict[str, Fitted]:
    rng = np.random.default_rng([settings.seed, 1, number])
    torch.manual_seed(int(rng.integers(2**31)))
    torch.backends.cudnn.deterministic = True
    if OUTCOME in cases.targets and len(set(cases.labels)) < 2:
        raise UserError("Too little to train on: a fold was left with only one outcome.")
    run = Run(settings, rng, watch.curve)
    heads = _recipe(settings)(cases, run)
    for name in cases.features:
        if name.endswith(BACKGROUND):
            heads[BACKGROUND] = fit_joint(cases, run, own=name)
    return heads


def scorable(slot: str, inputs: list[str], cases: Cases) -> Array:
    present = zip(*(cases.has(name) for name in inputs), strict=True)
    return np.array(
        [can_score(slot, inputs, np.compress(has, inputs).tolist()) for has in present], bool
    )


def cross_validate(
    cases: Cases,
    settings: Settings,
    watch: TrainingProgress,
    keep_models: bool = True,
    share: float = 1,
    rounds: int = 0,
) -> dict[str, Validated]:
    """Fit and test each fold. `share` thins the training patients, for learning curves."""
    slots: dict[str, Validated] = defaultdict(Validated)
    plan = list(splits(cases, settings, rounds or settings.rounds))
    refit = keep_models and settings.plan.refit
    plan += [(0, np.zeros(len(cases), bool))] * refit
    for number, (round_, test) in enumerate(plan):
        watch.progress("Training", number, len(plan))
        started = time.perf_counter()
        training = _thinned(cases[~test], share, settings.seed + number)
        heads = fit_fold(training, settings, number, watch)
        seconds = time.perf_counter() - started
        for slot, fitted in heads.items():
            module, cut_off = (
                (fitted.module, 0.0)
                if slot in cases.classes
                else calibrate(fitted, training.labels)
            )
            own = slots[slot]
            own.inputs, own.calibrated = (
                list(dict.fromkeys(own.inputs + fitted.inputs)),
                fitted.inner is not None,
            )
            if keep_models and (not test.any() if refit else round_ == 0):
                own.modules.append(Member(module, fitted.inputs))
            if len(rows := np.flatnonzero(test & scorable(slot, fitted.inputs, cases))):
                outputs = predict(module, fitted.inputs, cases[rows])
                own.folds.append(
                    FoldResult(round_, rows, outputs, cut_off, fitted.curve, fitted.notes, seconds)
                )
    watch.progress("Training", len(plan), len(plan))
    return {slot: own for slot, own in slots.items() if own.folds}


class Member(nn.Module):
    """A fold's model with the names of its inputs, which may differ between folds."""

    def __init__(self, module: nn.Module, inputs: list[str]) -> None:
        super().__init__()
        self.module, self.inputs = module, inputs

    def forward(self, given: dict[str, Tensor]) -> Tensor:
        return self.module(*(given[name] for name in self.inputs))


def _thinned(cases: Cases, share: float, seed: int) -> Cases:
    if share == 1:
        return cases
    return cases[deal(cases.patients, cases.strata, 20, np.random.default_rng(seed)) < 20 * share]


def fold_figures(validated: Validated, cases: Cases) -> list[dict[str, float]]:
    """Each test fold's figures, at the cut-off set in its training fold."""
    return [
        {
            "round": fold.round,
            **confusion_figures(
                labels := cases.labels[fold.rows], (scores := fold.outputs.mean(1)) >= fold.cut_off
            ),
            "roc_auc": roc_auc(labels, scores),
            "seconds": fold.seconds,
        }
        for fold in validated.folds
    ]


def figures(slot: str, validated: Validated, cases: Cases) -> dict[str, Any]:
    pooled = validated.pooled(len(cases), slot in cases.classes)
    if slot in cases.classes:
        tested = np.isfinite(pooled[:, 0]) & (cases.targets[slot] >= 0)
        truth = cases.targets[slot][tested]
        return class_figures(
            truth, pooled[tested].argmax(1), len(cases.classes[slot]), slot != STAGE
        )
    tested = np.isfinite(pooled)
    folds = fold_figures(validated, cases)
    means = {
        name: _mean([fold[name] for fold in folds])
        for name in folds[0]
        if name not in ("round", "seconds")
    }
    members = [
        [roc_auc(cases.labels[fold.rows], member) for member in fold.outputs.T]
        for fold in validated.folds
    ]
    return {
        **means,
        **score_figures(
            cases.labels[tested], pooled[tested], cases.patients[tested], out_of_fold=True
        ),
        "roc_auc_by_fold": [fold["roc_auc"] for fold in folds],
        "roc_auc_by_head": [
            round(auc, 3) for own in members[:20] for auc in own if np.isfinite(auc)
        ],
        "cut_off": _mean([fold.cut_off for fold in validated.folds]),
    }


def _mean(values: list[float]) -> float:
    known = [value for value in values if np.isfinite(value)]
    return float(np.mean(known)) if known else float("nan")


def mean_curves(validated: Validated) -> Curve:
    """The folds' mean learning curves, as far as every fold ran."""
    curves = [fold.curve for fold in validated.folds]
    return {
        name: [
            float(np.mean(points))
            for points in zip(*(c[name] for c in curves if name in c), strict=False)
        ]
        for name in curves[0]
    }
