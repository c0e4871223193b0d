"""Fusion's own picture network. Miyagi et al. 2020 only describe theirs, so this one is ours."""

from functools import partial

import torch
from torch import Tensor, nn

from embryo_core.records.words import Slot
from embryo_core.training.data.cases import Cases
from embryo_core.training.data.folds import INNER_FOLDS, member_masks
from embryo_core.training.estimators.fitting import Fitted, Run, out_of_bag, predict
from embryo_core.training.estimators.networks import LogOdds, Schedule, train_network
from embryo_core.training.settings import SMALL_CNN_ENCODER

SIDE = 50
LEARNING_RATE = 2e-3
DEFAULT_L2 = 0.001
# A network is shown about this many views, within the limits on epochs.
VIEWS_SHOWN = 20_000
FEWEST_EPOCHS = 3
MOST_EPOCHS = 15


class SmallCnn(nn.Module):
    """Ten layers, from flat grey crops [cases, SIDE × SIDE] to two classes."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(1, 8, 5, stride=2),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Conv2d(8, 16, 3),
            nn.ReLU(),
            nn.AvgPool2d(3),
            nn.Flatten(),
            nn.Linear(16 * 3 * 3, 32),
            nn.ReLU(),
            nn.Linear(32, 2),
        )

    def forward(self, flat: Tensor) -> Tensor:
        return self.layers(flat.reshape(-1, 1, SIDE, SIDE))


def fit_small_cnns(cases: Cases, run: Run, slot: Slot) -> Fitted:
    """One network for each inner fold, on the latest picture."""
    fed = cases.latest_input(SMALL_CNN_ENCODER)
    masks = member_masks(cases, INNER_FOLDS, run.rng)
    networks = [SmallCnn() for _ in range(INNER_FOLDS)]
    schedule = Schedule(
        partial(torch.optim.Adam, lr=LEARNING_RATE, weight_decay=run.settings.l2 or DEFAULT_L2),
        epochs=max(FEWEST_EPOCHS, min(MOST_EPOCHS, VIEWS_SHOWN // len(cases))),
        balanced=True,
    )
    curves = [
        train_network(network, schedule, cases.features[fed][rows], cases.labels[rows], run, slot)
        for network, rows in zip(networks, masks.T, strict=True)
    ]
    module = LogOdds(networks)
    return Fitted(module, [fed], out_of_bag(predict(module, [fed], cases), masks), curves[-1])
