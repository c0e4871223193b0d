"""Figures of training and of studies."""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import cycle

import plotly.graph_objects as go

from embryo_core.evaluation.auc import CHANCE
from embryo_core.records.columns import label
from embryo_core.records.events import LAST_FRAME
from embryo_core.reports.figures.style import Chart, chart, rule, with_count
from embryo_core.reports.study_tables import Metric, as_rows
from embryo_core.training.progress import TRAINING_ACCURACY, TRAINING_LOSS
from embryo_core.training.studies.results import (
    GridResult,
    RecipesResult,
    ScreeningResult,
    SizeRow,
    SizesResult,
    Study,
    WindowsResult,
)

DASHES = ("solid", "dash", "dot")
SIZE_AXIS = "Embryos in a training fold"
AUC_AXIS = "ROC AUC, with standard error"

Curves = Mapping[str, Sequence[float | None]]
"""Each named curve's value in each epoch."""


def loss_curve(points: Curves, about: str) -> Chart:
    """A head's losses. Its accuracy, which is on another scale, is left out."""
    losses = {name.capitalize(): points[name] for name in points if name != TRAINING_ACCURACY}
    return _by_epoch("Learning curve", about, "Loss", losses)


def sizes(study: SizesResult) -> Chart:
    lines = []
    if augmented := [row for row in study.rows if row.augmented]:
        lines.append(_size_line(augmented, "With turns and mirror", "solid"))
    if plain := [row for row in study.rows if not row.augmented]:
        lines.append(_size_line(plain, "Without", "dash"))
    return chart(
        "AUC by training size",
        _about(study),
        SIZE_AXIS,
        AUC_AXIS,
        lines,
        as_rows(study.rows),
        shapes=[rule("y", CHANCE, "chance")],
    )


def grid(study: GridResult) -> Chart:
    """Figure 2 of Miyagi et al. 2020."""
    contour = go.Contour(
        x=[row.training_embryos for row in study.rows],
        y=[row.l2 for row in study.rows],
        z=[row.roc_auc for row in study.rows],
        colorscale="Cividis",
        colorbar_title="AUC",
        contours_showlabels=True,
    )
    return chart(
        f"Training size against L2 ({study.recipe})",
        _about(study),
        SIZE_AXIS,
        "L2",
        [contour],
        as_rows(study.rows),
        yaxis_type="log",
        yaxis_dtick=1,
    )


def collinearity(study: ScreeningResult) -> Chart:
    names = [label(row.factor) for row in study.rows]
    cells = go.Heatmap(
        z=study.correlation,
        x=names,
        y=names,
        zmin=-1,
        zmax=1,
        colorscale="RdBu",
        texttemplate="%{z:.1f}",
    )
    rows = [
        {"factor": name, **dict(zip(names, correlations, strict=True))}
        for name, correlations in zip(names, study.correlation, strict=True)
    ]
    return chart(
        "Correlation between factors",
        _about(study),
        "",
        "",
        [cells],
        rows,
        yaxis_autorange="reversed",
        height=520,
    )


def recipe_boxes(study: RecipesResult, metric: Metric) -> Chart:
    """How one figure spread over the rounds, for each recipe."""
    by_recipe = {recipe: metric.by_round(runs) for recipe, runs in study.runs.items()}
    boxes = [
        go.Box(y=values, name=recipe, boxpoints="all", pointpos=0, jitter=0.3)
        for recipe, values in by_recipe.items()
    ]
    rows = [
        {"recipe": recipe, "round": number, metric: value}
        for recipe, values in by_recipe.items()
        for number, value in enumerate(values, 1)
    ]
    return chart(
        metric.label,
        f"{_about(study)}; {study.rounds} rounds of {study.folds} folds",
        "",
        "",
        boxes,
        rows,
        showlegend=False,
        yaxis_type="log" if metric is Metric.SECONDS else "linear",
    )


def recipe_curves(study: RecipesResult) -> Chart | None:
    """None if no recipe has epochs."""
    losses = {recipe: curves[TRAINING_LOSS] for recipe, curves in study.curves.items() if curves}
    if not losses:
        return None
    return _by_epoch("Training curves", _about(study), "Training loss", losses)


def windows(study: WindowsResult) -> list[Chart]:
    """One for each event, as in Figure 3 of Mapstone et al. 2024."""
    events = dict.fromkeys(row.event for row in study.rows)
    return [_window(study, event) for event in events]


def _about(study: Study) -> str:
    return with_count(f"embryos with a known outcome: {study.sides.in_words}", study.n)


def _by_epoch(title: str, about: str, axis_title: str, curves: Curves) -> Chart:
    lines = [
        go.Scatter(
            x=list(range(1, len(values) + 1)),
            y=values,
            name=escape(name),
            mode="lines",
            line_dash=dash,
        )
        for (name, values), dash in zip(curves.items(), cycle(DASHES))
    ]
    rows = [
        {"curve": name, "epoch": epoch, "value": value}
        for name, values in curves.items()
        for epoch, value in enumerate(values, 1)
    ]
    return chart(title, about, "Epoch", axis_title, lines, rows, showlegend=True)


def _size_line(rows: Sequence[SizeRow], name: str, dash: str) -> go.Scatter:
    return go.Scatter(
        x=[row.training_embryos for row in rows],
        y=[row.roc_auc for row in rows],
        error_y={"array": [row.standard_error for row in rows]},
        name=name,
        line_dash=dash,
    )


def _window(study: WindowsResult, event: str) -> Chart:
    rows = [row for row in study.rows if row.event == event]
    peaks = [peak.offset for peak in study.peaks if peak.event == event]
    name = "the last frame" if event == LAST_FRAME else event
    line = go.Scatter(
        x=[row.offset for row in rows],
        y=[row.roc_auc for row in rows],
        error_y={"array": [row.standard_error for row in rows]},
    )
    return chart(
        f"Around {name}",
        _about(study),
        f"Hours from {name}",
        AUC_AXIS,
        [line],
        as_rows(rows),
        shapes=[rule("y", CHANCE, "chance"), *(rule("x", hours, "peak") for hours in peaks)],
        height=330,
    )
