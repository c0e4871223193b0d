"""An embryo's card, on the page and on paper: one number, a few chips and a few words."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from embryo_core.common.text import capitalised
from embryo_core.records import unread
from embryo_core.records.genetics import genetics
from embryo_core.records.grades import written_grade
from embryo_core.records.words import Genetics, Moment, Species
from embryo_core.reports import brief_reasons, wording
from embryo_core.reports.labels import GENETICS_WORDS, STAGE_WORDS
from embryo_core.scoring.predictors import takes_grade
from embryo_core.scoring.results import Basis, Result
from embryo_core.scoring.second_opinion import graded_above
from embryo_core.scoring.shown_chances import proven_chances

ENDINGS = {1: "st", 2: "nd", 3: "rd"}
EARLY_STAGES = "early stages"
BELOW_THE_LINE = "blastocyst"
"""What the number is, above and below the line for high quality."""


class Tone(StrEnum):
    """A chip's colour. Its words always say as much."""

    PLAIN = "plain"
    GOOD = "good"
    DOUBTFUL = "doubtful"
    BAD = "bad"
    FATE = "fate"


class Chip(NamedTuple):
    text: str
    tone: Tone = Tone.PLAIN


class Card(NamedTuple):
    result: Result
    name: str
    badge: str
    """Its place, such as "2nd", or why it has none."""
    number: str
    """The one that set its place. Empty if none did."""
    number_is: str
    """Empty unless the cohort was ordered by two kinds of number."""
    chips: list[Chip]
    remarks: list[str]
    """A few words each, and only on what the rest does not show."""


def cards_of(results: Sequence[Result]) -> list[Card]:
    """In the order of the ranking."""
    names = wording.names_of(results)
    as_chances = are_chances(results)
    has_grades = any(takes_grade(result) for result in results if result.placement)
    cards = []
    lowest_so_far: dict[str, float] = {}
    for result in results:
        number, kind = ordering_number(result), _kind_of_number(result)
        is_out_of_turn = number is not None and number > lowest_so_far.setdefault(kind, number)
        if number is not None and not is_out_of_turn:
            lowest_so_far[kind] = number
        is_out_of_turn |= kind == EARLY_STAGES and BELOW_THE_LINE in lowest_so_far
        remarks = [
            _why_here(result, is_out_of_turn, has_grades),
            *brief_reasons.cautions(result),
            "Graded above its picture" if graded_above(result, results) else "",
        ]
        cards.append(
            Card(
                result,
                names[result],
                badge(result),
                _written(number, kind, as_chances),
                kind,
                chips(result),
                list(dict.fromkeys(filter(None, remarks))),
            )
        )
    return cards


def ordinal(rank: int) -> str:
    """So that a place is not taken for an embryo's number.

    >>> [ordinal(rank) for rank in (1, 2, 11, 23)]
    ['1st', '2nd', '11th', '23rd']
    """
    is_teen = rank % 100 in (11, 12, 13)
    return f"{rank}{'th' if is_teen else ENDINGS.get(rank % 10, 'th')}"


def badge(result: Result) -> str:
    if result.rank:
        return ordinal(result.rank)
    if result.has_gone:
        return ""
    return "Set apart" if result.exclusion else "Not ranked"


def ordering_number(result: Result) -> float | None:
    """What it was ordered by, within its genetic tier."""
    if result.placement is None or result.score is None:
        return None
    if result.placement.basis is Basis.EARLY_SCORES:
        return result.placement.early_percentile
    return result.score.value


def are_chances(results: Sequence[Result]) -> bool:
    """Whether every number on the cards may be called a chance of live birth."""
    numbered = [result for result in results if ordering_number(result) is not None]
    return bool(numbered) and all(map(_is_a_chance, numbered))


def chips(result: Result, with_untested: bool = False) -> list[Chip]:
    """Day, grade, genetics and fate, where known, and an early stage that nobody stated."""
    embryo, main = result.embryo, result.main
    found = []
    if result.day:
        found.append(Chip(f"Day {result.day}"))
    is_as_expected = result.day and main and main.picture.moment is Moment.of_day(float(result.day))
    is_told = main and main.shows is main.picture.moment and not main.picture.stated
    if main and is_told and not is_as_expected and main.shows is not Moment.BLASTOCYST:
        found.append(Chip(f"Looks like {STAGE_WORDS[main.picture.moment]}"))
    if grade := written_grade(embryo.facts):
        found.append(Chip(capitalised(grade)))
    pgt_result = genetics(embryo.facts)
    says_untested = with_untested and not unread.holds(embryo.facts)
    if (says_untested or pgt_result is not Genetics.UNTESTED) and result.species is Species.HUMAN:
        found.append(Chip(capitalised(GENETICS_WORDS[pgt_result]), _tone_of(pgt_result)))
    if embryo.facts.get("pgt_m") in ("unaffected", "carrier"):
        found.append(Chip(f"PGT-M {embryo.facts['pgt_m']}"))
    if result.placement and result.placement.among_ages and "age" in embryo.facts:
        found.append(Chip(f"Egg aged {embryo.facts['age']:g}"))
    if embryo.fate:
        found.append(Chip(capitalised(embryo.fate), Tone.FATE))
    return found


def close_groups(results: Sequence[Result]) -> list[list[Result]]:
    """Each run of embryos in which none can be told from the next."""
    groups: list[list[Result]] = []
    for result in (result for result in results if result.too_close_to):
        if groups and groups[-1][-1].embryo.key in result.too_close_to:
            groups[-1].append(result)
        else:
            groups.append([result])
    return groups


def about_group(group: Sequence[Result]) -> str:
    """In a long run, the first may be clearly ahead of the last."""
    first, last = group[0].placement, group[-1].placement
    if first and last and last.best > first.rank:
        return "Each too close to call with the next"
    return "Too close to call"


def _written(number: float | None, kind: str, as_chance: bool) -> str:
    if number is None:
        return ""
    if kind == EARLY_STAGES:
        # So that it cannot be taken for the score beside it.
        return f"Top {max(1 - number, 0.01):.0%}"
    return f"{number:.0%}" if as_chance else f"{number:.2f}"


def _is_a_chance(result: Result) -> bool:
    if result.placement and result.placement.basis is Basis.EARLY_SCORES:
        return False
    return result.score in proven_chances(result)


def _tone_of(pgt_result: Genetics) -> Tone:
    if pgt_result is Genetics.EUPLOID:
        return Tone.GOOD
    if pgt_result is Genetics.UNTESTED:
        return Tone.PLAIN
    return Tone.BAD if pgt_result in (Genetics.ANEUPLOID, Genetics.AFFECTED) else Tone.DOUBTFUL


def _kind_of_number(result: Result) -> str:
    kinds = {Basis.EARLY_SCORES: EARLY_STAGES, Basis.BELOW_THRESHOLD: BELOW_THE_LINE}
    return kinds.get(result.placement.basis, "") if result.placement else ""


def _why_here(result: Result, is_out_of_turn: bool, has_grades: bool) -> str:
    """`is_out_of_turn` is whether its number is higher than that of one before it."""
    placement = result.placement
    if placement is None:
        return ""
    if result.is_left_behind:
        return "Behind the others"
    if result.is_put_back:
        return "Not yet a blastocyst"
    if placement.basis is Basis.NO_SCORE:
        is_euploid = genetics(result.embryo.facts) is Genetics.EUPLOID
        return "Placed by PGT alone" if is_euploid else "Placed by its stage"
    if is_out_of_turn:
        return "Lower because PGT comes first"
    if placement.basis is Basis.BELOW_THRESHOLD:
        return "Below the top-quality line"
    is_estimated = result.score is not None and result.score.model.head.is_estimate
    if is_estimated and has_grades and not takes_grade(result):
        return "No grade, so judged by its picture"
    return ""
