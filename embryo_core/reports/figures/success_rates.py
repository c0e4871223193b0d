"""How often embryos succeeded, in groups by score, grade or age."""

from collections.abc import Sequence

import plotly.graph_objects as go

from embryo_core.evaluation import rates
from embryo_core.evaluation.rates import Bucket, GroupRate, Rate
from embryo_core.reports.figures.style import (
    BLUE,
    GRADE,
    Chart,
    Rows,
    chart,
    diagonal,
    rule,
    whiskers,
)
from embryo_core.reports.tested import Tested

PERCENT_AXIS = {"tickformat": ".0%", "rangemode": "tozero"}
# A mean grade is of three parts.
STEPS_IN_A_GRADE = 3
# How far the diagonal runs on beyond the last point.
DIAGONAL_OVERHANG = 0.05


def by_bucket(tested: Tested, score: str) -> Chart:
    scored = tested.having(score)
    buckets = rates.buckets(scored.labels, scored.values(score))
    numbers = [bucket.bucket for bucket in buckets]
    return _bars("Success by score bucket", scored, "Bucket, lowest scores first", numbers, buckets)


def by_grade(tested: Tested) -> Chart | None:
    """None if no embryo has a grade."""
    graded = tested.having(GRADE)
    if not len(graded):
        return None
    steps = (graded.values(GRADE) * STEPS_IN_A_GRADE).round()
    groups = rates.rates_by(graded.labels, (steps / STEPS_IN_A_GRADE).round(1))
    title, grades = "Success by embryologists' grade", [float(group.group) for group in groups]
    if max(grades) < 0:
        # IETS grades are turned round, so that higher is better as with the others.
        named = [group._replace(group=-float(group.group)) for group in groups]
        return _bars(title, graded, "IETS grade, best last", [f"{-g:g}" for g in grades], named)
    return _bars(title, graded, "Mean grade, higher is better", grades, groups)


def calibration(tested: Tested, score: str) -> Chart:
    """Each bucket's rate against its mean score."""
    scored = tested.having(score).at_true_rate
    buckets = rates.buckets(scored.labels, scored.values(score))
    return _calibration(
        "Calibration",
        scored,
        names=[""] * len(buckets),
        mean_scores=[bucket.mean_score for bucket in buckets],
        observed=buckets,
        rows=[bucket._asdict() for bucket in buckets],
    )


def calibration_by_age(tested: Tested, score: str) -> Chart | None:
    """Each age band's rate against its mean score. None if no scored embryo has an age."""
    scored = tested.having(score, "age").at_true_rate
    if not len(scored):
        return None
    bands = scored.by_age_band()
    mean_scores = [band.values(score).mean() for band in bands.values()]
    observed = [rates.rate(band.labels) for band in bands.values()]
    rows = [
        {"group": name, "mean_score": mean_score, **rate._asdict()}
        for name, mean_score, rate in zip(bands, mean_scores, observed, strict=True)
    ]
    return _calibration("Calibration by age", scored, list(bands), mean_scores, observed, rows)


def _bars(
    title: str,
    tested: Tested,
    axis_title: str,
    names: Sequence[object],
    groups: Sequence[Bucket | GroupRate],
) -> Chart:
    shares = [group.rate for group in groups]
    bars = go.Bar(
        x=names,
        y=shares,
        error_y=whiskers(shares, groups),
        customdata=[group.n for group in groups],
        marker_color=BLUE,
        hovertemplate="%{y:.0%} of %{customdata}<extra></extra>",
    )
    return chart(
        title,
        tested.about,
        axis_title,
        "Success rate, with 95% interval",
        [bars],
        [group._asdict() for group in groups],
        yaxis=PERCENT_AXIS,
        xaxis_type="category",
        shapes=[rule("y", tested.labels.mean())],
    )


def _calibration(
    title: str,
    tested: Tested,
    names: list[str],
    mean_scores: list[float],
    observed: Sequence[Bucket | Rate],
    rows: Rows,
) -> Chart:
    shares = [group.rate for group in observed]
    points = go.Scatter(
        x=mean_scores,
        y=shares,
        error_y=whiskers(shares, observed),
        mode="markers+text",
        text=names,
        # By turns, or those of neighbours would overprint.
        textposition=[("top left", "bottom right")[place % 2] for place in range(len(names))],
        marker_size=9,
    )
    furthest = max([group.high for group in observed] + mean_scores, default=1)
    return chart(
        title,
        tested.about,
        "Mean score",
        "Observed rate",
        [points],
        rows,
        shapes=[diagonal(min(1.0, furthest + DIAGONAL_OVERHANG))],
        yaxis=PERCENT_AXIS,
    )
