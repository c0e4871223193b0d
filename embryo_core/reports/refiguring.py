"""An evaluation's figures again, on fewer embryos than it was made on."""

from collections.abc import Collection, Mapping
from typing import TypeVar

from embryo_core.common.errors import UserError
from embryo_core.models.figures import Figures, ScoreFigures
from embryo_core.records.left_out import LeftOut
from embryo_core.reports.tested import Tested
from embryo_core.services.evaluations import Evaluation, Judged

Score = TypeVar("Score", bound=str)


def refigured(evaluation: Evaluation, tested: Tested, only: Collection[str] = ()) -> Evaluation:
    """At the same cut-offs. What cannot be judged on them is left out.

    With `only`, the other scores keep their figures, which is quicker.
    """
    if not tested.can_judge(evaluation.main):
        raise UserError("These subgroups do not hold embryos of both outcomes.")

    def again(stored: Mapping[Score, Figures | None]) -> dict[Score, ScoreFigures]:
        return {
            score: figures
            if only and score not in only
            else tested.having(score).figures(score, figures.cut_off)
            for score, figures in stored.items()
            if isinstance(figures, ScoreFigures) and tested.can_judge(score)
        }

    changes = {"slots": again(evaluation.slots), "comparisons": again(evaluation.comparisons)}
    return evaluation.model_copy(update=changes)


def without_the_erased(judged: Judged) -> Judged:
    """Their predictions have gone, and the headline must be of the same embryos as the plots."""
    evaluation, tested = judged.evaluation, Tested.of(judged)
    if not (isinstance(evaluation.figures, ScoreFigures) and tested.can_judge(evaluation.main)):
        return judged
    erased = evaluation.figures.n - len(tested.having(evaluation.main))
    if erased <= 0:
        return judged
    excluded = evaluation.excluded | {LeftOut.ERASED.value: erased}
    evaluation = refigured(evaluation, tested).model_copy(update={"excluded": excluded})
    return judged._replace(evaluation=evaluation)
