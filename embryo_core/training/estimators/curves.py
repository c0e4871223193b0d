"""The ten curves of Miyagi et al. 2020, Table 1: each factor's own rate of live birth."""

import math
from enum import Enum, auto
from typing import NamedTuple

import torch
from scipy.optimize import least_squares
from torch import Tensor, nn

from embryo_core.common.arrays import Array
from embryo_core.models.inputs import FACTORS
from embryo_core.records.factors import FACTOR_NAMES
from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.fitting import tensor
from embryo_core.training.settings import Settings


class Shape(Enum):
    """A curve's form, in its coefficients a, b and k."""

    LOGISTIC = auto()
    """k / (1 + exp(a + bx))."""
    GAUSSIAN = auto()
    """k times the normal density with mean a and standard deviation b."""
    LINE = auto()
    """a + bx."""

    def at(self, x: Tensor, coefficients: Tensor) -> Tensor:
        """The curve's values at x [cases], for coefficients [3]."""
        a, b, k = coefficients.unbind()
        if self is Shape.LOGISTIC:
            return k * torch.sigmoid(-(a + b * x))
        if self is Shape.GAUSSIAN:
            return k / (math.sqrt(2 * math.pi) * b.abs()) * torch.exp(-((x - a) ** 2) / (2 * b**2))
        return a + b * x


class PublishedCurve(NamedTuple):
    shape: Shape
    coefficients: tuple[float, float, float]


TABLE_1 = {
    "age": PublishedCurve(Shape.LOGISTIC, (-10.742, 0.284, 0.451)),
    "previous_transfers": PublishedCurve(Shape.LOGISTIC, (0.635, 0.156, 1)),
    # As printed, though the slope's sign is probably a misprint. The next layer's weight is free.
    "amh_ng_ml": PublishedCurve(Shape.LOGISTIC, (1.282, 0.062, 1)),
    "day3_cells": PublishedCurve(Shape.GAUSSIAN, (11.624, 4.668, 4.643)),
    "day3_grade": PublishedCurve(Shape.LOGISTIC, (-7.967, 2.584, 0.319)),
    "day": PublishedCurve(Shape.LINE, (0.435, -0.131, 0)),
    "icm": PublishedCurve(Shape.LINE, (0.479, -0.131, 0)),
    "te": PublishedCurve(Shape.LINE, (0.526, -0.124, 0)),
    "diameter_um": PublishedCurve(Shape.LOGISTIC, (2.623, -0.011, 1)),
    "bmi": PublishedCurve(Shape.LOGISTIC, (-0.631, 0.079, 1)),
}
FEWEST_TO_REFIT = 50
MOST_EVALUATIONS = 40
# A weak pull to the published curve keeps a refit from running off where the data say nothing.
PULL = 0.3
# The pull is relative to a coefficient's size, to which this is added since some are 0.
LEAST_SIZE = 0.1


class Curves(nn.Module):
    """Factors [cases, 10] to their curves' values. NaN stays NaN."""

    coefficients: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.shapes = [TABLE_1[name].shape for name in FACTOR_NAMES]
        published = [TABLE_1[name].coefficients for name in FACTOR_NAMES]
        self.register_buffer("coefficients", torch.tensor(published))

    def forward(self, factors: Tensor) -> Tensor:
        values = [
            shape.at(factors[:, column], self.coefficients[column])
            for column, shape in enumerate(self.shapes)
        ]
        # The last term keeps a NaN, whatever the runtime's sigmoid makes of it.
        return torch.stack(values, 1) + 0 * factors

    def refit(self, factors: Tensor, labels: Tensor) -> None:
        """Fit the curve of each factor that has enough values to the labels [cases]."""
        for column, shape in enumerate(self.shapes):
            known = ~factors[:, column].isnan()
            if known.sum() >= FEWEST_TO_REFIT:
                values = factors[known, column].double()
                start = self.coefficients[column].double()
                self.coefficients[column] = _least_squares(shape, start, values, labels[known])


def factor_curves(cases: Cases, settings: Settings) -> Curves:
    """The published curves or, if the settings ask for it, those refitted to the cases."""
    curves = Curves()
    if settings.refit_curves:
        labelled = cases.with_only(FACTORS).labelled
        curves.refit(tensor(labelled.as_scored(FACTORS)), tensor(labelled.labels))
    return curves


def _least_squares(shape: Shape, start: Tensor, values: Tensor, labels: Tensor) -> Tensor:
    def residuals(trial: Array) -> Array:
        coefficients = torch.as_tensor(trial)
        pull = PULL * (coefficients - start) / (start.abs() + LEAST_SIZE)
        return torch.cat([shape.at(values, coefficients) - labels, pull]).numpy()

    return torch.from_numpy(least_squares(residuals, start.numpy(), max_nfev=MOST_EVALUATIONS).x)
