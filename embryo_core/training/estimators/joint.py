"""A last layer over a few numbers: other heads' logits, clinical factors and timings."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from embryo_core.common.arrays import Array
from embryo_core.training.data.cases import Cases, Fed
from embryo_core.training.data.folds import member_masks
from embryo_core.training.estimators.fitting import Fitted, Run, tensor
from embryo_core.training.estimators.likelihood import Likelihood
from embryo_core.training.estimators.logistic import inner_logits, regress
from embryo_core.training.estimators.shrinkage import Prior, fit_shrunk
from embryo_core.training.progress import VALIDATION_LOSS

L2_GRID = (10.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.001)
# Branches are already regularised, so noise among the factors must not shrink them too.
BRANCH_L2 = 0.02
INTERCEPT_L2 = 1e-6
# A number that varied less than this in training has no effect later.
LEAST_SPREAD = 1e-6
MOST_DEVIATIONS = 5
# Log odds that were found elsewhere overlap, and so are expected to count for this much of
# their face value, give or take this share.
TRUST = 0.7
DOUBT = 0.5
# In log odds, of the weight of one standard deviation of a factor or a timing.
USUAL_SPREAD = 0.12


class DirectInput(NamedTuple):
    """A few numbers that enter the layer through no head of their own."""

    fed: Fed
    encode: nn.Module
    """From the input [cases, features] to the numbers that are joined, [cases, numbers]."""
    more_columns: Callable[[Tensor, Tensor], Tensor] | None = None
    """From the layer's columns and the input, to further columns."""
    expected: Sequence[float] = ()
    """The log odds that are known for one unit of each number, if any are."""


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


def fit_joint(
    cases: Cases, run: Run, branches: Sequence[Fitted] = (), direct: Sequence[DirectInput] = ()
) -> Fitted:
    """Fit the layer, with the settings' L2 or else as the inner validation has it."""
    module = Joint(branches, direct)
    columns = _training_columns(module, cases, branches)
    masks = member_masks(cases, run.settings.heads, run.rng)
    fit = _held_near_what_is_known if run.settings.borrows else _held_near_zero
    weights, choices = fit(module, columns, cases, masks, run.settings.l2)
    module.register_buffer("weight", weights.T.float())
    return Fitted(module, module.inputs, inner_logits(columns, weights, masks), choices=choices)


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


def _held_near_zero(
    module: Joint, columns: Tensor, cases: Cases, masks: Array, given_l2: float | None
) -> tuple[Tensor, dict[str, str]]:
    """The weights [columns, members] at the L2 that validates best, and which that is."""
    likelihood, learns = Likelihood(cases), torch.from_numpy(masks)
    first_branch = columns.shape[1] - len(module.mean) - 1
    fits = {}
    for l2 in [given_l2] if given_l2 else L2_GRID:
        penalties = torch.full([columns.shape[1]], l2, dtype=torch.double)
        if module.direct and not given_l2:
            penalties[first_branch : first_branch + len(module.branches)] = BRANCH_L2
        penalties[-1] = INTERCEPT_L2
        precision = penalties * masks.sum(0).mean()
        fits[l2] = regress(columns, likelihood, learns, torch.zeros_like(precision), precision)
    best = min(fits, key=lambda l2: fits[l2].curve[VALIDATION_LOSS][-1])
    return fits[best].weights, {"l2": f"{best:g}"}


def _held_near_what_is_known(
    module: Joint, columns: Tensor, cases: Cases, masks: Array, given_l2: float | None
) -> tuple[Tensor, dict[str, str]]:
    """The weights [columns, members], and the freedom that they were given."""
    face_values = [1.0] * len(module.branches)
    for each in module.direct:
        width = each.encode(tensor(cases.as_scored(each.fed)[:1])).shape[1]
        face_values += each.expected or [0] * width
    expected = TRUST * torch.tensor(face_values) * module.scale.nan_to_num()
    prior = Prior(expected, DOUBT * expected.abs(), torch.full_like(expected, USUAL_SPREAD))
    freedom = (given_l2 * masks.sum(0).mean()) ** -0.5 / USUAL_SPREAD if given_l2 else None
    shrunk = fit_shrunk(columns, prior, cases, masks, freedom=freedom)
    return shrunk.weights, {"freedom": f"{shrunk.freedom:.2g}"}
