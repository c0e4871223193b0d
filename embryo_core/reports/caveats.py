"""What is said once of a whole ranking: what its numbers are, and what to bear in mind."""

from collections import defaultdict
from collections.abc import Sequence

from embryo_core.common.text import counted, sentences
from embryo_core.records import unread
from embryo_core.records.words import Moment
from embryo_core.reports import card_wording, reasons, unscored_wording, wording
from embryo_core.scoring.cumulative import CumulativeChance
from embryo_core.scoring.results import Basis, Exclusion, Result

# Nobody is to be promised a baby.
HIGHEST_SHOWN = 0.95


def about_numbers(results: Sequence[Result]) -> str:
    """Empty if no card has a number."""
    numbered = [result for result in results if result.placement and result.score]
    score = numbered[0].score if numbered else None
    if score is None:
        return ""
    if card_wording.are_chances(results):
        return "Each number is a chance of live birth, calibrated on this clinic's own births."
    by_early_scores = ""
    if any(each.placement and each.placement.basis is Basis.EARLY_SCORES for each in numbered):
        by_early_scores = "Top-quality blastocysts come first, in the order of their early stages."
    return sentences(wording.about_score(score), by_early_scores)


def about_cumulative(chance: CumulativeChance) -> str:
    if chance.counted < chance.left:
        embryos = f"{chance.counted} of the {chance.left} embryos left"
    elif chance.left == 1:
        embryos = "the one embryo left"
    else:
        embryos = f"the {counted(chance.left, 'embryo')} left"
    low, high = _per_cent(chance.low), _per_cent(chance.high)
    within = f" ({low} to {high})" if low != high else ""
    return f"Chance of at least one birth from {embryos}: {_per_cent(chance.value)}{within}."


def assumed_by(chance: CumulativeChance) -> str:
    in_turn = (
        "If each is transferred in turn and survives freezing, allowing that siblings tend to fail"
        " together."
    )
    is_average = "It is little more than this clinic's average." if chance.may_be_chance else ""
    return sentences(in_turn if chance.counted > 1 else "", is_average)


def notes(results: Sequence[Result]) -> list[str]:
    """Each caveat in full and once, after the embryos that it is about."""
    names = wording.names_of(results)
    concerned = defaultdict(list)
    for result in results:
        for line in dict.fromkeys(filter(None, _lines(result, results))):
            concerned[line].append(names[result])
    separator = "; " if any("," in name for name in names.values()) else ", "
    lines = [
        f"{'All' if 1 < len(named) == len(results) else separator.join(named)}: {line}"
        for line, named in concerned.items()
    ]
    general = [unscored_wording.why_passed_over(results), _about_stages(results)]
    return [*lines, *filter(None, general)]


def _per_cent(chance: float) -> str:
    return f"over {HIGHEST_SHOWN:.0%}" if chance > HIGHEST_SHOWN else f"{chance:.0%}"


def _lines(result: Result, results: Sequence[Result]) -> list[str]:
    """What a chip or a badge says in full is left out."""
    facts = result.embryo.facts
    kept = [name for name in facts if name in unread.KEPT_NAMES and name not in unread.HOLDS]
    return [
        reasons.held(facts) if result.exclusion is Exclusion.HELD else "",
        *(f'{name}: "{facts[name]}".' for name in kept),
        "" if result.embryo.fate and not result.placement else reasons.refusal(result),
        *reasons.flag_lines(result),
        "Its day is not given." if _lacks_its_day(result) else "",
        wording.disagreement(result, results),
    ]


def _lacks_its_day(result: Result) -> bool:
    """A blastocyst of day 6 may look just like one of day 5, and do worse."""
    main = result.main
    is_blastocyst = main is not None and main.is_usable and main.picture.moment is Moment.BLASTOCYST
    return is_blastocyst and not result.day


def _about_stages(results: Sequence[Result]) -> str:
    """Empty unless some still had its stage told from its look alone."""
    mains = filter(None, (result.main for result in results))
    if not any(main.shows and not main.picture.is_timed for main in mains):
        return ""
    return "A picture with no day or stage is scored as the stage that it looks like."
