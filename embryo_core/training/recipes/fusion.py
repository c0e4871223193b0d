"""Miyagi et al. 2020: the picture and the ten factors in one model. Timings may join them."""

from collections.abc import Callable

import numpy as np
from torch import Tensor

from embryo_core.evaluation.auc import roc_auc
from embryo_core.records.words import Comparator, Slot
from embryo_core.training.data.cases import UNKNOWN, Cases
from embryo_core.training.estimators.factor_terms import factor_terms
from embryo_core.training.estimators.fitting import Fitted, Heads, Run
from embryo_core.training.estimators.joint import fit_joint
from embryo_core.training.estimators.picture import fit_picture
from embryo_core.training.estimators.small_cnn import fit_small_cnns
from embryo_core.training.estimators.start import start_alone, with_start
from embryo_core.training.estimators.timing_terms import timing_terms
from embryo_core.training.settings import PictureBranch


def fit(cases: Cases, run: Run) -> Heads:
    branches = {}
    if PictureBranch.BACKBONE in run.settings.branches:
        branches[PictureBranch.BACKBONE] = backbone_branch(cases, run)
    if PictureBranch.CNN in run.settings.branches:
        branches[PictureBranch.CNN] = fit_small_cnns(cases, run, Slot.FUSION)
    chosen = max(branches, key=lambda kind: _validation_auc(branches[kind], cases))
    heads = with_factors(branches[chosen], cases, run)
    heads[Slot.FUSION].choices["picture_branch"] = chosen.value
    return heads


def backbone_branch(cases: Cases, run: Run) -> Fitted:
    """Heads on the frozen network, as the viability recipe fits them."""
    return fit_picture(cases, cases.latest_input(run.settings.backbone), run, Slot.FUSION)


def with_factors(
    picture: Fitted,
    cases: Cases,
    run: Run,
    more_columns: Callable[[Tensor, Tensor], Tensor] | None = None,
) -> Heads:
    """The joint model, and each part alone to judge it by."""
    timings = [timing_terms(cases)] if run.settings.uses_timings else []
    terms = with_start(cases, Slot.FUSION, [*factor_terms(cases, run, more_columns), *timings])
    joint = fit_joint(cases, run, [picture], terms)
    joint.curve = picture.curve
    heads: Heads = {
        Slot.FUSION: joint,
        Comparator.PICTURE_ALONE: picture,
        Comparator.FACTORS_ALONE: fit_joint(cases, run, direct=factor_terms(cases, run)),
        **start_alone(cases, Slot.FUSION),
    }
    if timings:
        heads[Comparator.TIMINGS_ALONE] = fit_joint(cases, run, direct=timings)
    return heads


def _validation_auc(branch: Fitted, cases: Cases) -> float:
    inner = np.asarray(branch.inner)
    validated = np.isfinite(inner) & (cases.labels != UNKNOWN)
    return roc_auc(cases.labels[validated], inner[validated])
