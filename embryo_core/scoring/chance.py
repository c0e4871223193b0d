"""When a score may be called a chance of live birth."""

import math
from dataclasses import dataclass
from enum import Enum, auto

from embryo_core.models.inputs import MORE_FACTORS
from embryo_core.records.columns import OWN_EGGS, egg_source, number
from embryo_core.records.factors import FACTOR_NAMES, factor_values
from embryo_core.records.more_factors import factor_row, read_factor
from embryo_core.records.words import EARLY_SLOTS, MOMENT_SLOTS, Genetics, Moment, Slot
from embryo_core.scoring.results import Result, Score
from embryo_core.scoring.timed_scope import ends_early

# What a model is taken to have seen if its data did not say.
USUAL_DAY = 5


class Withheld(Enum):
    """How a case lies outside what the model has seen."""

    GENETICS = auto()
    STAGE = auto()
    DAY = auto()
    AGE = auto()
    EGG_SOURCE = auto()
    FACTOR = auto()
    AGE_MISSING = auto()
    TIMINGS_END_EARLY = auto()


@dataclass(frozen=True)
class Chance:
    """A score from a model that was trained on births and calibrated."""

    score: Score
    withheld: Withheld | None
    """Why no number may be shown, if none may."""
    missing_factors: list[str]
    """Those that the model uses and this embryo lacks."""


def chances(result: Result) -> list[Chance]:
    """From each such model, best informed first."""
    slots = [Slot.FUSION, Slot.STACKED, *reversed(MOMENT_SLOTS), Slot.CLINICAL, Slot.TIMINGS]
    if len(result.shown) < 2:
        # With one picture, stacking knows no more than that moment's own model.
        slots.remove(Slot.STACKED)
    scores = list(filter(None, [result.fusion_set_aside, *map(result.scores.get, slots)]))
    return [
        Chance(score, outside_scope(result, score), _missing_factors(result, score))
        for score in scores
        if score.model.card.predicts_birth and score.model.head.calibrated
    ]


def blastocyst_day(result: Result) -> float | None:
    """The embryo's day or, if nobody has given one, that of its blastocyst picture."""
    blastocyst = result.shown.get(Moment.BLASTOCYST)
    return number(result.embryo.facts, "day") or (blastocyst.picture.day if blastocyst else None)


def _missing_factors(result: Result, score: Score) -> list[str]:
    if score.model.head.is_estimate:
        return [] if "age" in result.embryo.facts else ["age"]
    card = score.model.card
    used = card.factors_used if score.model.head.uses_factors else []
    facts = result.embryo.facts
    values = dict(zip(FACTOR_NAMES, factor_values(facts), strict=True))
    added = factor_row(card.more_factors, facts, result.timings)
    values |= {column.name: value for column, value in zip(card.more_factors, added, strict=True)}
    factors = [name for name in used if math.isnan(values.get(name, 0))]
    return factors + [name for name in card.timings_used if name not in result.timings]


def unusual_factor(result: Result, score: Score) -> str | None:
    """The first of the model's further factors whose number lies outside those that it has seen."""
    if MORE_FACTORS not in score.model.inputs:
        return None
    for name, (low, high) in score.model.card.scope.factors.items():
        reading = read_factor(name, result.embryo.facts, result.timings)
        if isinstance(reading, int | float) and not low <= reading <= high:
            return name
    return None


def outside_scope(result: Result, score: Score) -> Withheld | None:
    """The first way in which the embryo is unlike those that the score's model has seen."""
    scope, slot = score.model.card.scope, score.model.slot
    day = blastocyst_day(result)
    is_early = score.model.head.is_estimate and result.development.moment is not Moment.BLASTOCYST
    age = number(result.embryo.facts, "age")
    is_mosaic = result.embryo.facts.get("pgt") == Genetics.MOSAIC
    if result.barred or result.has_abnormal_genetics or is_mosaic:
        return Withheld.GENETICS
    if result.is_overdue or (is_early and result.development.seen_on not in scope.days):
        return Withheld.STAGE
    if slot not in EARLY_SLOTS and day and day not in (scope.days or [USUAL_DAY]):
        return Withheld.DAY
    if age and scope.ages and not scope.ages[0] <= age <= scope.ages[1]:
        return Withheld.AGE
    if egg_source(result.embryo.facts) not in (scope.egg_sources or [OWN_EGGS]):
        return Withheld.EGG_SOURCE
    if unusual_factor(result, score):
        return Withheld.FACTOR
    if (slot is Slot.CLINICAL or score.model.head.is_estimate) and age is None:
        return Withheld.AGE_MISSING
    if score.model.head.uses_timings and ends_early(result, score.model):
        return Withheld.TIMINGS_END_EARLY
    return None
