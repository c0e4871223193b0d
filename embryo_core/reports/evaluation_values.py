"""An evaluation as plain values, for the command's JSON and the API."""

from collections.abc import Sequence
from typing import Any

from embryo_core.common.errors import UserError
from embryo_core.common.text import fold
from embryo_core.models.figures import rounded
from embryo_core.reports import usefulness
from embryo_core.reports.figures.style import GRADE
from embryo_core.reports.model_tables import evaluation_report
from embryo_core.reports.refiguring import refigured, without_the_erased
from embryo_core.reports.tested import FEWEST_OF_EACH_OUTCOME, Tested
from embryo_core.services.covariates import COLUMN_MARK
from embryo_core.services.evaluations import Judged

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
    judged = without_the_erased(judged)
    evaluation, tested, main = judged.evaluation, Tested.of(judged), judged.card.main
    if not tested.can_judge(main):
        if against or only:
            raise UserError(_why_no_scores(judged))
        unknown = {} if judged.card.head().classes else dict.fromkeys(OF_USEFULNESS)
        return evaluation_report(evaluation) | unknown
    if only:
        groups = {name: name for name in tested.subgroups}
        tested = tested.only([_find(typed, groups, "subgroup") for typed in only])
        evaluation = refigured(evaluation, tested).model_copy(
            update={"population": tested.population}
        )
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


def _usefulness(scored: Tested, score: str) -> Values:
    figures = (
        scored.sibling_order(score),
        *scored.calibration(score),
        usefulness.net_benefit_rows(scored, score),
        usefulness.subgroup_rows(scored, score),
    )
    return dict(zip(OF_USEFULNESS, figures, strict=True))


def rival_named(scored: Tested, typed: str) -> str:
    """The grade, or one of the `score_columns`, as a user typed it."""
    columns = {GRADE: GRADE} if len(scored.having(GRADE)) else {}
    columns |= {name.removeprefix(COLUMN_MARK): name for name in scored.score_columns}
    rival = _find(typed, columns, "column of scores")
    if not scored.with_turned([rival]).having(rival).is_enough_for_an_auc:
        raise UserError(
            f'Too few embryos have a "{typed}": it takes {FEWEST_OF_EACH_OUTCOME} of each outcome.'
        )
    return rival


def _against(scored: Tested, score: str, typed: str) -> Values:
    """Both are judged on the embryos that have both."""
    rival = rival_named(scored, typed)
    shared = scored.with_turned([rival]).having(rival)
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
