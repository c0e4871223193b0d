"""Figures of one cohort."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING

import plotly.graph_objects as go

from embryo_core.records.columns import label
from embryo_core.records.words import Moment
from embryo_core.reports.figures.style import BLUE, GREEN, NAMES, ORANGE, Chart, chart, column, rule
from embryo_core.scoring.results import Result

if TYPE_CHECKING:
    import pandas as pd


def scatter(
    results: Sequence[Result], x: str, y: str, past: "pd.DataFrame | None", threshold: float | None
) -> Chart:
    """Each point's custom data is its embryo's row number, for a click to find it by."""
    shown = [result for result in results if x in result.scores and y in result.scores]
    rows = [
        {"embryo": r.embryo.key.embryo_id, x: r.scores[x].value, y: r.scores[y].value}
        for r in shown
    ]
    points = go.Scatter(
        x=column(rows, x),
        y=column(rows, y),
        text=[escape(name[:14]) for name in column(rows, "embryo")],
        customdata=[[result.embryo.id] for result in shown],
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
    about, behind = f"This cohort, n = {len(shown)}", []
    if past is not None and x in past and y in past and len(past := past.dropna(subset=[x, y])):
        from embryo_core.reports.figures.performance import outcome_names, outcome_points

        about += f", over the training embryos, n = {len(past):,}"
        behind = outcome_points(
            past, x, y, 0.22, outcome_names(shown[0].scores[x].model.card.target if shown else "")
        )
    shapes = [
        rule(axis, threshold, "HQB")
        for axis, slot in (("x", x), ("y", y))
        if threshold and slot == Moment.BLASTOCYST
    ]
    return chart(
        f"{NAMES[x]} against {NAMES[y].lower()}",
        about,
        f"{NAMES[x]} score",
        f"{NAMES[y]} score",
        [*behind, points],
        rows,
        shapes=shapes,
        clickmode="event+select",
    )


def contributions(result: Result, effects: Mapping[str, float], model: str) -> Chart:
    rows = [
        {"factor": f"{label(name)}: {result.embryo.facts[name]}", "change_in_score": effect}
        for name, effect in sorted(effects.items(), key=lambda pair: abs(pair[1]))
    ]
    values = column(rows, "change_in_score")
    bars = go.Bar(
        x=values,
        y=[escape(name) for name in column(rows, "factor")],
        orientation="h",
        marker_color=[BLUE if value > 0 else ORANGE for value in values],
    )
    about = f"Embryo {result.embryo.key.embryo_id}, by {model}. The model's workings, not causes"
    return chart(
        "What each factor contributed",
        about,
        "Change in score, against an average value",
        "",
        [bars],
        rows,
        xaxis_tickformat="+.3f",
    )
