"""A ranking in words, the same on the page and on paper."""

import math
import re
from collections.abc import Sequence

from embryo_core.common.text import all_of, capitalised, sentences
from embryo_core.models.card import Card, is_morphology
from embryo_core.models.predictors import Predictors
from embryo_core.records.embryo import Key
from embryo_core.records.genetics import genetics
from embryo_core.records.grades import iets_grade
from embryo_core.records.words import Genetics, Moment, Slot
from embryo_core.reports.labels import GENETICS_WORDS, head_label
from embryo_core.scoring.policy import Policy
from embryo_core.scoring.predictors import TIE_BREAK, predictors_of, takes_grade
from embryo_core.scoring.results import Basis, Result, Score
from embryo_core.scoring.second_opinion import graded_above

MOST_RIVALS_NAMED = 4
STARTS_WITH_A_WORD = re.compile(r"[^\W\d]{3}")
# Below expansion 3 there is no inner cell mass or trophectoderm to grade.
EARLY_EXPANSIONS = ("1", "2")


def name_of(result: Result, with_cycle: bool = False) -> str:
    """Such as "Embryo 3"."""
    key = result.embryo.key
    word, id_ = name_parts(key)
    name = f"{capitalised(word)} {id_}" if word else id_
    return f"{name}, cycle {key.cycle_id}" if with_cycle and key.cycle_id else name


def name_parts(key: Key) -> tuple[str, str]:
    """Our word, which a report may translate, and the id that follows it.

    >>> name_parts(Key("", "S1", "S1_WELL06")), name_parts(Key(embryo_id="Blast 2"))
    (('well', '6'), ('', 'Blast 2'))
    """
    if key.short_id != key.embryo_id:
        return "well", key.short_id.split()[-1]
    return "" if STARTS_WITH_A_WORD.match(key.embryo_id) else "embryo", key.embryo_id


def names_of(results: Sequence[Result]) -> dict[Result, str]:
    """Each embryo's name, with its cycle if they are of several."""
    several_cycles = len({result.embryo.cohort for result in results}) > 1
    return {result: name_of(result, several_cycles) for result in results}


def verdict(results: Sequence[Result]) -> str:
    """The one sentence that heads a ranking."""
    ranked = [result for result in results if result.placement]
    names = names_of(results)
    if not ranked:
        return "No embryo can be ranked."
    first = ranked[0]
    if len(ranked) == 1:
        return f"{names[first]} is the only one in the choice."
    if first.too_close_to:
        rivals = [result for result in ranked if result.placement and result.placement.best == 1]
        return f"Too close to call between {_rivals_named([names[rival] for rival in rivals])}."
    top_scorer = max(ranked, key=lambda result: result.score.value if result.score else -1)
    if genetics(top_scorer.embryo.facts) != genetics(first.embryo.facts):
        return f"{names[first]} ranks first, by its PGT result."
    return f"{names[first]} ranks first."


def why_placed(result: Result) -> str:
    """What set the embryo's rank. Empty if it has none."""
    placement = result.placement
    if placement is None:
        return ""
    score = _what_placed(result)
    match placement.basis:
        case Basis.NO_SCORE if result.is_left_behind:
            why = "placed after those that are further on, with no score"
        case Basis.NO_SCORE if result.is_overdue:
            why = "placed below the blastocysts, with no score"
        case Basis.NO_SCORE if genetics(result.embryo.facts) is not Genetics.EUPLOID:
            why = "placed by its stage and genetics, with no score"
        case Basis.NO_SCORE:
            why = "placed by its PGT result alone"
        case Basis.ONLY_ONE if result.score and result.score.model.head.is_estimate:
            return f"The only embryo in the choice. The estimate is from its {score}."
        case Basis.ONLY_ONE:
            return f"The only embryo in the choice. It has the {score}."
        case Basis.EARLY_SCORES:
            why = (
                "a high-quality blastocyst, placed by early scores above"
                f" {placement.early_percentile:.0%} of past embryos"
            )
        case Basis.BELOW_THRESHOLD:
            why = f"below the high-quality threshold, so placed by its {score}"
        case Basis.SCORE:
            why = f"placed by its {score}"
    if placement.among_tiers:
        tier = GENETICS_WORDS[genetics(result.embryo.facts)]
        return f"Ranked in its genetic tier ({tier}): {why}."
    return f"{capitalised(why)}."


def _what_placed(result: Result) -> str:
    """Completes "placed by its ..."."""
    score = result.score
    if score is None:
        return ""
    if not score.model.head.is_estimate:
        return f"{head_label(score.model.head).lower()} score of {score.value:.2f}"
    known = predictors_of(result) or Predictors()
    parts = []
    if result.development.moment is not Moment.BLASTOCYST:
        parts.append("stage")
    if takes_grade(result):
        parts.append("grade")
    if result.stand_in and known.picture_share > TIE_BREAK:
        parts.append(f"picture ({result.stand_in.value:.2f})")
    if not math.isnan(known.day):
        parts.append("day")
    if result.placement and result.placement.among_ages:
        parts.append("age (not given)" if math.isnan(known.age) else f"age ({known.age:g})")
    return all_of(parts)


def close_rivals(result: Result) -> list[str]:
    """The ids of the embryos that it cannot be told from."""
    return [_rival_id(rival, result.embryo.key) for rival in result.too_close_to]


def rank_range(result: Result) -> str:
    """Such as "could be 2 to 4". Empty if its rank is not in doubt."""
    placement = result.placement
    if placement is None or placement.best == placement.worst:
        return ""
    return f"could be {placement.best} to {placement.worst}"


def about_score(score: Score) -> str:
    """What a number is, and what it is not."""
    card, head = score.model.card, score.model.head
    if head.is_estimate:
        name = f"{card.score_name} of live birth, 0 to 1, from age, day, grade, PGT and picture."
        elsewhere = "It rests on other clinics' figures, and is not this patient's chance."
        return sentences(name, "" if head.calibrated else elsewhere)
    whose = "built-in" if score.model.bundle.is_starter else "lab's"
    lines = [f"{card.score_name}, 0 to 1, by the {whose} model."]
    if is_morphology(card.target):
        lines.append("It rates appearance and is not a chance of birth.")
    if head.may_be_chance:
        lines.append("It may be no better than chance.")
    return sentences(*lines)


def models_at_chance(result: Result) -> str:
    """A warning for each model that scored the embryo and may know nothing."""
    models = [score.model for score in result.scores.values()]
    names = sorted({model.card.name for model in models if model.head.may_be_chance})
    return sentences(*(f"{name} may be no better than chance." for name in names))


def threshold_source(card: Card, policy: Policy) -> str:
    """Where the model's threshold for high-quality blastocysts comes from."""
    if card.name in policy.thresholds:
        return f"set by the lab, in place of the model's own {card.hqb_threshold or 0:.2f}"
    return card.hqb_source


def suggested_grade(result: Result) -> str:
    """A grading model's likeliest grade, if one is active."""
    if Slot.IETS in result.scores:
        return iets_grade(result.scores[Slot.IETS].likeliest.name)
    slots = [slot for slot in (Slot.EXPANSION, Slot.ICM, Slot.TE) if slot in result.scores]
    parts = [result.scores[slot].likeliest.name for slot in slots]
    if parts and parts[0] in EARLY_EXPANSIONS:
        return parts[0]
    return "".join(parts)


def disagreement(result: Result, results: Sequence[Result]) -> str:
    """Where the embryologist graded this embryo above one whose picture scores clearly higher."""
    other = graded_above(result, results)
    if other is None:
        return ""
    return f"The embryologist graded it above {name_of(other)}, whose picture scores higher."


def _rival_id(rival: Key, beside: Key) -> str:
    if rival.cohort == beside.cohort:
        return rival.embryo_id
    return f"{rival.embryo_id} of {rival.cycle_id or 'another upload'}"


def _rivals_named(names: list[str]) -> str:
    return f"{len(names)} embryos" if len(names) > MOST_RIVALS_NAMED else all_of(names)
