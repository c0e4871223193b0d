"""The monthly figures as plots."""

from collections import defaultdict
from collections.abc import Sequence
from html import escape
from typing import Any

import plotly.graph_objects as go

from embryo_core.evaluation.drift import MARGIN, Verdict
from embryo_core.reports.figures import style
from embryo_core.reports.figures.style import Chart, Rows, column, with_count
from embryo_core.reports.in_use import rows, wording
from embryo_core.services.in_use.months import Month
from embryo_core.services.in_use.picture_drift import Series
from embryo_core.services.in_use.shown_rows import Forecast

SHARES = {"tickformat": ".0%", "range": [-0.03, 1.1]}
VERDICT_COLOURS = {
    Verdict.NO_DRIFT: style.BLUE,
    Verdict.DRIFTED: style.RED,
    Verdict.CANNOT_TELL: style.GREY,
}
MOST_TICKS = 8


def scores(months: Sequence[Month]) -> Chart | None:
    by_scale = defaultdict(list)
    for month in months:
        for each in month.scores:
            by_scale[each.scale].append({"month": month.month, **rows.of_scores(each)})
    traces = []
    for scale, of_scale in by_scale.items():
        name = wording.scale_in_words(scale)
        ends = ("median", "lower_quartile", "upper_quartile")
        traces.append(_points(escape(name), of_scale, ends=ends))
    every_row = [row for of_scale in by_scale.values() for row in of_scale]
    about = with_count("median and quartiles of embryos", sum(column(every_row, "embryos")))
    return _chart("Scores as shown", about, "Score", traces, every_row, yaxis_range=[0, 1])


def refusals(months: Sequence[Month]) -> Chart | None:
    shown = [month for month in months if month.shown]
    traces = [
        go.Bar(
            x=[month.month for month in shown],
            y=[month.refusals.get(reason, 0) / month.shown for month in shown],
            name=words,
            customdata=[[month.refusals.get(reason, 0), month.shown] for month in shown],
            hovertemplate="%{x}: %{customdata[0]} of %{customdata[1]}",
        )
        for reason, words in wording.REASONS.items()
        if any(reason in month.refusals for month in shown)
    ]
    table = [{"month": month.month, **rows.of_refusals(month)} for month in shown]
    about = with_count("embryos shown", sum(month.shown for month in shown))
    layout: dict[str, Any] = {"barmode": "stack", "yaxis_tickformat": ".0%"}
    return _chart("Embryos with no score", about, "Share of embryos", traces, table, **layout)


def forecast(months: Sequence[Month], kind: Forecast) -> Chart | None:
    table = [
        {"month": month.month, **rows.of_forecast(month.forecasts[kind])}
        for month in months
        if month.forecasts[kind].transfers
    ]
    known = [row for row in table if row["known"]]
    if not known:
        return None
    expected = go.Scatter(
        x=column(known, "month"),
        y=column(known, "expected_rate"),
        name="Expected",
        mode="markers",
        marker={"color": style.ORANGE, "symbol": "diamond", "size": 10},
    )
    traces = [_points("Observed, with 95% interval", known, style.BLUE), expected]
    about = with_count("transfers with a known outcome", sum(column(known, "known")))
    title = f"{wording.FORECASTS[kind]} against births"
    return _chart(title, about, "Transfers with a birth", traces, table, known, yaxis=SHARES)


def choices(months: Sequence[Month]) -> Chart | None:
    table = [{"month": month.month, **rows.of_choices(month)} for month in months if month.choices]
    ends = ("first_chosen_rate", "first_chosen_low", "first_chosen_high")
    traces = [_points("With 95% interval", table, style.BLUE, ends)] if table else []
    about = with_count("transfers that had a choice", sum(column(table, "choices")))
    title = "How often the first was chosen"
    return _chart(title, about, "Share of transfers", traces, table, yaxis=SHARES)


def after_choices(months: Sequence[Month]) -> Chart | None:
    table = [
        {"month": month.month, "chosen": chosen, **rows.of_outcomes(outcomes)}
        for month in months
        for chosen, outcomes in (("first", month.after_first), ("another", month.after_another))
        if outcomes.transfers
    ]
    known = [row for row in table if row["known"]]
    traces = []
    for chosen, colour in (("first", style.BLUE), ("another", style.ORANGE)):
        if of_choice := [row for row in known if row["chosen"] == chosen]:
            traces.append(_points(f"{chosen.capitalize()} chosen", of_choice, colour))
    about = with_count("single transfers with a known outcome", sum(column(known, "known")))
    layout = {"yaxis": SHARES, "scattermode": "group", "scattergap": 0.6}
    title = "Births when it was and was not"
    return _chart(title, about, "Transfers with a birth", traces, table, known, **layout)


def drift(series: Series) -> Chart | None:
    """None for a single month, of which the sentence says all."""
    if len(series.months) < 2:
        return None
    table = [{"month": month.month, **rows.of_pictures(series, month)} for month in series.months]
    measured = [row for row in table if row["distance"] is not None]
    traces = []
    for verdict, colour in VERDICT_COLOURS.items():
        if alike := [row for row in measured if row["verdict"] == verdict]:
            traces.append(_points(verdict.capitalize(), alike, colour, ("distance", "low", "high")))
    title = f"Drift of the pictures of {wording.kind_in_words(series.kind)}"
    about = with_count(f"against {table[0]['reference']}", series.reference_pictures)
    return _chart(
        title, about, "Standard deviations", traces, table, shapes=[style.rule("y", MARGIN)]
    )


def _points(
    name: str, table: Rows, colour: str = "", ends: Sequence[str] = ("rate", "low", "high")
) -> go.Scatter:
    """`ends` names the columns of the value and of its whiskers' ends."""
    value, low, high = ends
    return go.Scatter(
        x=column(table, "month"),
        y=column(table, value),
        name=name,
        mode="markers",
        marker={"color": colour or None, "size": 8},
        error_y={
            "array": [row[high] - row[value] for row in table],
            "arrayminus": [row[value] - row[low] for row in table],
            "thickness": 1.3,
        },
    )


def _chart(
    title: str,
    about: str,
    y: str,
    traces: list[Any],
    table: Rows,
    drawn: Rows | None = None,
    **layout: Any,
) -> Chart | None:
    """None if there is nothing to draw. `drawn` is the rows that have a place, if not all."""
    if not traces:
        return None
    months = _every_month(column(drawn or table, "month"))
    ticks = months[:: -(-len(months) // MOST_TICKS)]
    xaxis = {
        "type": "category",
        "categoryarray": months,
        "range": [-0.5, len(months) - 0.5],
        "tickvals": ticks,
        "ticktext": [wording.month_in_words(month).replace(" ", "<br>") for month in ticks],
    }
    return style.chart(title, about, "", y, traces, table, xaxis=xaxis, showlegend=True, **layout)


def _every_month(months: Sequence[str]) -> list[str]:
    """From the first to the last, so that a gap shows as one."""
    first, last = (12 * int(end[:4]) + int(end[5:]) - 1 for end in (min(months), max(months)))
    return [f"{number // 12:04}-{number % 12 + 1:02}" for number in range(first, last + 1)]
