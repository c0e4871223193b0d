"""The one cross-validation that serves every recipe."""

import importlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UserError
from embryo_core.models.encoders import BACKGROUND
from embryo_core.models.inputs import ModelInput
from embryo_core.records.words import Comparator
from embryo_core.scoring.scorer import can_score
from embryo_core.training import recipes
from embryo_core.training.data.cases import Cases, Fed
from embryo_core.training.data.folds import deal, latest_patients
from embryo_core.training.ensemble import Ensemble
from embryo_core.training.estimators.calibration import Scores, adjust, calibrate
from embryo_core.training.estimators.fitting import Fit, Fitted, Heads, Purpose, Run, predict
from embryo_core.training.estimators.joint import DirectInput, fit_joint
from embryo_core.training.out_of_fold import FoldResult, OutOfFold
from embryo_core.training.progress import TRAINING, TrainingProgress
from embryo_core.training.settings import Settings

# Sets the seeds of the fits apart from those of the splits.
FITTING_STREAM = 1
TORCH_SEEDS = 2**31
# A share of the training patients is taken in steps of one in this many.
THINNING_PARTS = 20


class Split(NamedTuple):
    round: int
    is_test: Array
    """[cases]. With none set, the split stands for a fit on all the data."""


@dataclass
class Validated:
    """One head over all folds."""

    out_of_fold: OutOfFold
    ensemble: Ensemble
    """The final model. Empty unless models were kept."""
    calibrated: bool


def splits(cases: Cases, settings: Settings, rounds: int) -> Iterator[Split]:
    """They follow from the seed alone, so that every recipe gets the same."""
    if settings.by_date and cases.days is not None:
        is_test = latest_patients(cases.patients, cases.days, 1 / settings.folds)
        if len(set(cases.labels[is_test])) < 2:
            raise UserError("Too little to test on: the latest transfers lack one of the outcomes.")
        yield Split(0, is_test)
        return
    tested_folds = 1 if settings.hold_out else settings.folds
    for round_number in range(rounds):
        rng = np.random.default_rng([settings.seed, round_number])
        folds = deal(cases.patients, cases.strata, settings.folds, rng)
        for tested in range(tested_folds):
            yield Split(round_number, folds == tested)


def cross_validate(
    cases: Cases,
    settings: Settings,
    progress: TrainingProgress,
    *,
    keep_models: bool = True,
    share: float = 1,
    rounds: int | None = None,
    cases_without: Callable[[Array], Cases] | None = None,
) -> dict[Purpose, Validated]:
    """Fit and test each fold, for the settings' rounds unless `rounds` is given.

    `share` thins the training patients, for learning curves. `cases_without` gives the same cases
    with other features, chosen without the test cases that its mask picks.
    """
    planned = list(splits(cases, settings, rounds or settings.rounds))
    if keep_models and settings.plan.refit:
        planned.append(Split(0, np.zeros(len(cases), bool)))
    validated: dict[Purpose, Validated] = {}
    for number, split in enumerate(planned):
        progress.progress(TRAINING, number, len(planned))
        started = time.perf_counter()
        of_fold = cases_without(split.is_test) if cases_without else cases
        training = training_fold(of_fold, split.is_test, settings, share, settings.seed + number)
        heads = _fit_fold(training, settings, number, progress)
        seconds = time.perf_counter() - started
        for purpose, fitted in heads.items():
            if purpose not in validated:
                ensemble = Ensemble(has_classes=purpose in cases.classes)
                is_calibrated = fitted.is_calibrated or fitted.inner is not None
                validated[purpose] = Validated(OutOfFold(cases), ensemble, is_calibrated)
            head = _finished(purpose, fitted, training, settings)
            if keep_models and _is_shipped(split, settings):
                validated[purpose].ensemble.add(head.module, fitted.inputs)
            if result := _tested(head, of_fold, split, seconds):
                validated[purpose].out_of_fold.folds.append(result)
    progress.progress(TRAINING, len(planned), len(planned))
    return {purpose: head for purpose, head in validated.items() if head.out_of_fold.folds}


def fit_of(recipe: str) -> Fit:
    """The `fit` in the module that bears the recipe's name."""
    fit: Fit = importlib.import_module(f"{recipes.__name__}.{recipe}").fit
    return fit


def scorable(purpose: Purpose, inputs: Sequence[Fed], cases: Cases) -> Array:
    """[cases]: whether scoring would give each case a score from such a head."""
    by_case = zip(*(cases.has(fed) for fed in inputs), strict=True)
    return np.array(
        [can_score(purpose, inputs, list(compress(inputs, has))) for has in by_case], bool
    )


def is_learned_from(cases: Cases, is_test: Array, settings: Settings) -> Array:
    """[cases]: those that are not tested and, by date, came before all that are."""
    if settings.by_date and cases.days is not None and is_test.any():
        return np.asarray(cases.days < cases.days[is_test].min())
    return ~is_test


def training_fold(
    cases: Cases, is_test: Array, settings: Settings, share: float = 1, seed: int = 0
) -> Cases:
    """With those further cases that are of no tested patient, and by date are no later."""
    training = cases[is_learned_from(cases, is_test, settings)]

    def allowed(further: Cases) -> Cases:
        is_allowed = ~np.isin(further.patients, cases.patients[is_test])
        if settings.by_date and training.days is not None and further.days is not None:
            is_earlier = further.days <= training.days.max()
            is_dated = (further.days > 0) | np.isin(further.patients, training.patients)
            is_allowed &= is_earlier & is_dated
        return further[is_allowed]

    if cases.graded:
        training = replace(training, graded=_thinned(allowed(cases.graded), share, seed))
    if cases.counted:
        training = training.joined(allowed(cases.counted))
    return _thinned(training, share, seed)


def _thinned(cases: Cases, share: float, seed: int) -> Cases:
    if share == 1:
        return cases
    parts = deal(cases.patients, cases.strata, THINNING_PARTS, np.random.default_rng(seed))
    return cases[parts < THINNING_PARTS * share]


def _fit_fold(cases: Cases, settings: Settings, number: int, progress: TrainingProgress) -> Heads:
    """The recipe's heads and, where there are pictures, one that sees only their background."""
    if not cases.classes and not {0, 1} <= set(cases.labels):
        raise UserError("Too little to train on: a fold was left with only one outcome.")
    rng = np.random.default_rng([settings.seed, FITTING_STREAM, number])
    torch.manual_seed(int(rng.integers(TORCH_SEEDS)))
    torch.backends.cudnn.deterministic = True
    run = Run(settings, rng, progress.curve)
    heads = fit_of(settings.recipe)(cases, run)
    for fed in cases.features:
        if isinstance(fed, ModelInput) and fed.encoder == BACKGROUND:
            background = DirectInput(fed, nn.Identity())
            heads[Comparator.BACKGROUND] = fit_joint(cases, run, direct=[background])
    return heads


class _FinishedHead(NamedTuple):
    purpose: Purpose
    fitted: Fitted
    module: nn.Module
    """Gives scores, or the classes' probabilities."""
    cut_off: float
    """NaN for classes."""


def _finished(
    purpose: Purpose, fitted: Fitted, training: Cases, settings: Settings
) -> _FinishedHead:
    if purpose in training.classes:
        return _FinishedHead(purpose, fitted, fitted.module, math.nan)
    if fitted.is_calibrated:
        return _FinishedHead(purpose, fitted, Scores(fitted.module), float(training.labels.mean()))
    if settings.borrows and fitted.inner is not None:
        calibration = adjust(fitted.module, fitted.inner, training)
    else:
        calibration = calibrate(fitted.module, fitted.inner, training.labels)
    return _FinishedHead(purpose, fitted, calibration.scores, calibration.cut_off)


def _is_shipped(split: Split, settings: Settings) -> bool:
    """The final model is the fit on all the data, or else the first round's folds together."""
    if settings.plan.refit:
        return not split.is_test.any()
    return split.round == 0


def _tested(head: _FinishedHead, cases: Cases, split: Split, seconds: float) -> FoldResult | None:
    """None if the head can score none of the test cases."""
    inputs = head.fitted.inputs
    rows = np.flatnonzero(split.is_test & scorable(head.purpose, inputs, cases))
    if not len(rows):
        return None
    return FoldResult(
        round=split.round,
        rows=rows,
        outputs=predict(head.module, inputs, cases[rows]),
        cut_off=head.cut_off,
        curve=head.fitted.curve,
        choices=head.fitted.choices,
        seconds=seconds,
    )
