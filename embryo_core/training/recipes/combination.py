"""Miyagi's comparator: a logistic regression on picture score and factors in five age bands."""

import torch
from torch import Tensor

from embryo_core.records.factors import AGE_BANDS, FACTOR_NAMES
from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.fitting import Heads, Run
from embryo_core.training.recipes.fusion import backbone_branch, with_factors


def fit(cases: Cases, run: Run) -> Heads:
    return with_factors(backbone_branch(cases, run), cases, run, more_columns=_by_age_band)


def _by_age_band(columns: Tensor, factors: Tensor) -> Tensor:
    """A copy of the columns for each band, which is 0 outside it.

    They add to the shared ones, so a thin band or a missing age falls back on the fit to all ages.
    """
    age = factors[..., FACTOR_NAMES.index("age"), None]
    in_bands = [((age >= band.low) & (age < band.high)).float() for band in AGE_BANDS]
    return torch.cat([columns * in_band for in_band in in_bands], -1)
