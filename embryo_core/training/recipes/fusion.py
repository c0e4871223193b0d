"""Miyagi et al. 2020: the picture and the ten factors in one model."""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from embryo_core.evaluation.auc import roc_auc
from embryo_core.models.card import FACTORS
from embryo_core.records.words import FUSION
from embryo_core.training.data.cases import INNER_FOLDS, Cases, member_masks
from embryo_core.training.estimators.fitting import Fitted, Run, out_of_bag, predict
from embryo_core.training.estimators.heads import fit_heads
from embryo_core.training.estimators.joint import Expand, fit_joint
from embryo_core.training.estimators.networks import Odds, train_network
from embryo_core.training.recipes.clinical import factor_curves

PICTURE_ALONE, FACTORS_ALONE = "picture_alone", "factors_alone"
EPOCHS, MOST_VIEWS = 15, 20_000


def fit(cases: Cases, run: Run) -> dict[str, Fitted]:
    branches = {}
    if run.settings.picture_branch != "cnn":
        branches["backbone"] = backbone_branch(cases, run)
    if run.settings.picture_branch != "backbone":
        branches["cnn"] = _cnn_branch(cases, run)

    def validation_auc(name: str) -> float:
        inner = np.asarray(branches[name].inner)
        return roc_auc(cases.labels[np.isfinite(inner)], inner[np.isfinite(inner)])

    chosen = max(branches, key=validation_auc)
    heads = with_factors(branches[chosen], cases, run)
    heads[FUSION].notes["picture_branch"] = chosen
    return heads


def backbone_branch(cases: Cases, run: Run) -> Fitted:
    return fit_heads(cases, f"{cases.moments[-1]}.{run.settings.backbone}", run, FUSION)


def with_factors(
    picture: Fitted, cases: Cases, run: Run, expand: Expand | None = None
) -> dict[str, Fitted]:
    """The joint model, and each half alone to judge it by."""
    curves = factor_curves(cases, run)
    joint = fit_joint(cases, run, [picture], FACTORS, curves, expand)
    joint.curve = picture.curve
    alone = fit_joint(cases, run, own=FACTORS, encode=curves)
    return {FUSION: joint, PICTURE_ALONE: picture, FACTORS_ALONE: alone}


class SmallCnn(nn.Module):
    """Ten layers on 50×50 pixels. The paper only describes its network, so this one is ours."""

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
        return self.layers(flat.reshape(-1, 1, 50, 50))


def _cnn_branch(cases: Cases, run: Run) -> Fitted:
    name = f"{cases.moments[-1]}.grey50"
    masks = member_masks(cases, INNER_FOLDS, run.rng)
    networks: list[nn.Module] = [SmallCnn() for _ in range(INNER_FOLDS)]
    optimiser = partial(torch.optim.Adam, lr=2e-3, weight_decay=run.settings.l2 or 0.001)
    epochs = max(3, min(EPOCHS, MOST_VIEWS // len(cases)))
    for network, rows in zip(networks, masks.T, strict=True):
        views, labels = cases.features[name][rows], cases.labels[rows]
        curve = train_network(
            network, optimiser, views, labels, run, FUSION, epochs, weigh_classes=True
        )
    module = Odds(networks)
    return Fitted(module, [name], out_of_bag(predict(module, [name], cases), masks), curve)
