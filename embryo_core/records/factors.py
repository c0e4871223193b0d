"""The ten clinical factors of Miyagi et al. 2020, as numbers on the paper's scales."""

import math
from dataclasses import dataclass

from embryo_core.records.columns import Facts, number
from embryo_core.records.grades import part_value

FACTOR_NAMES = (
    "age",
    "previous_transfers",
    "amh_ng_ml",
    "day3_cells",
    "day3_grade",
    "day",
    "icm",
    "te",
    "diameter_um",
    "bmi",
)
LETTERED_FACTORS = ("day3_grade", "icm", "te")
# The paper counts day 5 as 1.
DAY_ZERO = 4


@dataclass(frozen=True)
class AgeBand:
    """Ages from `low` up to, but not including, `high`."""

    label: str
    low: float
    high: float


AGE_BANDS = (
    AgeBand("under 35", 0, 35),
    AgeBand("35 to 37", 35, 38),
    AgeBand("38 to 39", 38, 40),
    AgeBand("40 to 41", 40, 42),
    AgeBand("42 and over", 42, 100),
)


def factor_values(facts: Facts) -> list[float]:
    """In the order of FACTOR_NAMES, with NaN for what is missing. Grade A is 1."""
    values = (_factor_value(facts, name) for name in FACTOR_NAMES)
    return [math.nan if value is None else value for value in values]


def has_factors(facts: Facts) -> bool:
    """Whether any of the ten is known."""
    return any(_factor_value(facts, name) is not None for name in FACTOR_NAMES)


def _factor_value(facts: Facts, name: str) -> float | None:
    if name in LETTERED_FACTORS:
        return part_value(facts, name)
    value = number(facts, name)
    if name == "day" and value is not None:
        return value - DAY_ZERO
    return value
