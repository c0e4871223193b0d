"""Turki & Wei 2022: a small network on 20×20 pixels, trained from scratch."""

from torch import nn

from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.fitting import Fitted, Heads, Run
from embryo_core.training.estimators.keras_like import RMSPROP, Pixels, fit_network, sequential
from embryo_core.training.estimators.networks import Schedule

# The paper does not give it. docs/methods.md lists it as our choice.
EPOCHS = 40


def fit(cases: Cases, run: Run) -> Heads:
    return {cases.latest_slot: fit_for(cases, run, EPOCHS)}


def fit_for(cases: Cases, run: Run, epochs: int) -> Fitted:
    """A new network, trained for so many epochs."""
    return fit_network(network(), Schedule(RMSPROP, epochs), cases, run)


def network() -> nn.Module:
    return sequential(
        Pixels(20),
        nn.Conv2d(3, 120, 5, padding=2),
        nn.ReLU(),
        nn.AvgPool2d(2),
        nn.Flatten(),
        nn.Linear(12_000, 512),
        nn.ReLU(),
        nn.Dropout(0.5),
        nn.Linear(512, 512),
        nn.ReLU(),
        nn.Dropout(0.5),
        nn.Linear(512, 2),
    )
