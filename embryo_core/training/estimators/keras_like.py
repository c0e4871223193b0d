"""Networks on whole pictures, set up as Keras would, since Turki & Wei 2022 used its defaults."""

from functools import partial

import torch
from torch import Tensor, nn

from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.fitting import Fitted, Run
from embryo_core.training.estimators.networks import LogOdds, Schedule, train_network

RMSPROP = partial(torch.optim.RMSprop, lr=1e-3, alpha=0.9, eps=1e-7)
ADAM = partial(torch.optim.Adam, lr=1e-3, eps=1e-7, fused=True)


class Pixels(nn.Module):
    """Flat RGB from 0 to 255, to [cases, 3, side, side] from 0 to 1."""

    def __init__(self, side: int) -> None:
        super().__init__()
        self.side = side

    def forward(self, flat: Tensor) -> Tensor:
        return flat.reshape(-1, self.side, self.side, 3).permute(0, 3, 1, 2) / 255


def sequential(*layers: nn.Module) -> nn.Sequential:
    """The layers, with Glorot's uniform weights and no bias to start from."""
    for layer in layers:
        if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
    return nn.Sequential(*layers)


def fit_network(network: nn.Module, schedule: Schedule, cases: Cases, run: Run) -> Fitted:
    """Train a two-class network on the latest picture, through the recipe's one encoder."""
    (encoder,) = run.settings.encoders
    fed = cases.latest_input(encoder)
    views = cases.features[fed]
    curve = train_network(network, schedule, views, cases.labels, run, cases.latest_slot)
    return Fitted(LogOdds([network]), [fed], curve=curve)
