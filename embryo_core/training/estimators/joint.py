"""A last layer over a few numbers: other heads' logits, clinical factors and timings."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from embryo_core.common.arrays import Array
from embryo_core.models.inputs import Input
from embryo_core.training.data.cases import Cases
from embryo_core.training.data.folds import member_masks
from embryo_core.training.estimators.fitting import Fitted, Run, out_of_bag, tensor

L2_GRID = (10.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.001)
# Branches are already regularised, so noise among the factors must not shrink them too.
BRANCH_L2 = 0.02
INTERCEPT_L2 = 1e-6
# A number that varied less than this in training has no effect later.
LEAST_SPREAD = 1e-6
MOST_DEVIATIONS = 5
MOST_NEWTON_STEPS = 25
SETTLED_STEP = 1e-5


class DirectInput(NamedTuple):
    """A few numbers that enter the layer through no head of their own."""

    fed: Input
    encode: nn.Module
    """From the input [cases, features] to the numbers that are joined, [cases, numbers]."""
    more_columns: Callable[[Tensor, Tensor], Tensor] | None = None
    """From the layer's columns and the input, to further columns."""


class Joint(nn.Module):
    """Join, batch-normalise, then one linear layer for each member (Miyagi et al. 2020).

    A missing number becomes the training mean. The paper's two softmax units are one logit,
    which is what this returns.
    """

    mean: Tensor
    scale: Tensor
    weight: Tensor
    """[members, columns]."""

    def __init__(self, branches: Sequence[Fitted], direct: Sequence[DirectInput]) -> None:
        super().__init__()
        self.branches = nn.ModuleList(branch.module for branch in branches)
        self.branch_inputs = [branch.inputs for branch in branches]
        self.direct = direct
        self.encoders = nn.ModuleList(each.encode for each in direct)
        inputs = [fed for branch in branches for fed in branch.inputs]
        self.inputs = list(dict.fromkeys([*inputs, *(each.fed for each in direct)]))

    def forward(self, *tensors: Tensor) -> Tensor:
        given = dict(zip(self.inputs, tensors, strict=True))
        members = torch.arange(len(self.weight))
        parts = []
        for branch, inputs in zip(self.branches, self.branch_inputs, strict=True):
            logits = branch(*(given[fed] for fed in inputs))
            # A branch with fewer members than this layer lends each several times.
            logits = logits[:, members % logits.shape[1]]
            # A rectifier may swallow the NaN of a missing picture, so put it back.
            parts.append((logits + 0 * given[inputs[0]][:, :1])[..., None])
        raw = [given[each.fed][:, None] for each in self.direct]
        for each in self.direct:
            encoded = each.encode(given[each.fed])
            parts.append(encoded[:, None].expand(-1, len(members), -1))
        return (self.columns(torch.cat(parts, -1), raw) * self.weight).sum(-1)

    def normalise_like(self, joined: Tensor) -> None:
        """Take the mean and the scale from the training cases' numbers, [cases, numbers]."""
        mean = joined.nanmean(0)
        spread = ((joined - mean) ** 2).nanmean(0).sqrt()
        self.register_buffer("mean", mean)
        self.register_buffer("scale", torch.where(spread > LEAST_SPREAD, spread, torch.nan))

    def columns(self, joined: Tensor, raw: Sequence[Tensor]) -> Tensor:
        """From [..., numbers] to [..., columns]: any further ones, the numbers, and a 1.

        `raw` holds each direct input.
        """
        normal = (joined - self.mean) / self.scale
        normal = torch.where(normal.isnan(), torch.zeros_like(normal), normal)
        normal = normal.clamp(-MOST_DEVIATIONS, MOST_DEVIATIONS)
        columns = torch.cat([normal, torch.ones_like(normal[..., :1])], -1)
        for each, values in zip(self.direct, raw, strict=True):
            if each.more_columns:
                columns = torch.cat([each.more_columns(columns, values), columns], -1)
        return columns


class _Attempt(NamedTuple):
    l2: float
    weight: Tensor
    """[members, columns]."""
    logits: Tensor
    """[cases, members]."""
    validation_loss: float


def fit_joint(
    cases: Cases, run: Run, branches: Sequence[Fitted] = (), direct: Sequence[DirectInput] = ()
) -> Fitted:
    """Fit the layer, with the settings' L2 or else the one that validates best."""
    module = Joint(branches, direct)
    columns = _training_columns(module, cases, branches)
    masks = member_masks(cases, run.settings.heads, run.rng)
    labels = tensor(cases.labels).double()
    first_branch = columns.shape[1] - len(module.mean) - 1

    attempts = []
    for l2 in [run.settings.l2] if run.settings.l2 else L2_GRID:
        penalties = torch.full([columns.shape[1]], l2, dtype=torch.double)
        if direct and not run.settings.l2:
            penalties[first_branch : first_branch + len(branches)] = BRANCH_L2
        penalties[-1] = INTERCEPT_L2
        attempts.append(_attempt(l2, columns, labels, torch.from_numpy(masks), penalties))
    best = min(attempts, key=lambda attempt: attempt.validation_loss)
    module.register_buffer("weight", best.weight.float())
    return Fitted(module, module.inputs, _inner_logits(best, masks), choices={"l2": f"{best.l2:g}"})


@torch.no_grad()
def _training_columns(module: Joint, cases: Cases, branches: Sequence[Fitted]) -> Tensor:
    """[cases, columns], which also sets how the module normalises.

    Branches enter by their inner logits, so that the layer never sees them on their own cases.
    """
    parts = [tensor(np.asarray(branch.inner))[:, None] for branch in branches]
    raw = [tensor(cases.as_scored(each.fed)) for each in module.direct]
    parts += [each.encode(values) for each, values in zip(module.direct, raw, strict=True)]
    joined = torch.cat(parts, 1)
    module.normalise_like(joined)
    return module.columns(joined, raw).double()


def _attempt(
    l2: float, columns: Tensor, labels: Tensor, masks: Tensor, penalties: Tensor
) -> _Attempt:
    weight = _logistic_regressions(columns, labels, masks, penalties)
    logits = columns @ weight.T
    truth = labels[:, None].expand_as(logits)
    losses = binary_cross_entropy_with_logits(logits, truth, reduction="none")
    return _Attempt(l2, weight, logits, float(losses[~masks].mean()))


def _logistic_regressions(
    columns: Tensor, labels: Tensor, masks: Tensor, penalties: Tensor
) -> Tensor:
    """[members, columns]: the weights, by Newton's method for every member at once."""
    case_weights = (masks.double() / masks.sum(0)).T
    weight = torch.zeros(len(case_weights), columns.shape[1], dtype=torch.double)
    for _ in range(MOST_NEWTON_STEPS):
        chance = torch.sigmoid(weight @ columns.T)
        gradient = (case_weights * (chance - labels)) @ columns + penalties * weight
        variance = case_weights * chance * (1 - chance)
        hessian = (columns.T * variance[:, None]) @ columns + penalties.diag()
        step = torch.linalg.solve(hessian, gradient)
        weight -= step
        if step.abs().max() < SETTLED_STEP:
            break
    return weight


def _inner_logits(attempt: _Attempt, masks: Array) -> Array:
    """[cases], with one intercept for all members.

    A member's own is lower for leaving out a positive case, which under a weak signal would read
    as a negative slope.
    """
    intercepts = attempt.weight.numpy()[:, -1]
    return out_of_bag(attempt.logits.numpy() - intercepts + intercepts.mean(), masks)
