"""A ranking in words, the same on the page and on paper."""

import re
from collections.abc import Sequence

from embryo_core.models.card import FACTORS
from embryo_core.records.columns import genetics
from embryo_core.records.grades import mean_grade, written_grade
from embryo_core.records.words import CLINICAL, SLOT_LABELS, Moment, Species
from embryo_core.scoring.chance import chances
from embryo_core.scoring.ranking import PGT_WORDS
from embryo_core.scoring.results import Result, Score

# A third of a step, as between B and B-, is no disagreement.
GRADE_GAP = 0.3


def _called(embryo_id: str, word: str = "Embryo") -> str:
    """An id that starts with a word of its own needs none of ours."""
    return embryo_id if re.match(r"[^\W\d]{3}", embryo_id) else f"{word} {embryo_id}"


def name_of(result: Result, with_cycle: bool = False) -> str:
    key = result.embryo.key
    return _called(key.embryo_id) + f", cycle {key.cycle_id}" * bool(with_cycle and key.cycle_id)


def too_close(result: Result) -> str:
    rivals = " and ".join(_called(name, "embryo") for name in result.too_close_to)
    return rivals and f"Too close to call with {rivals}"


def names_of(results: Sequence[Result]) -> dict[Result, str]:
    several = len({result.embryo.cohort for result in results}) > 1
    return {result: name_of(result, several) for result in results}


def verdict(results: Sequence[Result]) -> str:
    ranked, names = [result for result in results if result.rank], names_of(results)
    if not ranked:
        return "No embryo can be ranked."
    if len(ranked) == 1:
        return f"{names[ranked[0]]} is the only one in the choice."
    if not ranked[0].too_close_to:
        top = max(ranked, key=lambda result: result.scores[result.ranked_by].value)
        by_genetics = genetics(top.embryo.facts) != genetics(ranked[0].embryo.facts)
        return f"{names[ranked[0]]} ranks first{', by its PGT result' * by_genetics}."
    rivals = [names[r] for r in ranked if r.rank_range and r.rank_range[0] == 1]
    listed = (
        ", ".join(rivals[:-1]) + f" and {rivals[-1]}"
        if len(rivals) <= 4
        else f"{len(rivals)} embryos"
    )
    return f"Too close to call between {listed}."


def about_score(score: Score) -> str:
    card, head = score.model.card, score.model.head
    where = f' at the moment "{SLOT_LABELS[head.slot]}"' if head.slot in tuple(Moment)[:-1] else ""
    text = f"{card.score_name}{where}, from 0 to 1, by the model {card.name}."
    text += " It rates appearance and is not a chance of birth." * (
        card.score_name == "Morphology score"
    )
    return text + " This model may be no better than chance." * head.may_be_chance


def details(result: Result) -> list[str]:
    """Day, grade and genetics. A blastocyst's day is always said."""
    facts, look = result.embryo.facts, result.main
    day = (look and look.picture.day) or facts.get("day")
    is_blastocyst = look and look.picture.moment == Moment.BLASTOCYST and not look.refusal
    pgt = genetics(facts)
    parts = [f"Day {day}" if day else "Day not given" * bool(is_blastocyst), written_grade(facts)]
    parts += [
        PGT_WORDS.get(pgt, pgt) * (pgt != "untested" and result.species == Species.HUMAN),
        str(facts.get("fate", "")),
    ]
    return [part[0].upper() + part[1:] for part in parts if part]


def rank_range(result: Result) -> str:
    best, worst = result.rank_range or (0, 0)
    return f"could be {best} to {worst}" if best != worst else ""


def disagreement(result: Result, results: Sequence[Result]) -> str:
    """Where the embryologist graded this embryo above one that scores clearly higher."""
    own = mean_grade(result.embryo.facts)
    for other in results if own is not None and result.rank and result.score else ():
        theirs = mean_grade(other.embryo.facts)
        is_above = (
            other.rank
            and other.score
            and result.score
            and other.score.spread[0] > result.score.spread[1]
        )
        if is_above and theirs is not None and own is not None and own - theirs > GRADE_GAP:
            return f"The embryologist graded it above {name_of(other)}, which scores higher."
    return ""


def chance_line(result: Result, for_patient: bool = False) -> str:
    """The best-informed chance of live birth, or why there is none. Empty if no model gives one."""
    offered = chances(result) if result.score else []
    if for_patient:
        offered = [
            c
            for c in offered
            if not (
                c.withheld or c.score.model.bundle.is_starter or c.score.model.head.may_be_chance
            )
        ]
    if not offered:
        return ""
    chance, card = offered[0], offered[0].score.model.card
    if chance.withheld:
        return f"Chance of live birth withheld: {chance.withheld}."
    low, high = chance.score.spread
    if for_patient:
        return (
            f"Of 100 similar transfers at this clinic, about {chance.score.value * 100:.0f} led to"
            " a birth."
        )
    if chance.score.model.head.may_be_chance:
        name = "Clinical estimate" if chance.score.model.head.slot == CLINICAL else "Estimate"
        return (
            f"{name} of live birth: {chance.score.value:.0%}, by {card.name}. It may be no better"
            " than chance."
        )
    blind = ", from pictures alone" * (FACTORS not in chance.score.model.head.inputs)
    return (
        f"Chance of live birth {chance.score.value:.0%} ({low:.0%} to {high:.0%}), by"
        f" {card.name}{blind}."
    )
