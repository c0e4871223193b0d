"""AlexNet on 224×224 pixels, as Turki & Wei 2022 use it for a baseline."""

from torch import nn

from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.fitting import Heads, Run
from embryo_core.training.estimators.keras_like import ADAM, Pixels, fit_network, sequential
from embryo_core.training.estimators.networks import Schedule

# The paper does not give it. docs/methods.md lists it as our choice.
EPOCHS = 20


def fit(cases: Cases, run: Run) -> Heads:
    return {cases.latest_slot: fit_network(network(), Schedule(ADAM, EPOCHS), cases, run)}


def network() -> nn.Module:
    return sequential(
        Pixels(224),
        *_convolution(nn.Conv2d(3, 96, 11, stride=4), pooled=True),
        *_convolution(nn.Conv2d(96, 256, 5), pooled=True),
        *_convolution(nn.Conv2d(256, 384, 3), pooled=False),
        *_convolution(nn.Conv2d(384, 384, 3), pooled=False),
        *_convolution(nn.Conv2d(384, 256, 3), pooled=True),
        nn.Flatten(),
        *_dense(nn.Linear(1024, 4096)),
        *_dense(nn.Linear(4096, 4096)),
        nn.Linear(4096, 2),
    )


def _convolution(layer: nn.Conv2d, pooled: bool) -> list[nn.Module]:
    layers: list[nn.Module] = [layer, nn.ReLU()]
    if pooled:
        layers.append(nn.MaxPool2d(2))
    return [*layers, nn.BatchNorm2d(layer.out_channels)]


def _dense(layer: nn.Linear) -> list[nn.Module]:
    return [layer, nn.ReLU(), nn.Dropout(0.4), nn.BatchNorm1d(layer.out_features)]
