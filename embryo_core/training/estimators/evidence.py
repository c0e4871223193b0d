"""Published figures for the live birth of one embryo, as effects on its log odds.

No paper gives one whole regression, so the sum is our own composite. Crude rates overlap, so a
regression's figure is taken where there is one. The starting point is an untested BB blastocyst on
day 5, at age 34.
"""

from collections.abc import Mapping
from math import exp, log
from typing import NamedTuple

from embryo_core.models.predictors import PREDICTOR_LABELS, TESTED
from embryo_core.records.words import Genetics

# As a share of an effect. Of these figures only Moustafa et al. 2020 give an interval, which is
# this wide for day 6. What is our own guess is taken to be twice as unsure.
PUBLISHED = 0.3
OURS = 0.6


class Effect(NamedTuple):
    """It runs straight between its points, and flat beyond them."""

    points: Mapping[float, float]
    source: str
    uncertainty: float = PUBLISHED


def shift(rate: float, usual: float) -> float:
    """In log odds.

    >>> round(shift(0.5, 0.2), 2)
    1.39
    """
    return log(rate / (1 - rate)) - log(usual / (1 - usual))


AWADALLA = "Awadalla et al. 2022, F S Rep 3:131"
DAY_5 = 0.38
DAY_3 = 0.19
GOOD, FAIR, POOR = 0.43, 0.30, 0.21
BY_CELLS = {4: 0.01, 5: 0.05, 6: 0.08, 7: 0.17, 8: 0.24, 9: 0.23}

ZHAN = "Zhan et al. 2020, F S Rep 1:133"
ONE_POINT = -log(0.807)

SINGLE_TRANSFERS = "PMC8244281"
TE_A = -log(0.68)
TE_C = log(0.39 / 0.68)
# What is left of the step from BB to CC once the trophectoderm has had its part.
ICM_C = shift(0.133, 0.311) - TE_C

VIOTTI = "Viotti et al. 2021, Fertil Steril 115:1212"
BY_RESULT = {
    Genetics.EUPLOID: 0.523,
    Genetics.SEGMENTAL_MOSAIC: 0.431,
    Genetics.LOW_MOSAIC: 0.361,
    Genetics.MOSAIC: (0.361 + 0.193) / 2,
    Genetics.HIGH_MOSAIC: 0.193,
    Genetics.ANEUPLOID: 0.01,
}

# Per cent of blastocysts, from age 30 to 44.
EUPLOID = dict(enumerate((77, 69, 69, 69, 69, 66, 65, 57, 52, 47, 42, 31, 25, 17, 12), start=30))
USUAL_AGE = 34

BASE_RATE = FAIR
# Standard deviations in log odds, both ours: between clinics, and over the ages of patients.
BETWEEN_CLINICS = 0.25
UNKNOWN_AGE = 0.5

APPEARANCE = Effect(
    {0: shift(0.14, FAIR), 0.25: shift(POOR, FAIR), 0.5: 0, 1: shift(GOOD, FAIR)},
    f"Good, fair and poor: {AWADALLA}. The very lowest: Zou et al. 2023,"
    " doi:10.1093/humrep/dead212. Taking these for day 3 and for a picture's score is ours",
)
UNTESTED_AGE = Effect(
    {age: shift(DAY_5 * share / EUPLOID[USUAL_AGE], DAY_5) for age, share in EUPLOID.items()},
    "The share of euploid blastocysts: Franasiak et al. 2014, Fertil Steril 101:656",
)
EFFECTS = {
    "age": Effect(
        {35: 0, 39: log(0.85), 42: log(0.69)},
        "Of a euploid embryo: Reig et al. 2020, J Assist Reprod Genet 37:595",
    ),
    "genetics": Effect(
        {TESTED.index(result): shift(rate, DAY_5) for result, rate in BY_RESULT.items()},
        f"{VIOTTI}. The 1% of an aneuploid embryo is ours",
    ),
    "before_blastocyst": Effect(
        {0: 0, 1: shift(DAY_3, DAY_5)}, f"Day 3: {AWADALLA}. A morula takes the same"
    ),
    "stages_behind": Effect({0: 0, 4: -2.8}, "Ours: each about halves the odds", OURS),
    "day": Effect(
        {5: 0, 7: -4 * ONE_POINT}, f"Day 6: {ZHAN}. We take day 7 as the same step again"
    ),
    "expansion": Effect(
        {1: shift(0.371, 0.442) - 2 * ONE_POINT, 3: shift(0.371, 0.442), 4: 0},
        f"3 against 4: Ai et al. 2021, doi:10.3389/fendo.2021.621221. Below 3: {ZHAN}",
    ),
    "icm": Effect(
        {1: ONE_POINT, 2: 0, 3: ICM_C, 4: 3 * ICM_C},
        f"A: {ZHAN}. C: {SINGLE_TRANSFERS}. D is ours",
    ),
    "te": Effect({1: TE_A, 2: 0, 3: TE_C, 4: 3 * TE_C}, f"{SINGLE_TRANSFERS}. D is ours"),
    "cells": Effect({cells: shift(rate, DAY_3) for cells, rate in BY_CELLS.items()}, AWADALLA),
    "appearance": APPEARANCE,
}
"""By the name of the predictor."""


def cited_effects() -> dict[str, str]:
    """For a card: each effect's range as an odds ratio, with its source."""
    effects = {PREDICTOR_LABELS[name]: effect for name, effect in EFFECTS.items()}
    cited = {"Starting point": f"{BASE_RATE:.0%}, of a fair day-5 blastocyst at 34. {AWADALLA}."}
    for name, effect in {"Age, if untested": UNTESTED_AGE, **effects}.items():
        odds = sorted(map(exp, effect.points.values()))
        cited[name] = f"Odds × {odds[0]:.2f} to {odds[-1]:.2f}. {effect.source}."
    return cited
