"""Where the picture and the embryologist disagree."""

from collections.abc import Sequence

from embryo_core.records.grades import appearance, mean_grade
from embryo_core.records.words import Moment
from embryo_core.scoring.results import Result

# A third of a step, as between B and B-, is no disagreement.
GRADE_GAP = 0.3
# Nor is a gap between two pictures' scores that a second look could close.
SCORE_GAP = 0.1
STEPS_IN_APPEARANCE = 2
USUAL_EXPANSION = "4"


def graded_above(result: Result, cohort: Sequence[Result]) -> Result | None:
    """The first ranked embryo whose picture scores clearly higher, yet which was graded lower."""
    score, grade = result.picture_score, _grade(result)
    if grade is None or score is None or result.placement is None:
        return None
    for other in cohort:
        higher = other.picture_score
        if higher is None or higher.model is not score.model or other.placement is None:
            continue
        is_clear = higher.spread.low > score.spread.high and higher.value - score.value > SCORE_GAP
        if is_clear and (lower := _grade(other)) is not None and grade - lower > GRADE_GAP:
            return other
    return None


def _grade(result: Result) -> float | None:
    """In steps of a grade, with higher as better."""
    facts = result.embryo.facts
    if result.development.moment is not Moment.BLASTOCYST:
        of_day_3 = appearance(facts, ["day3_grade", "day3_fragments"])
        return None if of_day_3 is None else STEPS_IN_APPEARANCE * of_day_3
    return mean_grade({"expansion": USUAL_EXPANSION} | facts)
