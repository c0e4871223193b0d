"""A classifier of stages, with a hidden layer that early-stage models can build on."""

from functools import partial

import torch
from torch import nn

from embryo_core.common.arrays import Array
from embryo_core.records.words import STAGE
from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.fitting import Curve, Fitted, Run, tensor
from embryo_core.training.estimators.heads import DROPOUT, Standardise
from embryo_core.training.estimators.networks import train_network

UNITS = 320
STEPS, BATCH = 400, 64


def fit(cases: Cases, run: Run) -> dict[str, Fitted]:
    (name,) = cases.features
    network, curve = fit_classifier(
        cases.features[name], cases.targets[STAGE], len(cases.classes[STAGE]), run, STAGE
    )
    return {STAGE: Fitted(nn.Sequential(network, nn.Softmax(1)), [name], curve=curve)}


def fit_classifier(
    views: Array, stages: Array, count: int, run: Run, slot: str
) -> tuple[nn.Sequential, Curve]:
    """The network's first part ends at the hidden layer."""
    units = run.settings.transfer_units or UNITS
    standardise = Standardise(tensor(views).flatten(0, 1))
    hidden = nn.Sequential(
        standardise, nn.Dropout(DROPOUT), nn.Linear(views.shape[2], units), nn.ReLU()
    )
    network = nn.Sequential(hidden, nn.Dropout(DROPOUT), nn.Linear(units, count))
    optimiser = partial(torch.optim.AdamW, lr=5e-4, weight_decay=0.05)
    epochs = max(5, min(100, STEPS * BATCH // len(stages)))
    return network, train_network(network, optimiser, views, stages, run, slot, epochs, BATCH, True)
