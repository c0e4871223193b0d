"""One embryo's scores that take clinical factors or timings, and what each contributed."""

from collections.abc import Sequence

import streamlit as st

from embryo_core.dashboard import text, widgets
from embryo_core.dashboard.compare.choosing import choose_embryo
from embryo_core.reports import page_wording
from embryo_core.reports.figures.cohort import contributions
from embryo_core.reports.labels import head_label
from embryo_core.reports.unscored_wording import why_unscored
from embryo_core.scoring import explanations
from embryo_core.scoring.by_timings import BEST_INFORMED_FIRST
from embryo_core.scoring.results import Result, Score


def factor_scores(result: Result) -> list[Score]:
    return [result.scores[slot] for slot in BEST_INFORMED_FIRST if slot in result.scores]


def show(results: Sequence[Result]) -> None:
    result = choose_embryo([result for result in results if factor_scores(result)], "factors-of")
    scores = factor_scores(result)
    if result.score not in scores:
        text.say("These scores do not set the rank.", muted=True)
    left, right = st.columns(2)
    with left:
        for score in scores:
            st.subheader(head_label(score.model.head))
            text.facts(page_wording.factor_score_facts(result, score))
        for slot, why in result.unscored.items():
            st.subheader(head_label(why.model.head))
            text.facts({"No score": why_unscored(result, slot), "Model": why.model.card.name})
    explained = result.score if result.score in scores else scores[0]
    if explained and (effects := explanations.contributions(result, explained)):
        labels = page_wording.effect_labels(result, explained, effects)
        labelled = {labels[name]: effect for name, effect in effects.items()}
        with right:
            widgets.chart(contributions(result, labelled, explained.model.card.name))
