"""Turki & Wei 2022: a small network, two boosted versions of it, LeNet and AlexNet."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from embryo_core.common.arrays import Array
from embryo_core.evaluation.metrics import confusion_figures
from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.fitting import Curve, Fitted, Run, predict
from embryo_core.training.estimators.networks import Odds, train_network

# The paper gives none of these four. docs/methods.md lists them as our choices.
EPOCHS = {"dl": 40, "lenet": 40, "alexnet": 20}
ENSEMBLES, ROUNDS = 2, 3
BOOSTED_EPOCHS = (15, 30)

# Keras' defaults.
RMSPROP = partial(torch.optim.RMSprop, lr=1e-3, alpha=0.9, eps=1e-7)
ADAM = partial(torch.optim.Adam, lr=1e-3, eps=1e-7, fused=True)


class Pixels(nn.Module):
    """Flat RGB from 0 to 255, to [cases, 3, side, side] from 0 to 1."""

    def __init__(self, side: int) -> None:
        super().__init__()
        self.side = side

    def forward(self, flat: Tensor) -> Tensor:
        return flat.reshape(-1, self.side, self.side, 3).permute(0, 3, 1, 2) / 255


def _keras_like(*layers: nn.Module) -> nn.Sequential:
    for layer in layers:
        if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
    return nn.Sequential(*layers)


def dl() -> nn.Sequential:
    return _keras_like(
        *(Pixels(20), nn.Conv2d(3, 120, 5, padding=2), nn.ReLU(), nn.AvgPool2d(2), nn.Flatten()),
        *(nn.Linear(12_000, 512), nn.ReLU(), nn.Dropout(0.5)),
        *(nn.Linear(512, 512), nn.ReLU(), nn.Dropout(0.5)),
        nn.Linear(512, 2),
    )


def lenet() -> nn.Sequential:
    return _keras_like(
        *(Pixels(32), nn.Conv2d(3, 6, 5), nn.ReLU(), nn.AvgPool2d(2)),
        *(nn.Conv2d(6, 16, 5), nn.ReLU(), nn.AvgPool2d(2), nn.Flatten()),
        *(nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 2)),
    )


def alexnet() -> nn.Sequential:
    return _keras_like(
        Pixels(224),
        *(nn.Conv2d(3, 96, 11, stride=4), nn.ReLU(), nn.MaxPool2d(2), nn.BatchNorm2d(96)),
        *(nn.Conv2d(96, 256, 5), nn.ReLU(), nn.MaxPool2d(2), nn.BatchNorm2d(256)),
        *(nn.Conv2d(256, 384, 3), nn.ReLU(), nn.BatchNorm2d(384)),
        *(nn.Conv2d(384, 384, 3), nn.ReLU(), nn.BatchNorm2d(384)),
        *(nn.Conv2d(384, 256, 3), nn.ReLU(), nn.MaxPool2d(2), nn.BatchNorm2d(256), nn.Flatten()),
        *(nn.Linear(1024, 4096), nn.ReLU(), nn.Dropout(0.4), nn.BatchNorm1d(4096)),
        *(nn.Linear(4096, 4096), nn.ReLU(), nn.Dropout(0.4), nn.BatchNorm1d(4096)),
        nn.Linear(4096, 2),
    )


NETWORKS: dict[str, tuple[Callable[[], nn.Module], Callable[..., torch.optim.Optimizer]]] = {
    "dl": (dl, RMSPROP),
    "lenet": (lenet, ADAM),
    "alexnet": (alexnet, ADAM),
}
Reweigh = Callable[[Array], Array]
"""From whether each network so far was right (1) or wrong (-1), to which cases count as right."""
UPDATES: dict[str, Reweigh] = {
    "b1dl": lambda right: right[-1],
    "b2dl": lambda right: np.sign(right.sum(0)),
}


def fit(cases: Cases, run: Run) -> dict[str, Fitted]:
    slot, recipe = str(cases.moments[-1]), run.settings.recipe
    name = f"{slot}.{run.settings.encoders[0]}"
    if recipe in UPDATES:
        ensembles = [_boost(cases, name, run, UPDATES[recipe]) for _ in range(ENSEMBLES)]
        return {slot: max(ensembles, key=lambda fitted: _training_score(fitted, cases))}
    module, curve = _train(recipe, cases, name, run, EPOCHS[recipe])
    return {slot: Fitted(module, [name], curve=curve)}


def _train(kind: str, cases: Cases, name: str, run: Run, epochs: int) -> tuple[nn.Module, Curve]:
    build, optimiser = NETWORKS[kind]
    network = build()
    curve = train_network(
        network, optimiser, cases.features[name], cases.labels, run, cases.moments[-1], epochs
    )
    return Odds([network]), curve


class Vote(nn.Module):
    """The weighted majority. A trace of each network's confidence breaks ties in rank."""

    def __init__(self, networks: list[nn.Module], says: list[float]) -> None:
        super().__init__()
        self.networks, self.says = nn.ModuleList(networks), says

    def forward(self, x: Tensor) -> Tensor:
        logits = torch.cat([network(x) for network in self.networks], 1)
        votes = logits.sign() + 0.05 * torch.tanh(logits / 4)
        return (votes * torch.tensor(self.says)).sum(1, keepdim=True)


def _boost(cases: Cases, name: str, run: Run, update: Reweigh) -> Fitted:
    epochs = int(run.rng.integers(BOOSTED_EPOCHS[0], BOOSTED_EPOCHS[1] + 1))
    weights = np.full(len(cases), 1 / len(cases))
    networks, says, right = [], [], []
    sample = cases
    for _ in range(ROUNDS):
        network, curve = _train("dl", sample, name, run, epochs)
        right.append(np.where((predict(network, [name], cases)[:, 0] > 0) == cases.labels, 1, -1))
        error = np.clip(weights[right[-1] < 0].sum(), 0.01, 0.499)
        networks.append(network)
        says.append(0.5 * float(np.log((1 - error) / error)))
        weights = weights * np.exp(-says[-1] * update(np.array(right)))
        weights /= weights.sum()
        sample = cases[run.rng.choice(len(cases), len(cases), p=weights)]
    return Fitted(Vote(networks, says), [name], curve=curve)


def _training_score(fitted: Fitted, cases: Cases) -> float:
    """What the paper calls AUC: balanced accuracy on the training set."""
    called = predict(fitted.module, fitted.inputs, cases)[:, 0] > 0
    return confusion_figures(cases.labels, called)["balanced_accuracy"]
