"""Ordered grades: one hidden scale for each part, and the chance of lying above each step on it."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from embryo_core.training.data.cases import UNKNOWN, Cases
from embryo_core.training.estimators.calibration import calibrate
from embryo_core.training.estimators.fitting import Fitted, Run
from embryo_core.training.estimators.ridge import fit_ridge


class Ordered(nn.Module):
    def __init__(self, scale: nn.Module, steps: list[nn.Module]) -> None:
        super().__init__()
        self.scale, self.steps = scale, nn.ModuleList(steps)

    def forward(self, *inputs: Tensor) -> Tensor:
        place = self.scale(*inputs)
        above = [torch.ones_like(place[:, 0])]
        for step in self.steps:
            above.append(torch.minimum(step(place).mean(1), above[-1]))
        return torch.stack(above, 1) - torch.stack([*above[1:], torch.zeros_like(above[0])], 1)


def fit(cases: Cases, run: Run) -> dict[str, Fitted]:
    heads = {}
    for part, grades in cases.targets.items():
        scale = fit_ridge(cases, grades, run)
        steps = [
            calibrate(
                replace(scale, module=nn.Identity()),
                np.where(grades == UNKNOWN, UNKNOWN, grades > grade),
            )[0]
            for grade in range(len(cases.classes[part]) - 1)
        ]
        heads[part] = Fitted(Ordered(scale.module, steps), scale.inputs, notes=scale.notes)
    return heads
