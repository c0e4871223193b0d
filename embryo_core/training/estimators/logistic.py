"""Penalised logistic regressions, for all of an ensemble's members at once."""

from typing import NamedTuple

import torch
from torch import Tensor

from embryo_core.common.arrays import Array
from embryo_core.training.estimators.fitting import out_of_bag
from embryo_core.training.estimators.likelihood import Likelihood
from embryo_core.training.progress import TRAINING_LOSS, VALIDATION_LOSS, Curve

MOST_STEPS = 100
# In logits.
SETTLED_STEP = 1e-3
# The loss of a case curves by no more than this.
MOST_CURVATURE = 0.25


class Regressions(NamedTuple):
    weights: Tensor
    """[columns, members]."""
    curve: Curve
    """The mean loss after each step, which is a pass over all the cases."""


def regress(
    columns: Tensor, likelihood: Likelihood, learns: Tensor, expected: Tensor, precision: Tensor
) -> Regressions:
    """Each weight has a normal prior, whose mean and precision are [columns].

    `columns` is [cases, columns], and `learns` [cases, members] says who learns from whom. One
    bound on the curvature serves every member and step (Böhning & Lindsay 1988), with momentum.
    """
    bound = MOST_CURVATURE * columns.T @ columns + precision.diag()
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(bound))
    weights = expected[:, None].expand(-1, learns.shape[1])
    logits = columns @ weights
    ahead, logits_ahead = weights, logits
    curve: Curve = {TRAINING_LOSS: [], VALIDATION_LOSS: []}
    for step in range(MOST_STEPS):
        errors = learns * (logits_ahead.sigmoid() - likelihood.expected(logits_ahead))
        gradient = columns.T @ errors + precision[:, None] * (ahead - expected[:, None])
        weights_before, logits_before = weights, logits
        weights = ahead - inverse @ gradient
        logits = columns @ weights
        losses = likelihood.losses(logits)
        curve[TRAINING_LOSS].append(float((losses * learns).sum() / learns.sum()))
        curve[VALIDATION_LOSS].append(float((losses * ~learns).sum() / (~learns).sum()))
        if (logits - logits_ahead).abs().max() < SETTLED_STEP:
            break
        momentum = step / (step + 3)
        ahead = weights + momentum * (weights - weights_before)
        logits_ahead = logits + momentum * (logits - logits_before)
    return Regressions(weights, curve)


def inner_logits(columns: Tensor, weights: Tensor, masks: Array) -> Array:
    """[cases], from the members that did not learn from each. The last column is the intercept's.

    All members take one intercept. A member's own is lower for leaving out a positive case, which
    under a weak signal would read as a negative slope.
    """
    logits = columns[:, :-1] @ weights[:-1] + weights[-1].mean()
    return out_of_bag(logits.numpy(), masks)
