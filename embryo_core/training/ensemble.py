"""The folds' heads as the one module that is shipped."""

import torch
from torch import Tensor, nn

from embryo_core.training.data.cases import Fed


class Ensemble(nn.Module):
    """All folds' members side by side or, for classes, their mean probabilities."""

    def __init__(self, has_classes: bool) -> None:
        super().__init__()
        self.has_classes = has_classes
        self.folds = nn.ModuleList()
        self.fold_inputs: list[list[Fed]] = []

    def add(self, module: nn.Module, inputs: list[Fed]) -> None:
        """Take in a fold's head. Its inputs may differ from another fold's."""
        self.folds.append(module)
        self.fold_inputs.append(inputs)

    @property
    def inputs(self) -> list[Fed]:
        """All that any fold takes, in the order of `forward`'s arguments."""
        return list(dict.fromkeys(fed for inputs in self.fold_inputs for fed in inputs))

    def forward(self, *tensors: Tensor) -> Tensor:
        given = dict(zip(self.inputs, tensors, strict=True))
        outputs = [
            module(*(given[fed] for fed in inputs))
            for module, inputs in zip(self.folds, self.fold_inputs, strict=True)
        ]
        return torch.stack(outputs).mean(0) if self.has_classes else torch.cat(outputs, 1)
