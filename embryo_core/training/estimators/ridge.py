"""Ridge regression over several backbones' embeddings, each given an equal say."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from embryo_core.common.arrays import Array
from embryo_core.training.data.cases import UNKNOWN, Cases, Fed
from embryo_core.training.data.folds import member_masks
from embryo_core.training.estimators.fitting import Fitted, Run, out_of_bag, spread_over, tensor
from embryo_core.training.estimators.standardise import Standardise

PENALTIES = (0.1, 0.3, 1.0, 3.0, 10.0)
MEMBERS = 12


class Ridge(nn.Module):
    """From each backbone's embeddings [cases, features] to [cases, members]."""

    dense: nn.Linear

    def __init__(self, embeddings: Sequence[Tensor]) -> None:
        super().__init__()
        self.standardisers = nn.ModuleList(map(Standardise, embeddings))
        self.shares = [float(part.shape[1] * len(embeddings)) ** -0.5 for part in embeddings]

    def joined(self, *embeddings: Tensor) -> Tensor:
        """[cases, all features], in which each backbone's part is as long as any other's."""
        parts = zip(embeddings, self.standardisers, self.shares, strict=True)
        return torch.cat([standardise(part) * share for part, standardise, share in parts], 1)

    def forward(self, *embeddings: Tensor) -> Tensor:
        return self.dense(self.joined(*embeddings))


class _Attempt(NamedTuple):
    penalty: float
    dual: Tensor
    """[cases, members]."""
    inner: Array
    """[cases]."""
    squared_error: float


def fit_ridge(cases: Cases, values: Array, run: Run) -> Fitted:
    """Regress values [cases] on the latest picture, with the penalty that validates best.

    There are more features than cases, so this solves the dual. UNKNOWN values are left out.
    """
    inputs: list[Fed] = [cases.latest_input(encoder) for encoder in run.settings.encoders]
    known = values != UNKNOWN
    embeddings = [tensor(cases.as_scored(fed)[known]) for fed in inputs]
    module = Ridge(embeddings)
    rows = module.joined(*embeddings)
    # The 1 stands for an intercept.
    kernel = rows @ rows.T + 1
    target = tensor(values[known] - values[known].mean())
    masks = member_masks(cases[known], MEMBERS, run.rng)

    attempts = [_attempt(penalty, kernel, target, masks) for penalty in PENALTIES]
    best = min(attempts, key=lambda attempt: attempt.squared_error)
    module.dense = nn.Linear(rows.shape[1], MEMBERS)
    module.dense.load_state_dict({"weight": best.dual.T @ rows, "bias": best.dual.sum(0)})
    choices = {"penalty": f"{best.penalty:g}"}
    return Fitted(module, inputs, spread_over(known, best.inner), choices=choices)


def _attempt(penalty: float, kernel: Tensor, target: Tensor, masks: Array) -> _Attempt:
    dual = torch.zeros(masks.shape)
    for member, learns in enumerate(torch.from_numpy(masks.T.copy())):
        penalised = kernel[learns][:, learns]
        penalised.diagonal().add_(penalty)
        solution = torch.cholesky_solve(target[learns, None], torch.linalg.cholesky(penalised))
        dual[learns, member] = solution[:, 0]
    inner = out_of_bag((kernel @ dual).numpy(), masks)
    return _Attempt(penalty, dual, inner, float(np.mean((inner - target.numpy()) ** 2)))
