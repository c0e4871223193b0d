"""The ten curves of Miyagi et al. 2020, Table 1: each factor's own rate of live birth."""

import math

import torch
from torch import Tensor, nn

from embryo_core.records.factors import FACTOR_NAMES

LOGISTIC, GAUSSIAN, LINE = "logistic", "gaussian", "line"
# Logistic: b0, b1, k. Gaussian: m, sigma, k. Line: b0, b1.
TABLE_1 = {
    "age": (LOGISTIC, -10.742, 0.284, 0.451),
    "previous_transfers": (LOGISTIC, 0.635, 0.156, 1),
    # As printed, though the slope's sign is probably a misprint. The next layer's weight is free.
    "amh_ng_ml": (LOGISTIC, 1.282, 0.062, 1),
    "day3_cells": (GAUSSIAN, 11.624, 4.668, 4.643),
    "day3_grade": (LOGISTIC, -7.967, 2.584, 0.319),
    "day": (LINE, 0.435, -0.131, 0),
    "icm": (LINE, 0.479, -0.131, 0),
    "te": (LINE, 0.526, -0.124, 0),
    "diameter_um": (LOGISTIC, 2.623, -0.011, 1),
    "bmi": (LOGISTIC, -0.631, 0.079, 1),
}
FEWEST_TO_REFIT = 50


def curve(shape: str, x: Tensor, a: Tensor, b: Tensor, k: Tensor) -> Tensor:
    if shape == LOGISTIC:
        return k * torch.sigmoid(-(a + b * x))
    if shape == GAUSSIAN:
        return k / (math.sqrt(2 * math.pi) * b.abs()) * torch.exp(-((x - a) ** 2) / (2 * b**2))
    return a + b * x


class Curves(nn.Module):
    """Factors [cases, 10] to their curves' values. NaN stays NaN."""

    coefficients: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer(
            "coefficients", torch.tensor([TABLE_1[name][1:] for name in FACTOR_NAMES])
        )

    def forward(self, factors: Tensor) -> Tensor:
        values = [
            curve(TABLE_1[name][0], factors[:, i], *self.coefficients[i].unbind())
            for i, name in enumerate(FACTOR_NAMES)
        ]
        return torch.stack(values, 1) + 0 * factors

    def refit(self, factors: Tensor, labels: Tensor) -> "Curves":
        """Least squares for each factor with enough values, starting from the published curve."""
        from scipy.optimize import least_squares

        for i, name in enumerate(FACTOR_NAMES):
            known = ~factors[:, i].isnan()
            if known.sum() < FEWEST_TO_REFIT:
                continue
            x, y, start = factors[known, i].double(), labels[known], self.coefficients[i].double()

            def misses(
                trial: object, name: str = name, x: Tensor = x, y: Tensor = y, start: Tensor = start
            ) -> object:
                coefficients = torch.as_tensor(trial)
                # The weak pull keeps a curve from running off where the data say nothing.
                pull = 0.3 * (coefficients - start) / (start.abs() + 0.1)
                return torch.cat([curve(TABLE_1[name][0], x, *coefficients) - y, pull]).numpy()

            self.coefficients[i] = torch.from_numpy(
                least_squares(misses, start.numpy(), max_nfev=40).x
            )
        return self
