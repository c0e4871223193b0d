"""The tab "Why this order": each embryo's place and how sure it is, and one embryo's factors."""

from collections.abc import Sequence

import streamlit as st

from embryo_core.common.text import capitalised, sentences
from embryo_core.dashboard import text, widgets
from embryo_core.dashboard.compare.choosing import choose_embryo
from embryo_core.reports import card_wording, chance_wording, page_wording, reasons, wording
from embryo_core.reports.labels import head_label
from embryo_core.reports.unscored_wording import why_unscored
from embryo_core.scoring import explanations
from embryo_core.scoring.by_timings import BEST_INFORMED_FIRST
from embryo_core.scoring.results import Result, Score
from embryo_core.services.comparing import View

MOST_ROWS = 60


def show(view: View, results: Sequence[Result]) -> None:
    names = wording.names_of(results)
    rows = [_row(result, names[result]) for result in results[:MOST_ROWS]]
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    text.table(headings, ([text.tag(row[heading]) for heading in headings] for row in rows))
    text.say(
        "Ranges are 90% ones. They show how unsure the model is of itself, and not all that it may"
        " have wrong.",
        muted=True,
    )
    if any(map(_factor_scores, results)):
        _factors(choose_embryo(view, results))


def _row(result: Result, name: str) -> dict[str, str]:
    place = filter(None, [card_wording.badge(result), wording.rank_range(result)])
    return {
        "Embryo": name,
        "Place": capitalised(", ".join(place)),
        "Score": page_wording.with_range(result.score) if result.score else "",
        "Why": sentences(
            wording.why_placed(result), reasons.exclusion(result), reasons.refusal(result)
        ),
        "Suggested grade": wording.suggested_grade(result),
        "Chance of live birth": chance_wording.chance_line(result),
    }


def _factor_scores(result: Result) -> list[Score]:
    """Those that take clinical factors or timings. The one that ranks comes first."""
    scores = [result.scores[slot] for slot in BEST_INFORMED_FIRST if slot in result.scores]
    return sorted(scores, key=lambda score: score is not result.score)


def _factors(result: Result) -> None:
    # Plotly is loaded only now, so that the first cards do not wait for it.
    from embryo_core.reports.figures.cohort import contributions

    scores = _factor_scores(result)
    left, right = st.columns(2)
    with left:
        for score in scores:
            sets_order = "" if score is result.score else ", which does not set the order"
            st.subheader(f"{head_label(score.model.head)}{sets_order}")
            text.facts(page_wording.factor_score_facts(result, score))
        for slot, why in result.unscored.items():
            st.subheader(head_label(why.model.head))
            text.facts({"No score": why_unscored(result, slot)})
    if scores and (effects := explanations.contributions(result, scores[0])):
        labels = page_wording.effect_labels(result, scores[0], effects)
        labelled = {labels[name]: effect for name, effect in effects.items()}
        with right:
            widgets.chart(contributions(result, labelled))
