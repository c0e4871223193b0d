"""Miyagi's comparator: a logistic regression on picture score and factors in five age bands."""

import torch
from torch import Tensor

from embryo_core.records.factors import AGE_BANDS, FACTOR_NAMES
from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.fitting import Fitted, Run
from embryo_core.training.recipes.fusion import backbone_branch, with_factors


def fit(cases: Cases, run: Run) -> dict[str, Fitted]:
    return with_factors(backbone_branch(cases, run), cases, run, _by_age_band)


def _by_age_band(columns: Tensor, factors: Tensor) -> Tensor:
    """A copy of the columns for each band. They add to the shared ones, so that a thin band,
    or a missing age, falls back on the fit to all ages."""
    age = factors[..., FACTOR_NAMES.index("age"), None]
    return torch.cat([columns * ((age >= b.low) & (age < b.high)).float() for b in AGE_BANDS], -1)
