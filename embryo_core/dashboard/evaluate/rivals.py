"""Choose a score, and what to set against it: the grade, a column of scores, or another model."""

from typing import NamedTuple

import streamlit as st

from embryo_core.dashboard.evaluate.judged import JudgedModel, choose_score
from embryo_core.dashboard.session import Visit
from embryo_core.records.words import Comparator
from embryo_core.reports.figures.style import GRADE, NAMES
from embryo_core.reports.research_wording import trial_name
from embryo_core.reports.tested import Tested
from embryo_core.services import evaluations

USUALLY_LAID_OVER = (GRADE, *Comparator)


class Contest(NamedTuple):
    tested: Tested
    """With a column for each of the scores."""
    score: str
    others: list[str]


def choose(visit: Visit, model: JudgedModel) -> Contest:
    rivals = evaluations.rivals(*visit, model.trial, model.evaluation.sides)
    other_models = {trial_name(rival.trial): rival for rival in rivals}
    tested = model.tested
    with st.container(horizontal=True):
        score = choose_score(model)
        own = [GRADE, *(other for other in model.scores if other != score), *tested.score_columns]
        offered = [other for other in own if len(tested.having(score, other))]
        others = st.multiselect(
            "Laid over",
            [*offered, *other_models],
            [name for name in offered if name in USUALLY_LAID_OVER],
            format_func=lambda name: NAMES.get(name, name),
            help="Any column of numbers is offered, such as another tool's score. So is a model"
            " that has been judged on these embryos, for this target.",
        )
    for name in other_models.keys() & others:
        tested = tested.with_score(name, evaluations.scores_of(*visit, other_models[name]))
    return Contest(tested, score, others)
