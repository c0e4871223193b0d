"""Turn a fold's logits into scores, using only what was held out inside that fold."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from embryo_core.common.arrays import Array
from embryo_core.training.data.cases import UNKNOWN, Cases
from embryo_core.training.estimators.likelihood import Likelihood

# In logits for each standard deviation. With no signal the order is kept, and never turned over.
LEAST_SLOPE = 0.05
LEAST_SPREAD = 1e-6
# scikit-learn's C.
INVERSE_PENALTY = 100
EVEN_ODDS = 0.5
ROUNDS_BY_COUNTS = 4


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


def calibrate(
    logits: nn.Module, inner: Array | None, labels: Array, counted: Cases | None = None
) -> Calibration:
    """Platt's method (1999), on inner logits and labels that are each [cases].

    Without inner logits for both outcomes, the scores are the logits' plain sigmoid. `counted`
    is the same cases, if some are known by their transfer's count. Without those, a double transfer
    would count mostly when it failed.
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
    if counted and counted.counted_transfers():
        slope, offset = _line_by_counts(standard, counted, slope, offset)
    standard, labels = standard[known], labels[known]
    # Halfway between the classes' means: near the ROC's corner, and far steadier than that point.
    halfway = (standard[labels == 1].mean() + standard[labels == 0].mean()) / 2
    return Calibration(
        Scores(logits, slope / spread, offset - slope * centre / spread),
        cut_off=float(expit(slope * halfway + offset)),
    )


def _line_by_counts(
    logits: Array, cases: Cases, slope: float, offset: float
) -> tuple[float, float]:
    """By expectation and maximisation. A heartbeat is no birth, and has no say in the level."""
    likelihood = Likelihood(cases)
    is_used = np.isfinite(logits) & ~cases.counts_heartbeats
    for _ in range(ROUNDS_BY_COUNTS):
        odds = torch.from_numpy(slope * np.nan_to_num(logits) + offset)
        expected = likelihood.expected(odds[:, None])[:, 0].numpy()
        slope, offset = _platt_line(logits[is_used], expected[is_used])
    return slope, offset


def _platt_line(logits: Array, labels: Array) -> tuple[float, float]:
    """Slope and offset. Softened targets keep a perfect split of a few from giving certainty."""
    positives = labels.sum()
    negatives = len(labels) - positives
    targets = labels * (positives + 1) / (positives + 2) + (1 - labels) / (negatives + 2)
    # Each case enters as a yes and as a no, weighted by its target.
    line = LogisticRegression(C=INVERSE_PENALTY).fit(
        np.tile(logits, 2)[:, None],
        np.repeat([1, 0], len(labels)),
        sample_weight=np.append(targets, 1 - targets),
    )
    return max(float(line.coef_[0, 0]), LEAST_SLOPE), float(line.intercept_[0])
