"""An evaluation as plain values, for the command's JSON and the API."""

from collections.abc import Iterable, Sequence
from typing import Any

from embryo_core.common.errors import UserError
from embryo_core.common.text import fold
from embryo_core.models.figures import Figures, ScoreFigures, rounded
from embryo_core.reports import usefulness
from embryo_core.reports.figures.style import GRADE
from embryo_core.reports.model_tables import evaluation_report
from embryo_core.reports.tested import Tested
from embryo_core.services.covariates import COLUMN_MARK
from embryo_core.services.evaluations import Evaluation, Judged

Values = dict[str, Any]

OF_USEFULNESS = (
    "sibling_order",
    "calibration_slope",
    "calibration_intercept",
    "net_benefit",
    "subgroups",
)


def evaluation_values(
    judged: Judged, against: Sequence[str] = (), only: Sequence[str] = ()
) -> Values:
    """The stored figures, and those that are worked out from the main head's predictions.

    `against` names columns of scores, and `only` names subgroups, each as a user typed it.
    """
    evaluation, tested, main = judged.evaluation, Tested.of(judged), judged.card.main
    if not tested.can_judge(main):
        if against or only:
            raise UserError(_why_no_scores(judged))
        unknown = {} if judged.card.head().classes else dict.fromkeys(OF_USEFULNESS)
        return evaluation_report(evaluation) | unknown
    if only:
        groups = {name: name for name in tested.subgroups}
        tested = tested.only([_find(typed, groups, "subgroup") for typed in only])
        evaluation = _figured_again(evaluation, tested)
    scored = tested.having(main)
    values = evaluation_report(evaluation) | _plain(_usefulness(scored, main))
    if against:
        values["against"] = [_plain(_against(scored, main, typed)) for typed in against]
    return values


def _why_no_scores(judged: Judged) -> str:
    name = judged.card.name
    if judged.card.head().classes:
        return f"{name} gives classes, and only a score can be filtered or compared."
    return f"The embryos that {name} learned from are not stored here. Add --dataset NAME."


def _find(typed: str, by_name: dict[str, str], kind: str) -> str:
    """In any letter case, spacing or punctuation."""
    alike = [name for name in by_name if fold(name) == fold(typed)]
    if not alike:
        known = "; ".join(by_name) or "none"
        raise UserError(f'These embryos have no {kind} "{typed}". There are: {known}.')
    return by_name[typed if typed in alike else alike[0]]


def _figured_again(evaluation: Evaluation, tested: Tested) -> Evaluation:
    """On fewer embryos, at the same cut-offs. What cannot be judged on them is left out."""
    if not tested.can_judge(evaluation.main):
        raise UserError("These subgroups do not hold embryos of both outcomes.")

    def again(stored: Iterable[tuple[str, Figures | None]]) -> dict[str, ScoreFigures]:
        return {
            score: tested.having(score).figures(score, figures.cut_off)
            for score, figures in stored
            if isinstance(figures, ScoreFigures) and tested.can_judge(score)
        }

    changes = {
        "population": tested.population,
        "slots": again(evaluation.slots.items()),
        "comparisons": again(evaluation.comparisons.items()),
    }
    return evaluation.model_copy(update=changes)


def _usefulness(scored: Tested, score: str) -> Values:
    figures = (
        scored.sibling_order(score),
        *scored.calibration(score),
        usefulness.net_benefit_rows(scored, score),
        usefulness.subgroup_rows(scored, score),
    )
    return dict(zip(OF_USEFULNESS, figures, strict=True))


def _against(scored: Tested, score: str, typed: str) -> Values:
    """Both are judged on the embryos that have both."""
    columns = {GRADE: GRADE} if len(scored.having(GRADE)) else {}
    columns |= {name.removeprefix(COLUMN_MARK): name for name in scored.score_columns}
    rival = _find(typed, columns, "column of scores")
    shared = scored.with_turned([rival]).having(rival)
    if not shared.has_both_outcomes:
        raise UserError(f'The embryos that have a "{typed}" are not of both outcomes.')
    test = shared.paired_test(score, rival)
    return {
        "column": rival.removeprefix(COLUMN_MARK),
        **shared.auc(rival)._asdict(),
        "sibling_order": shared.sibling_order(rival),
        "model_roc_auc": shared.auc(score).roc_auc,
        "model_sibling_order": shared.sibling_order(score),
        "model_leads_by": test.difference,
        "p": test.p,
    }


def _plain(value: Any) -> Any:
    """As JSON holds it, with no more digits than the stored figures have."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return rounded(value) if isinstance(value, float) else value
