"""Mapstone et al. 2024: an ensemble for each moment. Beyond the paper, one stacked over them."""

from collections.abc import Collection

import numpy as np
from torch import nn

from embryo_core.models.inputs import ModelInput
from embryo_core.records.words import EARLY_MOMENTS, Slot
from embryo_core.training.data.cases import Cases, picture_input
from embryo_core.training.estimators.fitting import Heads, Run
from embryo_core.training.estimators.heads import fit_heads
from embryo_core.training.estimators.joint import fit_joint
from embryo_core.training.estimators.picture import fit_picture
from embryo_core.training.estimators.start import start_alone
from embryo_core.training.recipes.stages import fit_classifier


def fit(cases: Cases, run: Run) -> Heads:
    inputs = {moment: picture_input(moment, run.settings.backbone) for moment in cases.moments}
    stage_layer = None
    if run.settings.transfer_units:
        stage_layer = _stage_layer(cases, inputs.values(), run)
    heads: Heads = {}
    for moment, fed in inputs.items():
        slot = Slot.of(moment)
        if stage_layer and moment in EARLY_MOMENTS:
            heads[slot] = fit_heads(cases, fed, run, slot, stage_layer)
        else:
            heads[slot] = fit_picture(cases, fed, run, slot)
    if len(heads) > 1:
        heads[Slot.STACKED] = fit_joint(cases, run, list(heads.values()))
    return heads | start_alone(cases, cases.latest_slot)


def _stage_layer(cases: Cases, inputs: Collection[ModelInput], run: Run) -> nn.Module:
    """The hidden layer of a stage classifier that has seen only this fold's training embryos."""
    view_count = min(cases.features[fed].shape[1] for fed in inputs)
    by_moment = [cases.features[fed][cases.has(fed), :view_count] for fed in inputs]
    stages = np.repeat(np.arange(len(inputs)), [len(pictures) for pictures in by_moment])
    return fit_classifier(np.concatenate(by_moment), stages, len(inputs), run).up_to_hidden_layer
