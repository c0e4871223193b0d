"""The stated model of the simulated clinic, which is as hard as life.

A third of transfers end in a birth. Each visible trait is normal with unit variance, and lies
higher in those born by as much as gives it the AUC below. Traits are otherwise independent.

A seed gives the same clinic only while the random numbers are drawn in the same order.
"""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from embryo_core.records.columns import YES, Facts
from embryo_core.records.time_lapse import PAPER_OFFSETS
from embryo_core.records.words import EARLY_MOMENTS, Moment
from embryo_core.simulation.canvas import Rng
from embryo_core.simulation.drawing import TIMINGS, Traits

BIRTH_RATE = 1 / 3
# Of the embryos that come to have a heartbeat.
LOST_AFTER_HEARTBEAT = 0.15

BLASTOCYST_AUC = 0.70
EARLY_AUC = 0.60
# With AMH and the embryologist's noisy grades, the factors together reach about 0.65.
AGE_AUC = 0.62
AMH_AUC = 0.54

# How each of the embryologist's findings correlates with the blastocyst's true quality,
EXPANSION_CORRELATION = 0.85
LETTER_CORRELATION = 0.45
DIAMETER_CORRELATION = 0.3
# and where one grade ends and the next begins, in standard deviations.
EXPANSION_CUTS = (-0.6, 0.8)
LETTER_CUTS = (-1.1, 0.4)

# The standard deviation of an embryo's pace, as a share of the usual.
PACE_SPREAD = 0.03
LAST_HOUR = 116.0
BLASTOCYST_DAY = 5

OTHER_TOOL = "Other tool's score"
"""A lab's own column, from 1 to 9.9."""
OTHER_TOOL_CORRELATION = 0.7
# Among embryos that nobody has selected, of the early moments together with the blastocyst.
EARLY_CORRELATION = 0.7


def some_traits(born: bool, rng: Rng) -> Traits:
    """The pace and looks of an embryo that is born, or of one that is not."""
    pace = rng.normal(1, PACE_SPREAD)
    timings = {name: round(hours * pace, 1) for name, hours in TIMINGS.items()}
    early_hours = [hours_of(moment, timings) for moment in EARLY_MOMENTS]
    early_qualities = [_trait(EARLY_AUC, born, rng) for _ in EARLY_MOMENTS]
    return Traits(
        seed=int(rng.integers(2**31)),
        timings=timings,
        blastocyst=_trait(BLASTOCYST_AUC, born, rng),
        early=lambda hours: float(np.interp(hours, early_hours, early_qualities)),
    )


def unselected_traits(rng: Rng) -> Traits:
    """Of any embryo in culture, whose early looks foretell some of its blastocyst's."""
    traits = some_traits(happens(BIRTH_RATE, rng), rng)
    early = [traits.early(hours_of(moment, traits.timings)) for moment in EARLY_MOMENTS]
    together = sum(early) / np.sqrt(len(early))
    return replace(traits, blastocyst=_correlated(together, EARLY_CORRELATION, rng))


def cycle_facts(born: bool, rng: Rng) -> Facts:
    age = 35 - 4.3 * _trait(AGE_AUC, born, rng)
    amh = np.exp(0.9 + 0.6 * _trait(AMH_AUC, born, rng))
    bmi = rng.normal(24, 3.5)
    return {
        "age": round(float(np.clip(age, 22, 46))),
        "amh_ng_ml": round(float(amh), 1),
        "bmi": round(float(np.clip(bmi, 17, 39)), 1),
        "egg_source": "own",
        "previous_transfers": int(rng.poisson(0.9)),
    }


def findings(traits: Traits, rng: Rng) -> Facts:
    """The embryologist's. Those of day 3 have nothing to do with the outcome."""

    def impression(correlation: float) -> float:
        return _correlated(traits.blastocyst, correlation, rng)

    def grade(worst_to_best: str, correlation: float, cuts: tuple[float, float]) -> str:
        return worst_to_best[np.digitize(impression(correlation), cuts)]

    return {
        "day": BLASTOCYST_DAY,
        "pronuclei": 2,
        "day3_cells": int(np.clip(round(rng.normal(8, 1.3)), 4, 14)),
        "day3_grade": str(rng.choice(["A", "B", "C"], p=[0.3, 0.55, 0.15])),
        "expansion": grade("345", EXPANSION_CORRELATION, EXPANSION_CUTS),
        "icm": grade("CBA", LETTER_CORRELATION, LETTER_CUTS),
        "te": grade("CBA", LETTER_CORRELATION, LETTER_CUTS),
        "diameter_um": round(160 + 18 * impression(DIAMETER_CORRELATION)),
    }


def other_tools_score(traits: Traits, rng: Rng) -> Facts:
    impression = _correlated(traits.blastocyst, OTHER_TOOL_CORRELATION, rng)
    return {OTHER_TOOL: round(float(np.clip(6 + 1.6 * impression, 1, 9.9)), 1)}


def outcome(births: list[bool], rng: Rng) -> Facts:
    """Of a transfer, given which of its embryos are born. Some others have a heartbeat too."""
    lost_for_each_born = LOST_AFTER_HEARTBEAT / (1 - LOST_AFTER_HEARTBEAT)
    chance_if_not_born = lost_for_each_born * BIRTH_RATE / (1 - BIRTH_RATE)
    heartbeats = sum(born or happens(chance_if_not_born, rng) for born in births)
    facts: Facts = {"heartbeats": heartbeats, "babies_born": sum(births)}
    if heartbeats and not any(births):
        facts["pregnancy_loss"] = YES
    return facts


def happens(chance: float, rng: Rng) -> bool:
    return bool(rng.random() < chance)


def hours_of(moment: Moment, timings: dict[str, float]) -> float:
    offset = PAPER_OFFSETS[moment]
    return timings.get(offset.event, LAST_HOUR) + offset.hours


def _trait(auc: float, born: bool, rng: Rng) -> float:
    """A value whose mean over all embryos is 0, and which tells births apart with this AUC."""
    separation = np.sqrt(2) * NormalDist().inv_cdf(auc)
    return float(rng.normal(separation * (float(born) - BIRTH_RATE)))


def _correlated(value: float, correlation: float, rng: Rng) -> float:
    """With unit variance, if the value has."""
    return float(correlation * value + rng.normal(0, np.sqrt(1 - correlation**2)))
