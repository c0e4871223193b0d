"""Ridge regression over several backbones' embeddings, each given an equal say."""

import numpy as np
import torch
from torch import Tensor, nn

from embryo_core.common.arrays import Array
from embryo_core.training.data.cases import Cases, member_masks
from embryo_core.training.estimators.fitting import Fitted, Run, out_of_bag, spread_over, tensor
from embryo_core.training.estimators.heads import Standardise

PENALTIES = (0.1, 0.3, 1.0, 3.0, 10.0)
MEMBERS = 12


class Ridge(nn.Module):
    dense: nn.Linear

    def __init__(self, blocks: list[Tensor]) -> None:
        super().__init__()
        self.scales = nn.ModuleList(Standardise(block) for block in blocks)
        self.shares = [float(block.shape[1] * len(blocks)) ** -0.5 for block in blocks]

    def joined(self, *blocks: Tensor) -> Tensor:
        return torch.cat(
            [
                scale(b) * share
                for scale, b, share in zip(self.scales, blocks, self.shares, strict=True)
            ],
            1,
        )

    def forward(self, *blocks: Tensor) -> Tensor:
        return self.dense(self.joined(*blocks))


def fit_ridge(cases: Cases, values: Array, run: Run) -> Fitted:
    """Fit the cases with a value from 0 up.

    There are more features than cases, so solve the dual.
    """
    names = [f"{cases.moments[-1]}.{encoder}" for encoder in run.settings.encoders]
    known = values >= 0
    blocks = [tensor(cases.as_scored(name)[known]) for name in names]
    module = Ridge(blocks)
    rows = module.joined(*blocks)
    kernel, target = rows @ rows.T + 1, tensor(values[known] - values[known].mean())
    masks = member_masks(cases[known], MEMBERS, run.rng)
    tried = []
    for penalty in PENALTIES:
        dual = torch.zeros(len(rows), MEMBERS)
        for member, own in enumerate(torch.from_numpy(masks.T.copy())):
            part = kernel[own][:, own]
            part.diagonal().add_(penalty)
            dual[own, member] = torch.cholesky_solve(
                target[own, None], torch.linalg.cholesky(part)
            )[:, 0]
        inner = out_of_bag((kernel @ dual).numpy(), masks)
        tried.append((float(np.mean((inner - target.numpy()) ** 2)), penalty, dual, inner))
    _, penalty, dual, inner = min(tried, key=lambda attempt: attempt[0])
    module.dense = nn.Linear(rows.shape[1], MEMBERS)
    module.dense.load_state_dict({"weight": dual.T @ rows, "bias": dual.sum(0)})
    return Fitted(module, names, spread_over(known, inner), notes={"penalty": f"{penalty:g}"})
