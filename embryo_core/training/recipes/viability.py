"""Mapstone et al. 2024: an ensemble for each moment. Beyond the paper, one stacked over them."""

import numpy as np
from torch import nn

from embryo_core.records.words import STACKED, STAGE, Moment
from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.fitting import Fitted, Run
from embryo_core.training.estimators.heads import fit_heads
from embryo_core.training.estimators.joint import fit_joint
from embryo_core.training.recipes.stages import fit_classifier


def fit(cases: Cases, run: Run) -> dict[str, Fitted]:
    names = {moment: f"{moment}.{run.settings.backbone}" for moment in cases.moments}
    hidden = _stage_layer(cases, list(names.values()), run) if run.settings.transfer_units else None
    heads = {
        str(moment): fit_heads(
            cases, name, run, moment, None if moment == Moment.BLASTOCYST else hidden
        )
        for moment, name in names.items()
    }
    if len(heads) > 1:
        heads[STACKED] = fit_joint(cases, run, list(heads.values()))
    return heads


def _stage_layer(cases: Cases, names: list[str], run: Run) -> nn.Module:
    """The hidden layer of a stage classifier that has seen only this fold's training embryos."""
    views = min(cases.features[name].shape[1] for name in names)
    pictures = [cases.features[name][cases.has(name), :views] for name in names]
    stages = np.repeat(np.arange(len(names)), [len(own) for own in pictures])
    network, _ = fit_classifier(np.concatenate(pictures), stages, len(names), run, STAGE)
    return network[0]
