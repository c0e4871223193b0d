"""Whether a score would help to choose: among siblings, as a chance, and in each subgroup."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from embryo_core.evaluation.calibration import Estimate, net_benefit
from embryo_core.reports.figures.style import GREY, NAMES, Chart, Rows, chart, column, rule
from embryo_core.reports.tested import Tested

THRESHOLDS = np.arange(0.02, 0.91, 0.02).round(2)
# The curve ends once this little of the data is still chosen.
LEAST_SHARE_CHOSEN = 0.02


def sibling_rows(tested: Tested, scores: Sequence[str]) -> Rows:
    """All on the same embryos: those that have every one of the scores."""
    shared = tested.having(*scores)
    rows = []
    for score in scores:
        if order := shared.sibling_order(score):
            rows.append({"score": NAMES.get(score, score), **order._asdict()})
    return rows


def about_calibration(tested: Tested, score: str) -> str:
    scored = tested.having(score)
    slope, intercept = scored.calibration(score)
    return (
        f"{scored.at_true_rate.about}."
        f" Calibration slope {_written(slope)}, ideally 1: below that, the scores are too extreme."
        f" Intercept {_written(intercept)}, ideally 0: below that, they are too high."
    )


def net_benefit_rows(tested: Tested, score: str) -> Rows:
    scored = tested.having(score).at_true_rate
    labels, scores = scored.labels, scored.values(score)
    highest = max(np.quantile(scores, 1 - LEAST_SHARE_CHOSEN), labels.mean())
    return [
        {
            "threshold": threshold,
            "by_the_score": net_benefit(labels, scores >= threshold, threshold),
            "every_embryo": net_benefit(labels, np.ones(len(labels), bool), threshold),
        }
        for threshold in THRESHOLDS[highest >= THRESHOLDS].tolist()
    ]


def decision_curve(tested: Tested, score: str) -> Chart:
    scored = tested.having(score).at_true_rate
    rows = net_benefit_rows(scored, score)
    thresholds = column(rows, "threshold")
    lines = [
        go.Scatter(x=thresholds, y=column(rows, "by_the_score"), name="By the score", mode="lines"),
        go.Scatter(
            x=thresholds,
            y=column(rows, "every_embryo"),
            name="Every embryo",
            mode="lines",
            line={"dash": "dash", "color": GREY},
        ),
    ]
    return chart(
        "Net benefit",
        scored.about,
        "Least chance at which an embryo is worth using",
        "Net successes for each embryo",
        lines,
        rows,
        shapes=[rule("y", 0, "none")],
        xaxis_tickformat=".0%",
        yaxis_range=[-0.05, scored.labels.mean() + 0.03],
    )


def subgroup_rows(tested: Tested, score: str) -> Rows:
    """A group that is too small for an AUC is listed without one. Rates are of single transfers."""
    scored = tested.having(score)
    return [_subgroup_row(name, group, score) for name, group in scored.subgroups.items()]


def _subgroup_row(name: str, group: Tested, score: str) -> dict[str, Any]:
    row: dict[str, Any] = {
        "group": name,
        "n": len(group),
        "roc_auc": None,
        "low": None,
        "high": None,
    }
    if group.is_enough_for_an_auc:
        row |= group.auc(score)._asdict()
    singles = group.singles
    return row | {
        "mean_score": float(singles.values(score).mean()) if len(singles) else None,
        "observed_rate": float(singles.labels.mean()) if len(singles) else None,
    }


def _written(estimate: Estimate | None) -> str:
    if estimate is None:
        return "cannot be fitted"
    return f"{estimate.value:.2f} ({estimate.low:.2f} to {estimate.high:.2f})"
