"""One embryo's scores that take clinical factors, and what each factor contributed."""

from collections.abc import Sequence

import streamlit as st

from embryo_core.dashboard import text, widgets
from embryo_core.dashboard.compare.choosing import choose_embryo
from embryo_core.records.words import Slot
from embryo_core.reports import page_wording
from embryo_core.reports.figures.cohort import contributions
from embryo_core.reports.labels import SLOT_LABELS
from embryo_core.scoring import explanations
from embryo_core.scoring.results import Result, Score

BEST_INFORMED_FIRST = (Slot.FUSION, Slot.CLINICAL)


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
            st.subheader(SLOT_LABELS[score.model.slot])
            text.facts(page_wording.factor_score_facts(result, score))
    best_informed = scores[0]
    if effects := explanations.contributions(result, best_informed):
        labels = page_wording.effect_labels(result, best_informed, effects)
        labelled = {labels[name]: effect for name, effect in effects.items()}
        with right:
            widgets.chart(contributions(result, labelled, best_informed.model.card.name))
