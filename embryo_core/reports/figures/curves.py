"""How a score does at every cut-off: the ROC, and precision against recall."""

from collections.abc import Sequence
from html import escape
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go
from sklearn import metrics

from embryo_core.common.arrays import Array
from embryo_core.reports.figures.style import NAMES, Chart, Rows, chart, diagonal, rule
from embryo_core.reports.tested import AucEstimate, Tested

MOST_POINTS = 300
DECIMALS = 5
HEIGHT = 460
DASHES = ("solid", "dash", "dot", "dashdot")
# Keeps F1 from dividing by zero.
LEAST_SUM = 1e-12


class Roc(NamedTuple):
    chart: Chart
    paired_tests: Rows
    """Of each rival, on the embryos that both it and the model have scored."""


class _RocCurve(NamedTuple):
    score: str
    """Its column."""
    tested: Tested
    auc: AucEstimate
    false_positive_rates: list[float]
    true_positive_rates: list[float]

    @property
    def title(self) -> str:
        return NAMES.get(self.score, self.score)


def roc(tested: Tested, score: str, rivals: Sequence[str]) -> Roc:
    """A score's curve, with each rival's over it. One whose embryos lack an outcome is left out."""
    scored = tested.having(score)
    shared = {name: scored.having(name) for name in (score, *rivals)}
    curves = [_roc_curve(both, name) for name, both in shared.items() if both.has_both_outcomes]
    lines = [
        go.Scatter(
            x=curve.false_positive_rates,
            y=curve.true_positive_rates,
            name=_legend(curve, len(scored)),
            mode="lines",
            line={"width": 3 if curve.score == score else 1.8, "dash": dash},
        )
        for curve, dash in zip(curves, cycle(DASHES))
    ]
    drawn = chart(
        "ROC, with AUC and its 95% interval",
        scored.about,
        "False positive rate",
        "True positive rate",
        lines,
        [point for curve in curves for point in _points(curve)],
        shapes=[diagonal()],
        showlegend=True,
        height=HEIGHT,
    )
    return Roc(drawn, [_paired_test(score, curve) for curve in curves if curve.score != score])


def precision_recall(tested: Tested, score: str) -> Chart:
    scored = tested.having(score)
    labels, scores = scored.labels, scored.values(score)
    precisions, recalls, cut_offs = metrics.precision_recall_curve(labels, scores)
    # The last point has no cut-off.
    precisions, recalls = precisions[:-1], recalls[:-1]
    f1s = 2 * precisions * recalls / np.maximum(precisions + recalls, LEAST_SUM)
    recalls, precisions, f1s, cut_offs = map(_thinned, (recalls, precisions, f1s, cut_offs))
    lines = [
        go.Scatter(x=recalls, y=precisions, name="Precision", mode="lines", line_dash="solid"),
        go.Scatter(x=recalls, y=f1s, name="F1", mode="lines", line_dash="dash"),
    ]
    rows = [
        {"recall": recall, "precision": precision, "f1": f1, "cut_off": cut_off}
        for recall, precision, f1, cut_off in zip(recalls, precisions, f1s, cut_offs, strict=True)
    ]
    average_precision = metrics.average_precision_score(labels, scores)
    return chart(
        f"Precision and F1 (average precision {average_precision:.2f})",
        scored.about,
        "Recall",
        "",
        lines,
        rows,
        shapes=[rule("y", labels.mean(), "base rate")],
        yaxis_range=[0, 1.02],
        height=HEIGHT,
    )


def _thinned(values: Array) -> list[float]:
    """Evenly spaced ones of a curve's values [points], with the first and the last."""
    picks = np.unique(np.linspace(0, len(values) - 1, MOST_POINTS).round().astype(int))
    return values[picks].round(DECIMALS).tolist()


def _roc_curve(tested: Tested, score: str) -> _RocCurve:
    false_rates, true_rates, _ = metrics.roc_curve(tested.labels, tested.values(score))
    return _RocCurve(score, tested, tested.auc(score), _thinned(false_rates), _thinned(true_rates))


def _legend(curve: _RocCurve, all_scored: int) -> str:
    """It gives the curve's number of embryos only if that is fewer than the model's."""
    auc = curve.auc
    legend = f"{escape(curve.title, quote=False)}: {auc.roc_auc:.2f} ({auc.low:.2f}–{auc.high:.2f})"
    if auc.n < all_scored:
        legend += f", n = {auc.n}"
    return legend


def _points(curve: _RocCurve) -> Rows:
    rates = zip(curve.false_positive_rates, curve.true_positive_rates, strict=True)
    return [
        {"score": curve.title, "false_positive_rate": false_rate, "true_positive_rate": true_rate}
        for false_rate, true_rate in rates
    ]


def _paired_test(score: str, rival: _RocCurve) -> dict[str, Any]:
    test = rival.tested.paired_test(score, rival.score)
    return {
        "against": rival.title,
        **rival.auc._asdict(),
        "this_model_leads_by": test.difference,
        "p": test.p,
    }
