"""Figures of one cohort."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING

import plotly.graph_objects as go

from embryo_core.common.text import some_of
from embryo_core.records.words import Slot
from embryo_core.reports.figures.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    Chart,
    chart,
    column,
    rule,
)
from embryo_core.reports.labels import CLINIC_LABELS
from embryo_core.scoring.results import Result

if TYPE_CHECKING:
    import pandas as pd

LONGEST_LABEL = 14
PAST_OPACITY = 0.22
BAR_HEIGHT = 22
PLACES = 2
NARROWEST_AXIS = 0.3
AXIS_MARGIN = 0.04
IN_THE_CHOICE, SET_APART, GONE = "In the choice", "Set apart", "Transferred or discarded"
MARKERS: dict[str, dict[str, object]] = {
    IN_THE_CHOICE: {"color": GREEN, "symbol": "diamond", "line": {"width": 1.5, "color": "white"}},
    SET_APART: {"color": RED, "symbol": "x"},
    GONE: {"color": GREY, "symbol": "diamond-open", "line": {"width": 2}},
}


def scatter(
    results: Sequence[Result],
    x: Slot,
    y: Slot,
    past: "pd.DataFrame | None",
    threshold: float | None,
) -> Chart:
    """One score against another, over the training embryos' from `evaluations.past_scores`.

    Scores are drawn as they are written, to two places. Each point's custom data is the row
    numbers of the embryos that lie there, for a click to find them by.
    """
    shown = [result for result in results if x in result.scores and y in result.scores]
    about = f"This cohort, n = {len(shown)}"
    traces = _cohort_points(shown, x, y)
    if past is not None:
        past = past.dropna(subset=[x, y])
    if past is not None and len(past):
        about += f", over past embryos, n = {len(past):,}"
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
        f"{CLINIC_LABELS[x]} against {CLINIC_LABELS[y].lower()}",
        about,
        f"{CLINIC_LABELS[x]} score",
        f"{CLINIC_LABELS[y]} score",
        traces,
        rows,
        shapes=_threshold_lines(x, y, threshold),
        xaxis_range=_axis_range(traces, "x", threshold if x is Slot.BLASTOCYST else None),
        yaxis_range=_axis_range(traces, "y", threshold if y is Slot.BLASTOCYST else None),
        showlegend=True,
        clickmode="event+select",
    )


def contributions(result: Result, effects: Mapping[str, float]) -> Chart:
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
        f"Embryo {result.embryo.key.embryo_id}. The model's workings, not causes",
        "Change in score, against not knowing it",
        "",
        [bars],
        rows,
        xaxis_tickformat="+.3f",
        height=max(400, 130 + BAR_HEIGHT * len(rows)),
    )


def _cohort_points(results: Sequence[Result], x: Slot, y: Slot) -> list[go.Scatter]:
    """A trace for each standing. Embryos that lie on one spot share its label."""
    spots = {
        result: (round(result.scores[x].value, PLACES), round(result.scores[y].value, PLACES))
        for result in results
    }
    on_spot = defaultdict(list)
    for result, spot in spots.items():
        on_spot[spot].append(result)
    traces = []
    for standing, marker in MARKERS.items():
        own = list(dict.fromkeys(spots[each] for each in results if _standing(each) == standing))
        if not own:
            continue
        traces.append(
            go.Scatter(
                x=[across for across, _ in own],
                y=[up for _, up in own],
                text=[_label(on_spot[spot]) for spot in own],
                customdata=[[result.embryo.id for result in on_spot[spot]] for spot in own],
                mode="markers+text",
                textposition="top center",
                name=standing,
                cliponaxis=False,
                marker={"size": 15, **marker},
                selected={"marker": {"size": 22}},
                unselected={"marker": {"opacity": 0.7}, "textfont": {"color": GREY}},
                hovertemplate="%{text}: %{x:.2f}, %{y:.2f}<extra></extra>",
            )
        )
    return traces


def _standing(result: Result) -> str:
    if result.has_gone:
        return GONE
    return SET_APART if result.exclusion else IN_THE_CHOICE


def _label(together: Sequence[Result]) -> str:
    return escape(some_of([result.embryo.key.short_id[:LONGEST_LABEL] for result in together]))


def _axis_range(traces: Sequence[go.Scatter], axis: str, line: float | None) -> list[float]:
    """It holds every point and the line, and is never so narrow that a hundredth looks large."""
    values = [float(end(trace[axis])) for trace in traces if len(trace[axis]) for end in (min, max)]
    values += [line] if line else []
    low, high = min(values, default=0), max(values, default=1)
    margin = max((NARROWEST_AXIS - (high - low)) / 2, AXIS_MARGIN)
    return [low - margin, high + margin]


def _past_points(past: "pd.DataFrame", x: Slot, y: Slot, target: str) -> list[go.Scatter]:
    # It loads the libraries of evaluation, which a cohort with no past to show need not wait for.
    from embryo_core.reports.figures.performance import outcome_names, outcome_points

    return outcome_points(past, x, y, PAST_OPACITY, outcome_names(target))


def _threshold_lines(x: Slot, y: Slot, threshold: float | None) -> list[dict[str, object]]:
    if not threshold:
        return []
    axes = {"x": x, "y": y}
    return [
        rule(axis, threshold, "Top quality")
        for axis, slot in axes.items()
        if slot is Slot.BLASTOCYST
    ]
