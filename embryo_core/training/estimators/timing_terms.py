"""How timings enter a last layer. No published rule or range has a say."""

import numpy as np
import torch
from torch import Tensor, nn

from embryo_core.models.inputs import TIMED
from embryo_core.records.timings import TIMING_INPUTS
from embryo_core.training.data.cases import Cases
from embryo_core.training.data.timings import seen_range, why_unused
from embryo_core.training.estimators.fitting import tensor
from embryo_core.training.estimators.joint import DirectInput


class TimingTerms(nn.Module):
    """Timings [cases, inputs] to two numbers each: itself, and its distance from the median.

    With both, a layer can learn that later is worse, or that too early and too late both are.
    What is missing or unused is NaN, which the layer takes for the mean of those that are known.
    So it has no number that tells whether a timing was annotated.
    """

    low: Tensor
    median: Tensor
    high: Tensor

    def __init__(self, cases: Cases) -> None:
        super().__init__()
        self.used: list[str] = []
        marks = np.full((3, len(TIMING_INPUTS)), np.nan)
        for column, values in enumerate(cases.as_scored(TIMED).T):
            if why_unused(values, cases.labels) is None:
                self.used.append(TIMING_INPUTS[column])
                low, high = seen_range(values)
                marks[:, column] = low, np.nanmedian(values), high
        for name, values in zip(("low", "median", "high"), marks, strict=True):
            self.register_buffer(name, tensor(values))

    def forward(self, timings: Tensor) -> Tensor:
        # The last term keeps a NaN, whatever the runtime's minimum and maximum make of it.
        held = torch.minimum(torch.maximum(timings, self.low), self.high) + 0 * timings
        centred = held - self.median
        return torch.cat([centred, centred.abs()], 1)


def timing_terms(cases: Cases) -> DirectInput:
    """Fitted to these cases, which are a training fold."""
    return DirectInput(TIMED, TimingTerms(cases.with_only(TIMED).labelled))


def timings_used(model: nn.Module) -> list[str]:
    """Those that any of its folds has learned from, in order."""
    folds = [part for part in model.modules() if isinstance(part, TimingTerms)]
    return [name for name in TIMING_INPUTS if any(name in fold.used for fold in folds)]
