"""The training loop for networks with layers of their own."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from embryo_core.common.arrays import Array
from embryo_core.training.estimators.fitting import Curve, Run, balanced, device, tensor


class Odds(nn.Module):
    """Two-class networks as members: logits [cases, networks]."""

    def __init__(self, networks: list[nn.Module]) -> None:
        super().__init__()
        self.networks = nn.ModuleList(networks)

    def forward(self, x: Tensor) -> Tensor:
        outputs = [network(x) for network in self.networks]
        return torch.stack([output[:, 1] - output[:, 0] for output in outputs], 1)


def train_network(
    network: nn.Module,
    optimiser: Callable[[list[nn.Parameter]], torch.optim.Optimizer],
    views: Array,
    labels: Array,
    run: Run,
    slot: str,
    epochs: int,
    batch: int = 32,
    weigh_classes: bool = False,
) -> Curve:
    """Cross-entropy over [cases, views, features], with one view of each case an epoch."""
    on = device()
    network.to(on).train()
    stepper = optimiser(list(network.parameters()))
    truth = torch.from_numpy(labels).long().to(on)
    weights = tensor(balanced(labels) if weigh_classes else np.ones(len(labels))).to(on)
    curve: Curve = {"training": [], "training_accuracy": []}
    for _ in range(epochs):
        loss_sum = right = torch.zeros((), device=on)
        # Even batches, since batch normalisation fails on a last one of a single case.
        for rows in np.array_split(run.rng.permutation(len(labels)), -(-len(labels) // batch)):
            view = run.rng.integers(views.shape[1] if run.settings.augment else 1, size=len(rows))
            logits = network(tensor(views[rows, view]).to(on))
            loss = (cross_entropy(logits, truth[rows], reduction="none") * weights[rows]).mean()
            stepper.zero_grad(set_to_none=False)
            loss.backward()
            stepper.step()
            loss_sum = loss_sum + loss.detach() * len(rows)
            right = right + (logits.argmax(1) == truth[rows]).sum()
        curve["training"].append(float(loss_sum) / len(labels))
        curve["training_accuracy"].append(float(right) / len(labels))
        run.show_curve(slot, curve)
    network.zero_grad()
    network.cpu().eval()
    return curve
