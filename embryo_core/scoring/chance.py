"""When a score may be called a chance of live birth."""

from dataclasses import dataclass

import numpy as np

from embryo_core.models.card import FACTORS
from embryo_core.records.columns import label, number
from embryo_core.records.factors import FACTOR_NAMES, factor_values
from embryo_core.records.words import CLINICAL, FUSION, STACKED, Moment
from embryo_core.scoring.results import Result, Score


@dataclass(frozen=True)
class Chance:
    score: Score
    withheld: str
    """Why no number may be shown, if none may."""
    missing: list[str]
    """Factors that the model uses and this embryo lacks."""


def chances(result: Result) -> list[Chance]:
    """From each model that was trained on births and calibrated, best informed first."""
    slots = (FUSION, *([STACKED] if len(result.shown) > 1 else []), *reversed(Moment), CLINICAL)
    scores = [result.scores[slot] for slot in slots if slot in result.scores]
    return [
        Chance(score, _why_withheld(result, score), _missing(result, score))
        for score in scores
        if score.model.card.target == "live_birth" and score.model.head.calibrated
    ]


def _missing(result: Result, score: Score) -> list[str]:
    if FACTORS not in score.model.head.inputs:
        return []
    used = score.model.card.settings.get("factors_used", FACTOR_NAMES)
    values = zip(FACTOR_NAMES, factor_values(result.embryo.facts), strict=True)
    return [label(name) for name, value in values if name in used and np.isnan(value)]


def _why_withheld(result: Result, score: Score) -> str:
    scope, facts = score.model.card.scope, result.embryo.facts
    look = result.shown.get(Moment.BLASTOCYST)
    day, age = (look and look.picture.day) or number(facts, "day"), number(facts, "age")
    if result.set_apart.startswith("Set apart") or facts.get("pgt") == "mosaic":
        return "the model does not allow for its genetics"
    if score.model.head.slot not in tuple(Moment)[:-1] and day and day not in (scope.days or [5]):
        return f"the model has not seen enough day-{day:g} embryos"
    if age and scope.ages and not scope.ages[0] <= age <= scope.ages[1]:
        return f"the model knows ages {scope.ages[0]:g} to {scope.ages[1]:g} only"
    if facts.get("egg_source", "own") not in (scope.egg_sources or ["own"]):
        return f"the model has not seen enough {facts.get('egg_source', 'own')} eggs"
    if score.model.head.slot == CLINICAL and age is None:
        return "the age is missing"
    return ""
