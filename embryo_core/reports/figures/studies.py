"""Figures of training and of studies."""

from collections.abc import Mapping
from html import escape
from typing import Any

import plotly.graph_objects as go

from embryo_core.records.columns import label
from embryo_core.records.time_lapse import LAST_FRAME
from embryo_core.reports.figures.style import Chart, chart, column, of, rule

METRICS = {
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "f1_negative": "F1 of the negative class",
    "g_mean": "G-mean",
    "roc_auc": "ROC AUC",
    "seconds": "Seconds to fit a round",
}
Study = Mapping[str, Any]


def _about(study: Study) -> str:
    return of(f"embryos labelled for {study['target']}", study["n"])


def _lines(curves: Mapping[str, list[float]]) -> tuple[list[go.Scatter], list[dict[str, Any]]]:
    traces = [
        go.Scatter(
            x=list(range(1, len(points) + 1)),
            y=points,
            name=escape(name),
            mode="lines",
            line_dash=("solid", "dash", "dot")[i % 3],
        )
        for i, (name, points) in enumerate(curves.items())
    ]
    return traces, [
        {"curve": name, "epoch": i, "value": v}
        for name, points in curves.items()
        for i, v in enumerate(points, 1)
    ]


def loss_curve(curve: Mapping[str, list[float]], about: str) -> Chart:
    losses = {name.capitalize(): points for name, points in curve.items() if "accuracy" not in name}
    return chart("Learning curve", about, "Epoch", "Loss", *_lines(losses), showlegend=True)


def sizes(study: Study) -> Chart:
    traces = [
        go.Scatter(
            x=column(own, "training_embryos"),
            y=column(own, "roc_auc"),
            error_y={"array": column(own, "standard_error")},
            name=name,
            line_dash=dash,
        )
        for augmented, name, dash in (
            (True, "With turns and mirror", "solid"),
            (False, "Without", "dash"),
        )
        if (own := [row for row in study["rows"] if row["augmented"] == augmented])
    ]
    return chart(
        "AUC by training size",
        _about(study),
        "Embryos in a training fold",
        "ROC AUC, with standard error",
        traces,
        study["rows"],
        shapes=[rule("y", 0.5, "chance")],
    )


def grid(study: Study) -> Chart:
    rows = study["rows"]
    contour = go.Contour(
        x=column(rows, "training_embryos"),
        y=column(rows, "l2"),
        z=column(rows, "roc_auc"),
        colorscale="Cividis",
        colorbar_title="AUC",
        contours_showlabels=True,
    )
    return chart(
        f"Training size against L2 ({study['recipe']})",
        _about(study),
        "Embryos in a training fold",
        "L2",
        [contour],
        rows,
        yaxis_type="log",
        yaxis_dtick=1,
    )


def collinearity(study: Study) -> Chart:
    names = [label(row["factor"]) for row in study["rows"]]
    cells = go.Heatmap(
        z=study["correlation"],
        x=names,
        y=names,
        zmin=-1,
        zmax=1,
        colorscale="RdBu",
        texttemplate="%{z:.1f}",
    )
    rows = [
        {"factor": name, **dict(zip(names, own, strict=True))}
        for name, own in zip(names, study["correlation"], strict=True)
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


def recipe_boxes(study: Study, metric: str) -> Chart:
    traces = [
        go.Box(y=own[metric], name=recipe, boxpoints="all", pointpos=0, jitter=0.3)
        for recipe, own in study["runs"].items()
    ]
    rows = [
        {"recipe": recipe, "round": i, metric: v}
        for recipe, own in study["runs"].items()
        for i, v in enumerate(own[metric], 1)
    ]
    about = f"{_about(study)}; {study['rounds']} rounds of {study['folds']} folds"
    return chart(
        METRICS[metric],
        about,
        "",
        "",
        traces,
        rows,
        showlegend=False,
        yaxis_type="log" if metric == "seconds" else "linear",
    )


def recipe_curves(study: Study) -> Chart | None:
    curves = {recipe: own["training"] for recipe, own in study["curves"].items() if own}
    return (
        chart(
            "Training curves",
            _about(study),
            "Epoch",
            "Training loss",
            *_lines(curves),
            showlegend=True,
        )
        if curves
        else None
    )


def windows(study: Study) -> list[Chart]:
    charts = []
    for event in dict.fromkeys(column(study["rows"], "event")):
        rows = [row for row in study["rows"] if row["event"] == event]
        name = "the last frame" if event == LAST_FRAME else event
        line = go.Scatter(
            x=column(rows, "offset"),
            y=column(rows, "roc_auc"),
            error_y={"array": column(rows, "standard_error")},
        )
        charts.append(
            chart(
                f"Around {name}",
                _about(study),
                f"Hours from {name}",
                "ROC AUC, with standard error",
                [line],
                rows,
                shapes=[rule("y", 0.5, "chance")],
                height=330,
            )
        )
    return charts
