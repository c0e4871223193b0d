"""Turn a fold's logits into scores, using only what was held out inside that fold."""

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from embryo_core.common.arrays import Array
from embryo_core.training.estimators.fitting import Fitted

# In logits for each standard deviation. With no signal the order is kept, and never turned over.
LEAST_SLOPE = 0.05


class Scores(nn.Module):
    def __init__(self, logits: nn.Module, slope: float = 1, offset: float = 0) -> None:
        super().__init__()
        self.logits, self.slope, self.offset = logits, slope, offset

    def forward(self, *inputs: Tensor) -> Tensor:
        return torch.sigmoid(self.slope * self.logits(*inputs) + self.offset)


def calibrate(fitted: Fitted, labels: Array) -> tuple[nn.Module, float]:
    """Platt's method. Returns the module that gives scores, and their cut-off."""
    if fitted.inner is None:
        return Scores(fitted.module), 0.5
    known = np.isfinite(fitted.inner) & (labels >= 0)
    inner, labels = fitted.inner[known], labels[known]
    if len(set(labels)) < 2:
        return Scores(fitted.module), 0.5
    centre, scale = float(inner.mean()), float(inner.std()) + 1e-6
    standard = (inner - centre) / scale
    # Platt's softened targets keep a perfect split of a few cases from giving certainty.
    yes, no = labels.sum(), (1 - labels).sum()
    soft = np.where(labels, (yes + 1) / (yes + 2), 1 / (no + 2))
    line = LogisticRegression(C=100).fit(
        np.tile(standard, 2)[:, None], np.repeat([1, 0], len(labels)), np.append(soft, 1 - soft)
    )
    slope, offset = max(float(line.coef_[0, 0]), LEAST_SLOPE), float(line.intercept_[0])
    # Halfway between the classes' means: near the ROC's corner, and far steadier than that point.
    halfway = (standard[labels == 1].mean() + standard[labels == 0].mean()) / 2
    cut_off = float(1 / (1 + np.exp(-slope * halfway - offset)))
    return Scores(fitted.module, slope / scale, offset - slope * centre / scale), cut_off
