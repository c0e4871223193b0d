"""A last layer over a few numbers: other heads' logits, clinical factors, or both."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from embryo_core.common.arrays import Array
from embryo_core.training.data.cases import Cases, member_masks
from embryo_core.training.estimators.fitting import Fitted, Run, out_of_bag, tensor

L2_GRID = (10.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.001)
# Branches are already regularised, so noise among the factors must not shrink them too.
BRANCH_L2 = 0.02

Expand = Callable[[Tensor, Tensor], Tensor]


class Joint(nn.Module):
    """Join, batch-normalise, then one linear layer for each member.

    A missing number becomes the training mean. Two softmax units are one logit, which is
    what this returns.
    """

    mean: Tensor
    scale: Tensor
    weight: Tensor

    def __init__(
        self, branches: Sequence[Fitted], own: str, encode: nn.Module, expand: Expand | None
    ) -> None:
        super().__init__()
        self.branches = nn.ModuleList(branch.module for branch in branches)
        self.sources = [branch.inputs for branch in branches]
        self.inputs = list(
            dict.fromkeys([*(n for names in self.sources for n in names), *filter(None, [own])])
        )
        self.own, self.encode, self.expand = own, encode, expand

    def design(self, joined: Tensor, raw: Tensor) -> Tensor:
        """[..., numbers] to [..., columns], the last being the intercept's."""
        normal = (joined - self.mean) / self.scale
        normal = torch.where(normal.isnan(), torch.zeros_like(normal), normal).clamp(-5, 5)
        columns = torch.cat([normal, torch.ones_like(normal[..., :1])], -1)
        return torch.cat([self.expand(columns, raw), columns], -1) if self.expand else columns

    def forward(self, *tensors: Tensor) -> Tensor:
        given = dict(zip(self.inputs, tensors, strict=True))
        members = torch.arange(len(self.weight))
        parts = []
        for branch, names in zip(self.branches, self.sources, strict=True):
            logits = branch(*(given[name] for name in names))
            logits = logits[:, members % logits.shape[1]]
            # A rectifier may swallow the NaN of a missing picture, so put it back.
            parts.append((logits + 0 * given[names[0]][:, :1])[..., None])
        raw = given[self.own or self.inputs[0]]
        if self.own:
            parts.append(self.encode(raw)[:, None].expand(-1, len(members), -1))
        return (self.design(torch.cat(parts, -1), raw[:, None]) * self.weight).sum(-1)


def fit_joint(
    cases: Cases,
    run: Run,
    branches: Sequence[Fitted] = (),
    own: str = "",
    encode: nn.Module | None = None,
    expand: Expand | None = None,
) -> Fitted:
    """Branches enter by their inner logits, so that the layer never sees them on their own
    cases."""
    module = Joint(branches, own, encode or nn.Identity(), expand)
    raw = tensor(cases.as_scored(own or module.inputs[0]))
    with torch.no_grad():
        parts = [tensor(np.asarray(branch.inner))[:, None] for branch in branches]
        joined = torch.cat(parts + ([module.encode(raw)] if own else []), 1)
        mean = joined.nanmean(0)
        scale = ((joined - mean) ** 2).nanmean(0).sqrt()
        module.register_buffer("mean", mean)
        # What never varied in training has no effect later.
        module.register_buffer("scale", torch.where(scale > 1e-6, scale, torch.nan))
        design = module.design(joined, raw).double()

    masks = member_masks(cases, run.settings.heads, run.rng)
    first_branch = design.shape[1] - joined.shape[1] - 1
    labels, validate = tensor(cases.labels).double(), torch.from_numpy(~masks)
    tried = []
    for l2 in [run.settings.l2] if run.settings.l2 else L2_GRID:
        penalty = torch.full([design.shape[1]], l2, dtype=torch.double)
        if own and not run.settings.l2:
            penalty[first_branch : first_branch + len(branches)] = BRANCH_L2
        penalty[-1] = 1e-6
        weight = _logistic(design, labels, ~validate, penalty)
        logits = design @ weight.T
        losses = binary_cross_entropy_with_logits(
            logits, labels[:, None].expand_as(logits), reduction="none"
        )
        tried.append((float(losses[validate].mean()), l2, weight, logits))
    _, l2, weight, logits = min(tried, key=lambda attempt: attempt[0])
    module.register_buffer("weight", weight.float())
    return Fitted(
        module,
        module.inputs,
        _inner(logits.numpy(), weight.numpy(), masks),
        notes={"l2": f"{l2:g}"},
    )


def _inner(logits: Array, weight: Array, masks: Array) -> Array:
    """With one intercept for all: a member's own is lower for leaving out a positive case,
    which under a weak signal would read as a negative slope."""
    return out_of_bag(logits - weight[:, -1] + weight[:, -1].mean(), masks)


def _logistic(design: Tensor, labels: Tensor, learn: Tensor, penalty: Tensor) -> Tensor:
    """Newton's method for every member at once. Returns [members, columns]."""
    share = (learn.double() / learn.sum(0)).T
    weight = torch.zeros(len(share), design.shape[1], dtype=torch.double)
    for _ in range(25):
        chance = torch.sigmoid(weight @ design.T)
        slope = (share * (chance - labels)) @ design + penalty * weight
        bend = (design.T * (share * chance * (1 - chance))[:, None]) @ design + penalty.diag()
        step = torch.linalg.solve(bend, slope)
        weight -= step
        if step.abs().max() < 1e-5:
            break
    return weight
