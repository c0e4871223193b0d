"""The tab "ROC": one score's curves, with other scores and other models laid over them."""

from collections.abc import Iterable

import streamlit as st

from embryo_core.dashboard import text, widgets
from embryo_core.dashboard.evaluate.judged import JudgedModel, choose_score
from embryo_core.dashboard.session import Visit
from embryo_core.records.words import Comparator
from embryo_core.reports.figures import curves
from embryo_core.reports.figures.style import GRADE, NAMES
from embryo_core.reports.research_wording import trial_name
from embryo_core.services import evaluations

USUALLY_LAID_OVER = (GRADE, *Comparator)


def show(visit: Visit, model: JudgedModel) -> None:
    other_models = {
        trial_name(rival.trial): rival for rival in evaluations.rivals(*visit, model.trial)
    }
    with st.container(horizontal=True):
        score = choose_score(model)
        laid_over = _choose_laid_over(model, score, other_models)
    tested = model.tested
    for name, rival in other_models.items():
        if name in laid_over:
            scores = evaluations.scores_of(*visit, rival)
            tested = tested.with_score(name, scores)
    roc = curves.roc(tested, score, laid_over)
    widgets.charts(roc.chart, curves.precision_recall(tested, score))
    if roc.paired_tests:
        text.say(
            "Paired tests, on the embryos that both have scored, resampling patients.", muted=True
        )
        widgets.table(roc.paired_tests, "paired-tests")


def _choose_laid_over(model: JudgedModel, score: str, other_models: Iterable[str]) -> list[str]:
    offered = [GRADE] if model.tested.table[GRADE].notna().any() else []
    others = [other for other in model.scores if other != score]
    offered += [other for other in others if len(model.tested.having(score, other))]
    offered += other_models
    return st.multiselect(
        "Laid over",
        offered,
        [name for name in offered if name in USUALLY_LAID_OVER],
        format_func=lambda name: NAMES.get(name, name),
        help="Another model is offered once it has been trained or evaluated on these embryos.",
    )
