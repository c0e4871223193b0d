"""Ordered grades: one hidden scale for each part, and the chance of lying above each step on it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from embryo_core.training.data.cases import UNKNOWN, Cases
from embryo_core.training.estimators.calibration import calibrate
from embryo_core.training.estimators.fitting import Fitted, Heads, Run
from embryo_core.training.estimators.ridge import fit_ridge


class OrderedGrades(nn.Module):
    """From embeddings to each grade's probability, [cases, grades]."""

    def __init__(self, scale: nn.Module, steps: Sequence[nn.Module]) -> None:
        super().__init__()
        self.scale = scale
        self.steps = nn.ModuleList(steps)

    def forward(self, *inputs: Tensor) -> Tensor:
        place = self.scale(*inputs)
        # The chance of each grade or a later one. It may not rise from one to the next.
        at_least = [torch.ones_like(place[:, 0])]
        for step in self.steps:
            at_least.append(torch.minimum(step(place).mean(1), at_least[-1]))
        beyond = [*at_least[1:], torch.zeros_like(at_least[0])]
        return torch.stack(at_least, 1) - torch.stack(beyond, 1)


def fit(cases: Cases, run: Run) -> Heads:
    heads: Heads = {}
    for part, grades in cases.class_numbers.items():
        scale = fit_ridge(cases, grades, run)
        steps = []
        for grade in range(len(cases.classes[part]) - 1):
            is_beyond = np.where(grades == UNKNOWN, UNKNOWN, grades > grade)
            steps.append(calibrate(nn.Identity(), scale.inner, is_beyond).scores)
        module = OrderedGrades(scale.module, steps)
        heads[part] = Fitted(module, scale.inputs, choices=scale.choices)
    return heads
