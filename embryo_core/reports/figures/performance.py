"""How well a model's heads tell outcomes, stages or grades apart."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

import pandas as pd
import plotly.graph_objects as go

from embryo_core.evaluation.auc import CHANCE
from embryo_core.models.card import LIVE_BIRTH
from embryo_core.models.figures import ClassFigures, ScoreFigures
from embryo_core.records.words import Slot
from embryo_core.reports.figures.style import (
    BLUE,
    GREY,
    NAMES,
    ORANGE,
    Chart,
    Rows,
    chart,
    rule,
    whiskers,
    with_count,
)
from embryo_core.reports.tested import AucEstimate
from embryo_core.services.evaluations import Evaluation

MOST_SCATTER_POINTS = 2000


class OutcomeNames(NamedTuple):
    negative: str
    positive: str


def outcome_names(target: str) -> OutcomeNames:
    if target == LIVE_BIRTH:
        return OutcomeNames("No birth", "Live birth")
    return OutcomeNames("Negative", "Positive")


def outcome_points(
    table: pd.DataFrame, x: str, y: str, opacity: float, names: OutcomeNames
) -> list[go.Scatter]:
    """A scatter of two of the table's scores. Its `label`s differ in shape as well as colour."""
    shown = table.sample(min(len(table), MOST_SCATTER_POINTS), random_state=0)

    def points(label: int, name: str, colour: str, symbol: str) -> go.Scatter:
        of_outcome = shown[shown["label"] == label]
        return go.Scatter(
            x=of_outcome[x],
            y=of_outcome[y],
            mode="markers",
            name=name,
            hoverinfo="skip",
            opacity=opacity,
            marker={"color": colour, "symbol": symbol, "size": 6},
            unselected={"marker": {"opacity": 1}},
        )

    return [points(0, names.negative, ORANGE, "x"), points(1, names.positive, BLUE, "circle")]


def auc_points(title: str, about: str, aucs: Mapping[str, AucEstimate]) -> Chart:
    """A line for each slot or comparator."""
    values = [auc.roc_auc for auc in aucs.values()]
    points = go.Scatter(
        x=values,
        y=[f"{NAMES[score]} (n = {auc.n})" for score, auc in aucs.items()],
        error_x=whiskers(values, list(aucs.values())),
        mode="markers",
        marker_size=11,
    )
    return chart(
        title,
        about,
        "ROC AUC, with 95% interval",
        "",
        [points],
        [{"score": NAMES[score], **auc._asdict()} for score, auc in aucs.items()],
        shapes=[rule("x", CHANCE, "chance")],
        yaxis_autorange="reversed",
    )


def auc_by_slot(evaluation: Evaluation) -> Chart:
    """Of each head that gives a score, of which there must be one, and of each comparator."""
    aucs: dict[str, AucEstimate] = {
        score: AucEstimate(figures.n, figures.roc_auc, *figures.roc_auc_ci)
        for score, figures in (*evaluation.slots.items(), *evaluation.comparisons.items())
        if isinstance(figures, ScoreFigures)
    }
    about = with_count(evaluation.population, max(auc.n for auc in aucs.values()))
    return auc_points("AUC by moment and by input", about, aucs)


def heads_and_ensemble(evaluation: Evaluation) -> Chart | None:
    """The main head's members against their ensemble. None if theirs were not recorded."""
    figures = evaluation.figures
    if not isinstance(figures, ScoreFigures) or not figures.roc_auc_by_head:
        return None
    groups = {
        "Single heads": figures.roc_auc_by_head,
        "Ensemble": [auc for auc in figures.roc_auc_by_fold if auc is not None],
    }
    boxes = [
        go.Box(
            y=aucs,
            name=name,
            boxpoints="all",
            jitter=0.4,
            pointpos=0,
            marker={"size": 4, "color": colour},
        )
        for (name, aucs), colour in zip(groups.items(), (GREY, BLUE), strict=True)
    ]
    return chart(
        "Single heads against the ensemble",
        with_count(evaluation.population, figures.n),
        "",
        "ROC AUC in a test fold",
        boxes,
        [{"kind": name, "roc_auc": auc} for name, aucs in groups.items() for auc in aucs],
        showlegend=False,
    )


def case_rows(slot: Slot, classes: Sequence[str], figures: ClassFigures) -> Rows:
    """What `confusion` counts, one row a case. Nothing more is kept of them."""
    return [
        {"head": NAMES[slot], "true": truth, "called": called}
        for truth, counts in zip(classes, figures.confusion, strict=True)
        for called, count in zip(classes, counts, strict=True)
        for _ in range(count)
    ]


def confusion(slot: Slot, classes: Sequence[str], figures: ClassFigures) -> Chart:
    """How often a head of stages or grades called each class by each name."""
    names = [escape(name.replace("_", " ")) for name in classes]
    cells = go.Heatmap(
        z=figures.confusion,
        x=names,
        y=names,
        texttemplate="%{z}",
        colorscale="Blues",
        showscale=False,
    )
    rows = [
        {"true": truth, **dict(zip(classes, counts, strict=True))}
        for truth, counts in zip(classes, figures.confusion, strict=True)
    ]
    return chart(
        f"{NAMES[slot]}: accuracy {figures.accuracy:.2f}, kappa {figures.kappa or 0:.2f}",
        with_count("labelled pictures", figures.n),
        "The model's",
        "The label",
        [cells],
        rows,
        xaxis_type="category",
        yaxis={"type": "category", "autorange": "reversed"},
        height=430,
    )
