"""The published evidence as an ensemble, whose members differ as far as its figures are unsure."""

from math import log

import numpy as np
import torch
from scipy.stats import norm, qmc
from torch import Tensor, nn

from embryo_core.models.predictors import PICTURE_MEMBERS, Predictors
from embryo_core.training.estimators import evidence
from embryo_core.training.estimators.evidence import Effect
from embryo_core.training.estimators.fitting import tensor

MEMBERS = 2 * PICTURE_MEMBERS
NAMED = len(Predictors._fields)


class DrawnEffect(nn.Module):
    """From a predictor [embryos, 1 or members] to log odds [embryos, members]. NaN gives 0."""

    starts: Tensor
    widths: Tensor
    rises: Tensor
    strengths: Tensor

    def __init__(self, effect: Effect, draws: Tensor) -> None:
        super().__init__()
        places, values = tensor(np.array(sorted(effect.points.items())).T)
        self.first = float(values[0])
        self.register_buffer("starts", places[:-1])
        self.register_buffer("widths", places.diff())
        self.register_buffer("rises", values.diff())
        # Always above 0, so that no member turns an effect round.
        strengths = torch.exp(effect.uncertainty * draws)
        self.register_buffer("strengths", strengths / strengths.mean())

    def forward(self, predictor: Tensor) -> Tensor:
        along = ((_or_zero(predictor)[..., None] - self.starts) / self.widths).clamp(0, 1)
        return ~predictor.isnan() * (self.first + along @ self.rises) * self.strengths


class Estimate(nn.Module):
    """From `Predictors.with_picture`, [embryos, features], to log odds [embryos, members]."""

    levels: Tensor
    unknown_ages: Tensor

    def __init__(self, between_clinics: float = evidence.BETWEEN_CLINICS) -> None:
        super().__init__()
        draws = iter(even_draws(len(evidence.EFFECTS) + 4, seed=0))
        self.effects = nn.ModuleDict(
            {name: DrawnEffect(effect, next(draws)) for name, effect in evidence.EFFECTS.items()}
        )
        self.untested_age = DrawnEffect(evidence.UNTESTED_AGE, next(draws))
        self.picture = DrawnEffect(evidence.APPEARANCE, next(draws))
        level = log(evidence.BASE_RATE / (1 - evidence.BASE_RATE))
        self.register_buffer("levels", level + between_clinics * next(draws))
        self.register_buffer("unknown_ages", evidence.UNKNOWN_AGE * next(draws))

    def forward(self, features: Tensor) -> Tensor:
        given = {name: features[:, [place]] for place, name in enumerate(Predictors._fields)}
        picture = features[:, NAMED:].repeat(1, MEMBERS // PICTURE_MEMBERS)
        # Age mostly acts through the chromosomes, which a PGT result has settled.
        of_age = self.untested_age(given["age"]) + given["age"].isnan() * self.unknown_ages
        odds: Tensor = self.levels + given["genetics"].isnan() * of_age
        for name, effect in self.effects.items():
            odds = odds + effect(given[name])
        return odds + _or_zero(given["picture_share"]) * self.picture(picture)


def even_draws(count: int, seed: int) -> Tensor:
    """[count, MEMBERS] of standard normal values, each row with every quantile once."""
    return tensor(norm.ppf(qmc.LatinHypercube(count, scramble=False, rng=seed).random(MEMBERS)).T)


def _or_zero(values: Tensor) -> Tensor:
    return torch.where(values.isnan(), 0, values)
