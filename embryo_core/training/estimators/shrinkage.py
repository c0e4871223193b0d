"""A regression that is held near what is already known, as firmly as its inner validation bears."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from embryo_core.common.arrays import Array
from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.fitting import tensor
from embryo_core.training.estimators.likelihood import Likelihood
from embryo_core.training.estimators.logistic import regress
from embryo_core.training.progress import Curve

# The freedoms that are tried, in doublings of the usual one, and the spread of their prior.
DOUBLINGS = np.arange(-1, 6)
SPREAD_OF_DOUBLINGS = 1.5
INTERCEPT_SPREAD = 30.0
# How far the log odds of a heartbeat lie above those of a birth, and how unsure that is.
HEARTBEAT_SHIFT = 0.2
HEARTBEAT_SPREAD = 0.5


class Prior(NamedTuple):
    """What is believed of each column's weight. Each field is [columns], without the intercept."""

    expected: Tensor
    least_spread: Tensor
    usual_spread: Tensor
    """It grows and shrinks with the freedom."""


class Shrunk(NamedTuple):
    weights: Tensor
    """[columns, members]."""
    freedom: float
    """How far the data might move the weights, as a multiple of the usual."""
    curve: Curve


def fit_shrunk(
    columns: Tensor,
    prior: Prior,
    cases: Cases,
    masks: Array,
    *,
    as_scored: Tensor | None = None,
    freedom: float | None = None,
) -> Shrunk:
    """`columns` is [cases, columns] and ends in a 1. `as_scored` is for validation, if it differs.

    The fits at each freedom are averaged, by how well each predicts the cases that its members left
    out. A few dozen cases could not be trusted to pick one.
    """
    likelihood, learns = Likelihood(cases), torch.from_numpy(masks)
    is_heartbeat = tensor(cases.counts_heartbeats)[:, None].to(columns)
    fitted_on = torch.cat([columns, is_heartbeat], 1)
    judged_on = fitted_on if as_scored is None else torch.cat([as_scored, is_heartbeat], 1)
    expected = torch.cat([prior.expected, torch.tensor([0, HEARTBEAT_SHIFT])]).to(columns)
    freedoms = np.array([freedom]) if freedom else 2.0**DOUBLINGS

    fits, merits = [], []
    for each in freedoms.tolist():
        spread = torch.maximum(each * prior.usual_spread, prior.least_spread)
        spread = torch.cat([spread, torch.tensor([INTERCEPT_SPREAD, HEARTBEAT_SPREAD])])
        fit = regress(fitted_on, likelihood, learns, expected, spread.to(columns) ** -2)
        # The same mean as the fit's, since all the views may lie a little off the scored one.
        logits = (judged_on - judged_on.mean(0) + fitted_on.mean(0)) @ fit.weights
        left_out = (likelihood.losses(logits) * ~learns).sum(1) / (~learns).sum(1).clamp(min=1)
        fits.append(fit)
        merits.append(-float(left_out.sum()) - (np.log2(each) / SPREAD_OF_DOUBLINGS) ** 2 / 2)
    shares = softmax(merits)
    weights = torch.stack([share * fit.weights for share, fit in zip(shares, fits, strict=True)])
    return Shrunk(
        weights=weights.sum(0)[:-1],
        freedom=float(2 ** (shares @ np.log2(freedoms))),
        curve=fits[shares.argmax()].curve,
    )
