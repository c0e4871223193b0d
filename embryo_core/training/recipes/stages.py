"""A classifier of stages, with a hidden layer that early-stage models can build on."""

from functools import partial
from typing import NamedTuple

import torch
from torch import nn

from embryo_core.common.arrays import Array
from embryo_core.records.words import Slot
from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.fitting import Fitted, Heads, Run, tensor
from embryo_core.training.estimators.heads import DROPOUT
from embryo_core.training.estimators.networks import Schedule, train_network
from embryo_core.training.estimators.standardise import Standardise
from embryo_core.training.progress import Curve

HIDDEN_UNITS = 320
OPTIMISER = partial(torch.optim.AdamW, lr=5e-4, weight_decay=0.05)
BATCH = 64
# It trains for about this many steps, within the limits on epochs.
STEPS = 400
FEWEST_EPOCHS = 5
MOST_EPOCHS = 100


class Classifier(NamedTuple):
    network: nn.Module
    """From embeddings to logits [cases, stages]."""
    up_to_hidden_layer: nn.Module
    curve: Curve


def fit(cases: Cases, run: Run) -> Heads:
    (fed,) = cases.features
    stage_count = len(cases.classes[Slot.STAGE])
    stages = cases.class_numbers[Slot.STAGE]
    classifier = fit_classifier(cases.features[fed], stages, stage_count, run)
    module = nn.Sequential(classifier.network, nn.Softmax(1))
    return {Slot.STAGE: Fitted(module, [fed], curve=classifier.curve)}


def fit_classifier(views: Array, stages: Array, stage_count: int, run: Run) -> Classifier:
    """From `views` [pictures, views, features] to the class numbers in `stages` [pictures]."""
    units = run.settings.transfer_units or HIDDEN_UNITS
    hidden = nn.Sequential(
        Standardise(tensor(views).flatten(0, 1)),
        nn.Dropout(DROPOUT),
        nn.Linear(views.shape[2], units),
        nn.ReLU(),
    )
    network = nn.Sequential(hidden, nn.Dropout(DROPOUT), nn.Linear(units, stage_count))
    epochs = max(FEWEST_EPOCHS, min(MOST_EPOCHS, STEPS * BATCH // len(stages)))
    schedule = Schedule(OPTIMISER, epochs, BATCH, balanced=True)
    curve = train_network(network, schedule, views, stages, run, Slot.STAGE)
    return Classifier(network, hidden, curve)
