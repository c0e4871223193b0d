"""The ten clinical factors of Miyagi et al. 2020, as numbers on the paper's scales."""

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


@dataclass(frozen=True)
class AgeBand:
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
    """In the order of FACTOR_NAMES, with NaN for what is missing. Day 5 is 1, and grade A is 1."""
    day = number(facts, "day")
    values = {name: number(facts, name) for name in FACTOR_NAMES} | {
        "day": None if day is None else day - 4,
        **{name: part_value(facts, name) for name in ("day3_grade", "icm", "te")},
    }
    return [float("nan") if value is None else value for value in values.values()]
