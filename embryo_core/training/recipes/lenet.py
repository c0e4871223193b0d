"""LeNet on 32×32 pixels, as Turki & Wei 2022 use it for a baseline."""

from torch import nn

from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.fitting import Heads, Run
from embryo_core.training.estimators.keras_like import ADAM, Pixels, fit_network, sequential
from embryo_core.training.estimators.networks import Schedule

# The paper does not give it. docs/methods.md lists it as our choice.
EPOCHS = 40


def fit(cases: Cases, run: Run) -> Heads:
    return {cases.latest_slot: fit_network(network(), Schedule(ADAM, EPOCHS), cases, run)}


def network() -> nn.Module:
    return sequential(
        Pixels(32),
        nn.Conv2d(3, 6, 5),
        nn.ReLU(),
        nn.AvgPool2d(2),
        nn.Conv2d(6, 16, 5),
        nn.ReLU(),
        nn.AvgPool2d(2),
        nn.Flatten(),
        nn.Linear(400, 120),
        nn.ReLU(),
        nn.Linear(120, 84),
        nn.ReLU(),
        nn.Linear(84, 2),
    )
