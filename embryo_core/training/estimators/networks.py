"""The training loop for networks with layers of their own."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.utils.class_weight import compute_sample_weight
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from embryo_core.common.arrays import Array
from embryo_core.records.words import Slot
from embryo_core.training.estimators.fitting import Run, device, tensor
from embryo_core.training.progress import TRAINING_ACCURACY, TRAINING_LOSS, Curve


@dataclass(frozen=True)
class Schedule:
    """How a network is trained."""

    optimiser: Callable[[list[nn.Parameter]], torch.optim.Optimizer]
    epochs: int
    batch: int = 32
    balanced: bool = False
    """Whether each class weighs the same, however many cases it has."""


class LogOdds(nn.Module):
    """Two-class networks as the members of an ensemble: gives logits [cases, networks]."""

    def __init__(self, networks: Sequence[nn.Module]) -> None:
        super().__init__()
        self.networks = nn.ModuleList(networks)

    def forward(self, features: Tensor) -> Tensor:
        outputs = [network(features) for network in self.networks]
        return torch.stack([output[:, 1] - output[:, 0] for output in outputs], 1)


def train_network(
    network: nn.Module, schedule: Schedule, views: Array, labels: Array, run: Run, slot: Slot
) -> Curve:
    """Cross-entropy on class numbers [cases], with one of `views` [cases, views, features] each."""
    processor = device()
    network.to(processor).train()
    optimiser = schedule.optimiser(list(network.parameters()))
    truth = torch.from_numpy(labels).long().to(processor)
    weights = compute_sample_weight("balanced" if schedule.balanced else None, labels)
    case_weights = tensor(weights).to(processor)
    usable_views = views.shape[1] if run.settings.augment else 1
    batches = math.ceil(len(labels) / schedule.batch)

    curve: Curve = {TRAINING_LOSS: [], TRAINING_ACCURACY: []}
    for _ in range(schedule.epochs):
        total_loss = torch.zeros((), device=processor)
        right_calls = torch.zeros((), device=processor)
        # Even batches, since batch normalisation fails on a last one of a single case.
        for rows in np.array_split(run.rng.permutation(len(labels)), batches):
            drawn_views = run.rng.integers(usable_views, size=len(rows))
            logits = network(tensor(views[rows, drawn_views]).to(processor))
            losses = cross_entropy(logits, truth[rows], reduction="none")
            loss = (losses * case_weights[rows]).mean()
            optimiser.zero_grad(set_to_none=False)
            loss.backward()
            optimiser.step()
            total_loss += loss.detach() * len(rows)
            right_calls += (logits.argmax(1) == truth[rows]).sum()
        curve[TRAINING_LOSS].append(float(total_loss) / len(labels))
        curve[TRAINING_ACCURACY].append(float(right_calls) / len(labels))
        run.show_curve(slot, curve)
    network.zero_grad()
    network.cpu().eval()
    return curve
