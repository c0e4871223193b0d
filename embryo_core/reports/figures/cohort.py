"""Figures of one cohort."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING

import plotly.graph_objects as go

from embryo_core.records.words import Slot
from embryo_core.reports.figures.style import BLUE, GREEN, NAMES, ORANGE, Chart, chart, column, rule
from embryo_core.scoring.results import Result

if TYPE_CHECKING:
    import pandas as pd

LONGEST_LABEL = 14
PAST_OPACITY = 0.22
BAR_HEIGHT = 22


def scatter(
    results: Sequence[Result],
    x: Slot,
    y: Slot,
    past: "pd.DataFrame | None",
    threshold: float | None,
) -> Chart:
    """One score against another, over the training embryos' from `evaluations.past_scores`.

    Each point's custom data is its embryo's row number, for a click to find it by.
    """
    shown = [result for result in results if x in result.scores and y in result.scores]
    about = f"This cohort, n = {len(shown)}"
    traces = [_cohort_points(shown, x, y)]
    if past is not None:
        past = past.dropna(subset=[x, y])
    if past is not None and len(past):
        about += f", over the training embryos, n = {len(past):,}"
        target = shown[0].scores[x].model.card.target if shown else ""
        traces = _past_points(past, x, y, target) + traces
    rows = [
        {
            "embryo": result.embryo.key.embryo_id,
            str(x): result.scores[x].value,
            str(y): result.scores[y].value,
        }
        for result in shown
    ]
    return chart(
        f"{NAMES[x]} against {NAMES[y].lower()}",
        about,
        f"{NAMES[x]} score",
        f"{NAMES[y]} score",
        traces,
        rows,
        shapes=_threshold_lines(x, y, threshold),
        clickmode="event+select",
    )


def contributions(result: Result, effects: Mapping[str, float], model: str) -> Chart:
    """A bar for each factor's effect on the score, by its label, the largest on top."""
    smallest_first = sorted(effects, key=lambda name: abs(effects[name]))
    rows = [{"factor": name, "change_in_score": effects[name]} for name in smallest_first]
    changes = column(rows, "change_in_score")
    bars = go.Bar(
        x=changes,
        y=[escape(factor) for factor in column(rows, "factor")],
        orientation="h",
        marker_color=[BLUE if change > 0 else ORANGE for change in changes],
    )
    return chart(
        "What each factor contributed",
        f"Embryo {result.embryo.key.embryo_id}, by {model}. The model's workings, not causes",
        "Change in score, against not knowing it",
        "",
        [bars],
        rows,
        xaxis_tickformat="+.3f",
        height=max(400, 130 + BAR_HEIGHT * len(rows)),
    )


def _cohort_points(results: Sequence[Result], x: Slot, y: Slot) -> go.Scatter:
    return go.Scatter(
        x=[result.scores[x].value for result in results],
        y=[result.scores[y].value for result in results],
        text=[escape(result.embryo.key.short_id[:LONGEST_LABEL]) for result in results],
        customdata=[[result.embryo.id] for result in results],
        mode="markers+text",
        textposition="top center",
        name="This cohort",
        cliponaxis=False,
        marker={
            "size": 16,
            "color": GREEN,
            "symbol": "diamond",
            "line": {"width": 1.5, "color": "white"},
        },
        hovertemplate="%{text}: %{x:.2f}, %{y:.2f}<extra></extra>",
    )


def _past_points(past: "pd.DataFrame", x: Slot, y: Slot, target: str) -> list[go.Scatter]:
    # It loads the libraries of evaluation, which a cohort with no past to show need not wait for.
    from embryo_core.reports.figures.performance import outcome_names, outcome_points

    return outcome_points(past, x, y, PAST_OPACITY, outcome_names(target))


def _threshold_lines(x: Slot, y: Slot, threshold: float | None) -> list[dict[str, object]]:
    if not threshold:
        return []
    axes = {"x": x, "y": y}
    return [rule(axis, threshold, "HQB") for axis, slot in axes.items() if slot is Slot.BLASTOCYST]
