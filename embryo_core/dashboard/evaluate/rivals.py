"""Choose a score, and what to set against it: the grade, a column of scores, or another model."""

from functools import partial
from typing import NamedTuple

import streamlit as st

from embryo_core.dashboard import session, widgets
from embryo_core.dashboard.evaluate.judged import LAID_OVER, JudgedModel, choose_score
from embryo_core.dashboard.session import Visit
from embryo_core.records.words import Comparator
from embryo_core.reports.figures.style import GRADE, NAMES
from embryo_core.reports.research_wording import trial_name
from embryo_core.reports.tested import Tested
from embryo_core.services import evaluations

USUALLY_LAID_OVER = (GRADE, *Comparator)
MODEL_MARK = "Model: "
"""Before another model's name, which may be that of a column, such as "fusion"."""


class LaidOver(NamedTuple):
    tested: Tested
    """With a column for each of the scores."""
    score: str
    others: list[str]


def choose(visit: Visit, model: JudgedModel) -> LaidOver:
    rivals = evaluations.rivals(*visit, model.trial, model.evaluation.sides)
    other_models = {MODEL_MARK + trial_name(rival.trial): rival for rival in rivals}
    tested = model.tested
    with st.container(horizontal=True):
        score = choose_score(model)
        own = [GRADE, *(other for other in model.scores if other != score)]
        offered = [other for other in own if len(tested.having(score, other))]
        offered += tested.having(score).rival_columns
        others = st.multiselect(
            "Laid over",
            [*offered, *other_models],
            [name for name in offered if name in USUALLY_LAID_OVER],
            format_func=lambda name: NAMES.get(name, name),
            help="Any column of numbers is offered, such as another tool's score. So is a model"
            " that has been judged on these embryos, for this target.",
        )
    session.on_this_page()[LAID_OVER] = others
    tested = tested.with_turned(others)
    for name in others:
        if name in other_models:
            tested = tested.with_score(name, evaluations.scores_of(*visit, other_models[name]))
    return LaidOver(tested, score, others)


def offer_rows(tested: Tested, score: str, others: list[str]) -> None:
    """The page's own download lacks the other models, and the lab's own columns."""
    if others:
        rows = partial(tested.having(score).embryo_rows, others)
        widgets.download_rows("Each embryo's scores", "compared-scores", rows)
