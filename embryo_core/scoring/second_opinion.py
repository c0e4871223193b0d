"""Where the model and the embryologist disagree."""

from collections.abc import Sequence

from embryo_core.records.grades import mean_grade
from embryo_core.scoring.results import Result

# A third of a step, as between B and B-, is no disagreement.
GRADE_GAP = 0.3


def graded_above(result: Result, cohort: Sequence[Result]) -> Result | None:
    """The first ranked embryo that scores clearly higher than this one, yet was graded lower."""
    grade = mean_grade(result.embryo.facts)
    if grade is None or result.placement is None or result.score is None:
        return None
    for other in cohort:
        others_grade = mean_grade(other.embryo.facts)
        if others_grade is None or other.placement is None or other.score is None:
            continue
        if other.score.spread.low > result.score.spread.high and grade - others_grade > GRADE_GAP:
            return other
    return None
