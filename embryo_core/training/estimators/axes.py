"""The few directions in which embeddings differ, and a ridge regression along them."""

from typing import NamedTuple

import torch
from torch import Tensor

MOST_AXES = 384
# As a share of the longest. A shorter axis is only rounding.
LEAST_VARIANCE = 1e-6
PENALTIES = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)


class Line(NamedTuple):
    weights: Tensor
    """[features]."""
    left_out: Tensor
    """[rows]: what a line that had not seen each row would say of it."""


def principal_axes(rows: Tensor) -> Tensor:
    """[features, axes] of unit vectors, from centred [rows, features]."""
    is_wide = rows.shape[1] > len(rows)
    variances, vectors = torch.linalg.eigh(rows @ rows.T if is_wide else rows.T @ rows)
    kept = (variances > LEAST_VARIANCE * variances[-1]).nonzero()[-MOST_AXES:, 0]
    if is_wide:
        return rows.T @ vectors[:, kept] / variances[kept].sqrt()
    longest: Tensor = vectors[:, kept]
    return longest


def ridge_line(rows: Tensor, values: Tensor) -> Line:
    """From centred rows to centred values [rows], at the penalty that best predicts a new one."""
    axes = principal_axes(rows)
    along = rows @ axes
    lines = []
    for penalty in PENALTIES:
        damped = along / ((along**2).sum(0) + penalty)
        weights = damped.T @ values
        leverage = (along * damped).sum(1)
        lines.append(Line(axes @ weights, values - (values - along @ weights) / (1 - leverage)))
    return min(lines, key=lambda line: float(((line.left_out - values) ** 2).sum()))
