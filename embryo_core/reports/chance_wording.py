"""A chance of live birth in words, or why it is withheld."""

from embryo_core.records.columns import egg_source
from embryo_core.records.words import Slot
from embryo_core.reports.labels import input_label
from embryo_core.scoring.chance import (
    Chance,
    Withheld,
    blastocyst_day,
    outside_scope,
    unusual_factor,
)
from embryo_core.scoring.results import Result, Score
from embryo_core.scoring.shown_chances import best_chance


def why_withheld(result: Result, chance: Chance) -> str:
    """Completes "withheld: ...". Empty if the number may be shown."""
    return how_outside(result, chance.score)


def how_outside(result: Result, score: Score) -> str:
    """How the embryo is unlike those that the model has seen. Empty if it is not."""
    match outside_scope(result, score):
        case None:
            return ""
        case Withheld.GENETICS:
            return "the model does not allow for its genetics"
        case Withheld.STAGE:
            return "the model has not seen enough embryos of its stage"
        case Withheld.DAY:
            return f"the model has not seen enough day-{blastocyst_day(result):g} embryos"
        case Withheld.AGE:
            youngest, oldest = score.model.card.scope.ages or (0, 0)
            return f"the model knows ages {youngest:g} to {oldest:g} only"
        case Withheld.EGG_SOURCE:
            return f"the model has not seen enough {egg_source(result.embryo.facts)} eggs"
        case Withheld.FACTOR:
            name = unusual_factor(result, score) or ""
            low, high = score.model.card.scope.factors[name]
            return f"the model knows {input_label(name)} from {low:g} to {high:g} only"
        case Withheld.AGE_MISSING:
            return "the age is missing"
        case Withheld.TIMINGS_END_EARLY:
            until = score.model.card.scope.timed_until
            return f"the model knows only embryos that were timed up to {until} or later"


def missing_factors(chance: Chance) -> list[str]:
    return [input_label(name) for name in chance.missing_factors]


def chance_line(result: Result) -> str:
    """Under the heading "Chance of live birth". Empty if no model gives one."""
    chance = best_chance(result)
    if chance is None:
        return ""
    if chance.withheld:
        return f"Withheld: {why_withheld(result, chance)}."
    score, model = chance.score, chance.score.model
    if model.head.may_be_chance:
        return f"About {score.value:.0%}, by a model that may be no better than chance."
    figure = f"{score.value:.0%} ({score.spread.low:.0%} to {score.spread.high:.0%})"
    if model.slot is Slot.TIMINGS:
        return f"{figure}, from timings alone."
    if model.head.uses_factors or model.head.is_estimate:
        return f"{figure}."
    return f"{figure}, from pictures alone."
