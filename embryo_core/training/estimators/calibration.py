"""Turn a fold's logits into scores, using only what was held out inside that fold."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from embryo_core.common.arrays import Array
from embryo_core.training.data.cases import UNKNOWN, Cases
from embryo_core.training.estimators.fitting import tensor
from embryo_core.training.estimators.likelihood import Likelihood
from embryo_core.training.estimators.logistic import regress
from embryo_core.training.estimators.shrinkage import INTERCEPT_SPREAD

# In logits for each standard deviation. With no signal the order is kept, and never turned over.
LEAST_SLOPE = 0.05
LEAST_SPREAD = 1e-6
# scikit-learn's C.
INVERSE_PENALTY = 100
EVEN_ODDS = 0.5
SLOPE_SPREAD = 0.5


class Scores(nn.Module):
    """A module's logits [cases, members] through a line and a sigmoid."""

    def __init__(self, logits: nn.Module, slope: float = 1, offset: float = 0) -> None:
        super().__init__()
        self.logits = logits
        self.slope = slope
        self.offset = offset

    def forward(self, *inputs: Tensor) -> Tensor:
        return torch.sigmoid(self.slope * self.logits(*inputs) + self.offset)


class Calibration(NamedTuple):
    scores: Scores
    cut_off: float
    """The score from which a case is called positive."""


def calibrate(logits: nn.Module, inner: Array | None, labels: Array) -> Calibration:
    """Platt's method (1999), on inner logits and labels that are each [cases].

    Without inner logits for both outcomes, the scores are the logits' plain sigmoid.
    """
    uncalibrated = Calibration(Scores(logits), EVEN_ODDS)
    if inner is None:
        return uncalibrated
    known = np.isfinite(inner) & (labels != UNKNOWN)
    if len(set(labels[known])) < 2:
        return uncalibrated

    centre = float(inner[known].mean())
    spread = float(inner[known].std()) + LEAST_SPREAD
    standard = (inner - centre) / spread
    slope, offset = _platt_line(standard[known], labels[known])
    return _calibration(
        logits, slope / spread, offset - slope * centre / spread, inner[known], labels[known]
    )


def adjust(logits: nn.Module, inner: Array, cases: Cases) -> Calibration:
    """For a head whose priors have already scaled its logits, so that the slope is held near 1.

    The counts take part, or a double transfer would count mostly when it failed. A heartbeat is no
    birth, and has no say.
    """
    is_known = np.isfinite(inner) & (cases.labels != UNKNOWN)
    if len(set(cases.labels[is_known])) < 2:
        return Calibration(Scores(logits), EVEN_ODDS)
    centre = float(np.nanmean(inner))
    columns = np.column_stack([np.nan_to_num(inner - centre), np.ones(len(cases))])
    learns = np.isfinite(inner) & ~cases.counts_heartbeats
    line = regress(
        tensor(columns),
        Likelihood(cases),
        torch.from_numpy(learns[:, None]),
        expected=torch.tensor([1, centre]),
        precision=torch.tensor([SLOPE_SPREAD, INTERCEPT_SPREAD]) ** -2,
    )
    slope, level = line.weights[:, 0].tolist()
    slope = max(slope, LEAST_SLOPE)
    return _calibration(
        logits, slope, level - slope * centre, inner[is_known], cases.labels[is_known]
    )


def _calibration(
    logits: nn.Module, slope: float, offset: float, inner: Array, labels: Array
) -> Calibration:
    # Halfway between the classes' means: near the ROC's corner, and far steadier than that point.
    halfway = (inner[labels == 1].mean() + inner[labels == 0].mean()) / 2
    return Calibration(Scores(logits, slope, offset), float(expit(slope * halfway + offset)))


def _platt_line(logits: Array, labels: Array) -> tuple[float, float]:
    """Slope and offset. Softened targets keep a perfect split of a few from giving certainty."""
    positives = labels.sum()
    negatives = len(labels) - positives
    targets = np.where(labels, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    # Each case enters as a yes and as a no, weighted by its target.
    line = LogisticRegression(C=INVERSE_PENALTY).fit(
        np.tile(logits, 2)[:, None],
        np.repeat([1, 0], len(labels)),
        sample_weight=np.append(targets, 1 - targets),
    )
    return max(float(line.coef_[0, 0]), LEAST_SLOPE), float(line.intercept_[0])
