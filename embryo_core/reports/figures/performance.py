"""How well scores tell outcomes apart. Each takes a table with `label`, `patient` and scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from sklearn import metrics

from embryo_core.evaluation import auc, hqb, rates
from embryo_core.evaluation.metrics import confusion_figures, corner_cut_off
from embryo_core.records.factors import AGE_BANDS
from embryo_core.records.words import EARLY_MOMENTS, Moment
from embryo_core.reports.figures import style
from embryo_core.reports.figures.style import (
    BLUE,
    GREY,
    NAMES,
    ORANGE,
    Chart,
    Rows,
    chart,
    column,
    rule,
    whiskers,
)

CURVE_POINTS, SCATTER_POINTS = 300, 2000
PERCENT = {"tickformat": ".0%", "rangemode": "tozero"}


@dataclass(frozen=True)
class Tested:
    """Embryos with their outcomes, and scores from models that had not seen them."""

    table: pd.DataFrame
    population: str
    out_of_fold: bool = True

    def having(self, *names: str) -> pd.DataFrame:
        return self.table.dropna(subset=list(names))

    def about(self, part: pd.DataFrame) -> str:
        return style.of(self.population, len(part))

    def auc(self, part: pd.DataFrame, name: str) -> dict[str, Any]:
        labels, scores, patients = (part[own].to_numpy() for own in ("label", name, "patient"))
        low, high = auc.auc_interval(labels, scores, patients, self.out_of_fold)
        return {"n": len(part), "roc_auc": auc.roc_auc(labels, scores), "low": low, "high": high}


def _thinned(*arrays: Any) -> list[list[float]]:
    picks = np.unique(np.linspace(0, len(arrays[0]) - 1, CURVE_POINTS).round().astype(int))
    return [np.asarray(array)[picks].round(5).tolist() for array in arrays]


def roc(tested: Tested, slot: str, rivals: list[str]) -> tuple[Chart, Rows]:
    """The curves, and each rival's paired test on the embryos that both have scored."""
    own = tested.having(slot)
    traces: list[go.Scatter] = []
    points, tests = [], []
    for name in [slot, *rivals]:
        part = tested.having(slot, name)
        if part["label"].nunique() < 2:
            continue
        figures, title = tested.auc(part, name), NAMES.get(name, name)
        false, true = _thinned(*metrics.roc_curve(part["label"], part[name])[:2])
        legend = (
            f"{escape(title, False)}: {figures['roc_auc']:.2f}"
            f" ({figures['low']:.2f}–{figures['high']:.2f})"
        )
        legend += f", n = {len(part)}" * (len(part) < len(own))
        traces.append(
            go.Scatter(
                x=false,
                y=true,
                name=legend,
                mode="lines",
                line={
                    "width": 3 if name == slot else 1.8,
                    "dash": ("solid", "dash", "dot", "dashdot")[len(traces) % 4],
                },
            )
        )
        points += [
            {"score": title, "false_positive_rate": f, "true_positive_rate": t}
            for f, t in zip(false, true, strict=True)
        ]
        if name != slot:
            labels, first, second, patients = (
                part[n].to_numpy() for n in ("label", slot, name, "patient")
            )
            lead, p = auc.paired_test(labels, first, second, patients, tested.out_of_fold)
            tests.append({"against": title, **figures, "this_model_leads_by": lead, "p": p})
    layout: dict[str, Any] = {"shapes": [style.diagonal()], "showlegend": True, "height": 460}
    return (
        chart(
            "ROC, with AUC and its 95% interval",
            tested.about(own),
            "False positive rate",
            "True positive rate",
            traces,
            points,
            **layout,
        ),
        tests,
    )


def precision_recall(tested: Tested, slot: str) -> Chart:
    part = tested.having(slot)
    precision, recall, cuts = metrics.precision_recall_curve(part["label"], part[slot])
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    columns = dict(
        zip(
            ("recall", "precision", "f1", "cut_off"),
            _thinned(recall[:-1], precision[:-1], f1[:-1], cuts),
            strict=True,
        )
    )
    traces = [
        go.Scatter(x=columns["recall"], y=columns[name], name=title, mode="lines", line_dash=dash)
        for name, title, dash in (("precision", "Precision", "solid"), ("f1", "F1", "dash"))
    ]
    title = (
        "Precision and F1 (average precision"
        f" {metrics.average_precision_score(part['label'], part[slot]):.2f})"
    )
    shapes = [rule("y", part["label"].mean(), "base rate")]
    return chart(
        title,
        tested.about(part),
        "Recall",
        "",
        traces,
        pd.DataFrame(columns).to_dict("records"),
        shapes=shapes,
        yaxis_range=[0, 1.02],
        height=460,
    )


def _rate_bars(title: str, about: str, x: str, rows: Rows, key: str, overall: float) -> Chart:
    bars = go.Bar(
        x=column(rows, key),
        y=column(rows, "rate"),
        error_y=whiskers(rows, "rate"),
        customdata=column(rows, "n"),
        marker_color=BLUE,
        hovertemplate="%{y:.0%} of %{customdata}<extra></extra>",
    )
    return chart(
        title,
        about,
        x,
        "Success rate, with 95% interval",
        [bars],
        rows,
        yaxis=PERCENT,
        xaxis_type="category",
        shapes=[rule("y", overall)],
    )


def buckets(tested: Tested, slot: str) -> Chart:
    part = tested.having(slot)
    rows = rates.buckets(part["label"].to_numpy(), part[slot].to_numpy())
    return _rate_bars(
        "Success by score bucket",
        tested.about(part),
        "Bucket, lowest scores first",
        rows,
        "bucket",
        part["label"].mean(),
    )


def by_grade(tested: Tested) -> Chart | None:
    if (part := tested.having("grade")).empty:
        return None
    rows = rates.rates_by(
        part["label"].to_numpy(), ((part["grade"] * 3).round() / 3).round(1).to_numpy()
    )
    return _rate_bars(
        "Success by embryologists' grade",
        tested.about(part),
        "Mean grade, higher is better",
        rows,
        "group",
        part["label"].mean(),
    )


def calibration(tested: Tested, slot: str, by_age: bool = False) -> Chart:
    part = tested.having(slot, *["age"] * by_age)
    if by_age:
        rows = [
            {"group": name, "mean_score": own[slot].mean(), **rates.rate(own["label"].to_numpy())}
            for name, own in _age_bands(part).items()
        ]
    else:
        rows = rates.buckets(part["label"].to_numpy(), part[slot].to_numpy())
    points = go.Scatter(
        x=column(rows, "mean_score"),
        y=column(rows, "rate"),
        error_y=whiskers(rows, "rate"),
        mode="markers+text",
        text=[row.get("group", "") for row in rows],
        textposition="middle right",
        marker_size=9,
    )
    top = min(1.0, max(column(rows, "high") + column(rows, "mean_score"), default=1) + 0.05)
    return chart(
        "Calibration" + " by age" * by_age,
        tested.about(part),
        "Mean score",
        "Observed rate",
        [points],
        rows,
        shapes=[style.diagonal(top)],
        yaxis=PERCENT,
    )


def _age_bands(part: pd.DataFrame) -> dict[str, pd.DataFrame]:
    bands = {
        band.label: part[part["age"].between(band.low, band.high, "left")] for band in AGE_BANDS
    }
    return {name: own for name, own in bands.items() if len(own)}


def discrimination(tested: Tested, slots: list[str]) -> Rows:
    """Miyagi's Table 2. As there, each row's cut-off is chosen on that row's own embryos."""
    rows = []
    for slot in slots:
        part = tested.having(slot)
        for band, own in ({"all ages": part} | _age_bands(part)).items():
            labels, scores = own["label"].to_numpy(), own[slot].to_numpy()
            if np.bincount(labels, minlength=2).min() >= 3:
                cut_off = corner_cut_off(labels, scores)
                figures = confusion_figures(labels, scores >= cut_off)
                kept = {
                    name: figures[name]
                    for name in ("accuracy", "sensitivity", "specificity", "ppv", "npv", "youden_j")
                }
                rows.append(
                    {
                        "model": NAMES[slot],
                        "age": band,
                        **tested.auc(own, slot),
                        **kept,
                        "cut_off": cut_off,
                    }
                )
    return rows


def _auc_points(title: str, about: str, rows: Rows) -> Chart:
    points = go.Scatter(
        x=column(rows, "roc_auc"),
        y=[f"{row['score']} (n = {row['n']})" for row in rows],
        error_x=whiskers(rows, "roc_auc"),
        mode="markers",
        marker_size=11,
    )
    return chart(
        title,
        about,
        "ROC AUC, with 95% interval",
        "",
        [points],
        rows,
        shapes=[rule("x", 0.5, "chance")],
        yaxis_autorange="reversed",
    )


def auc_by_slot(figures: Mapping[str, Mapping[str, Any]], population: str) -> Chart:
    rows = [
        {
            "score": NAMES.get(slot, escape(slot)),
            "n": own["n"],
            "roc_auc": own["roc_auc"],
            "low": own["roc_auc_ci"][0],
            "high": own["roc_auc_ci"][1],
        }
        for slot, own in figures.items()
        if "roc_auc" in own
    ]
    return _auc_points(
        "AUC by moment and by input", style.of(population, max(column(rows, "n"))), rows
    )


def hqb_aucs(tested: Tested, threshold: float) -> Chart | None:
    group = tested.table[tested.table[Moment.BLASTOCYST] >= threshold]
    parts = {moment: group.dropna(subset=moment) for moment in Moment if moment in group}
    rows = [
        {"score": NAMES[m], **tested.auc(part, m)}
        for m, part in parts.items()
        if part["label"].nunique() > 1
    ]
    return (
        _auc_points(
            "AUC among high-quality blastocysts",
            style.of(f"those scoring {threshold:.2f} or more", len(group)),
            rows,
        )
        if rows
        else None
    )


def outcome_points(
    part: pd.DataFrame, x: str, y: str, opacity: float, names: tuple[str, str]
) -> list[go.Scatter]:
    """The outcomes differ in shape as well as colour."""
    shown = part.sample(min(len(part), SCATTER_POINTS), random_state=0)
    return [
        go.Scatter(
            x=own[x],
            y=own[y],
            mode="markers",
            name=name,
            hoverinfo="skip",
            opacity=opacity,
            marker={"color": colour, "symbol": symbol, "size": 6},
            unselected={"marker": {"opacity": 1}},
        )
        for label, name, colour, symbol in (
            (0, names[0], ORANGE, "x"),
            (1, names[1], BLUE, "circle"),
        )
        for own in [shown[shown["label"] == label]]
    ]


def outcome_names(target: str) -> tuple[str, str]:
    return ("No birth", "Live birth") if target == "live_birth" else ("Negative", "Positive")


def hqb_scatters(tested: Tested, threshold: float, target: str) -> list[Chart]:
    charts = []
    for moment in (moment for moment in EARLY_MOMENTS if moment in tested.table):
        part = tested.having(Moment.BLASTOCYST, moment)
        inside = (part[Moment.BLASTOCYST] >= threshold).to_numpy()
        rows = (
            hqb.extremes(part["label"].to_numpy(), inside, part[moment].to_numpy())
            if inside.any()
            else []
        )
        rates_shown = "; ".join(
            f"{row['early_score']} {row['rate']:.0%} of {row['n']}, p = {row['p']:.2g}"
            for row in rows
        )
        notes = [
            {
                "text": f"Among HQB: {rates_shown}",
                "showarrow": False,
                "xanchor": "left",
                "yanchor": "bottom",
            }
            | {"x": 0, "xref": "paper", "y": 1, "yref": "paper"}
        ]
        shapes = [rule("x", threshold), *(rule("y", row["edge"]) for row in rows)]
        traces = outcome_points(part, Moment.BLASTOCYST, moment, 0.55, outcome_names(target))
        charts.append(
            chart(
                f"Blastocyst against {NAMES[moment].lower()}",
                tested.about(part),
                "Blastocyst score",
                f"{NAMES[moment]} score",
                traces,
                rows,
                shapes=shapes,
                annotations=notes,
                margin_t=95,
            )
        )
    return charts


def heads_and_ensemble(figures: Mapping[str, Any], population: str) -> Chart:
    groups = {
        "Single heads": figures["roc_auc_by_head"],
        "Ensemble": [v for v in figures["roc_auc_by_fold"] if v is not None],
    }
    traces = [
        go.Box(
            y=values,
            name=name,
            boxpoints="all",
            jitter=0.4,
            pointpos=0,
            marker={"size": 4, "color": colour},
        )
        for (name, values), colour in zip(groups.items(), (GREY, BLUE), strict=True)
    ]
    rows = [{"kind": name, "roc_auc": value} for name, values in groups.items() for value in values]
    return chart(
        "Single heads against the ensemble",
        style.of(population, figures["n"]),
        "",
        "ROC AUC in a test fold",
        traces,
        rows,
        showlegend=False,
    )


def confusion(slot: str, classes: list[str], figures: Mapping[str, Any], population: str) -> Chart:
    names = [escape(name.replace("_", " ")) for name in classes]
    cells = go.Heatmap(
        z=figures["confusion"],
        x=names,
        y=names,
        texttemplate="%{z}",
        colorscale="Blues",
        showscale=False,
    )
    rows = [
        {"true": truth, **dict(zip(classes, counts, strict=True))}
        for truth, counts in zip(classes, figures["confusion"], strict=True)
    ]
    title = f"{NAMES[slot]}: accuracy {figures['accuracy']:.2f}, kappa {figures['kappa'] or 0:.2f}"
    return chart(
        title,
        style.of(population, figures["n"]),
        "The model's",
        "The label",
        [cells],
        rows,
        xaxis_type="category",
        yaxis={"type": "category", "autorange": "reversed"},
        height=430,
    )
