"""Whether an embryo became a good blastocyst, which it shows within days."""

from embryo_core.records.columns import Facts, number
from embryo_core.records.embryo import Embryo
from embryo_core.records.genetics import pgt_a
from embryo_core.records.grades import has_blastocyst_grade, part_value
from embryo_core.records.left_out import LeftOut
from embryo_core.records.outcomes import Label
from embryo_core.records.timings import OF_A_BLASTOCYST, timing_inputs
from embryo_core.records.words import GARDNER_PARTS, Fate, Genetics, Moment

GOOD_BLASTOCYST = "good_blastocyst"
GIVEN_AWAY_BY = (*GARDNER_PARTS, "gardner", "quality", "day", "diameter_um", *OF_A_BLASTOCYST)
"""The columns that the answer is read from, or that are known only with it."""
# Gardner's 3BB. A B- is still a B, and a B/C is not.
LEAST_EXPANSION = 3
POOR_LETTER = 2.5
FIRST_DAY = 5
USUAL_PRONUCLEI = 2


def good_blastocyst(embryo: Embryo) -> Label:
    """Yes from 3BB up. No if it was graded lower from day 5 on, or discarded before it was one."""
    facts = embryo.facts
    day = number(facts, "day")
    is_discarded = facts.get("fate") == Fate.DISCARDED
    if has_blastocyst_grade(facts):
        is_good = _is_good_grade(facts)
    elif "quality" in facts and day and day >= FIRST_DAY:
        is_good = facts["quality"] in ("excellent", "good")
    elif not is_discarded:
        return Label(None, LeftOut.NOT_GROWN_ON)
    elif facts.get("pronuclei", USUAL_PRONUCLEI) != USUAL_PRONUCLEI:
        return Label(None, LeftOut.NOT_FERTILISED)
    else:
        is_good = None if _was_a_blastocyst(embryo) else False
    if is_good is None:
        return Label(None, LeftOut.NO_WHOLE_GRADE)
    if not is_good and not is_discarded and day and day < FIRST_DAY:
        return Label(None, LeftOut.NOT_GROWN_ON)
    return Label(is_good)


def _is_good_grade(facts: Facts) -> bool | None:
    """None if a part is missing, and the others are good."""
    expansion, *letters = (part_value(facts, part) for part in GARDNER_PARTS)
    if expansion is not None and expansion < LEAST_EXPANSION:
        return False
    if any(letter is not None and letter >= POOR_LETTER for letter in letters):
        return False
    return None if None in (expansion, *letters) else True


def _was_a_blastocyst(embryo: Embryo) -> bool:
    """Only a blastocyst is biopsied."""
    is_tested = pgt_a(embryo.facts) is not Genetics.UNTESTED or "pgt_m" in embryo.facts
    is_pictured = any(picture.stated for picture in embryo.pictures_of(Moment.BLASTOCYST))
    if is_tested or is_pictured or "diameter_um" in embryo.facts:
        return True
    return not timing_inputs(embryo).keys().isdisjoint(OF_A_BLASTOCYST[1:])
