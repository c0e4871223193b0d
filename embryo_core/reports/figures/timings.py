"""A cohort's timings: an embryo to a row, and each timing on its own usual range.

The ranges of neighbouring events overlap, so a row has several lanes, and the events go down them
in turn. Down the chart, row n reaches from n to n + 1.
"""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from itertools import count
from typing import Any, NamedTuple

import plotly.graph_objects as go

from embryo_core.records.events import EVENT_KINDS, Source
from embryo_core.records.timings import INTERVALS, Timing
from embryo_core.records.usual_range import UsualRange
from embryo_core.reports.figures.style import GREY, Chart, chart
from embryo_core.reports.timing_rows import TimingRow

MAIN_TIMINGS = ("tPNf", "t2", "t3", "t4", "t5", "t8", "tM", "tSB", "tB")
FEWEST_LANES = 3
LONGEST_NAME = 14
# One colour for every mark, so that none reads as good or bad. It shows on light and on dark.
INK = "#2B8BCB"
RANGE_FILL = "rgba(138, 148, 158, 0.3)"
EMPTY_RANGE_FILL = "rgba(138, 148, 158, 0.1)"
RECORDED_FILL = "rgba(86, 180, 233, 0.13)"
ROW_LINE = "rgba(138, 148, 158, 0.35)"
# Sizes are in pixels.
LANE_HEIGHT = 12
ROOMY_LANE_HEIGHT = 17
MOST_ROOMY_ROWS = 8
ROW_PADDING = 8
MARGINS = {"l": 10, "r": 10, "t": 140, "b": 10}
LEGEND_ABOVE = 48
# As shares of the width.
HOURS_WIDTH = 0.73
PANEL_WIDTH = 0.07
PANEL_GAP = 0.02
# To the left and to the right of all that is drawn, where labels need room.
HOURS_AROUND = (7, 7)
# In widths of the usual range, and then of all that a panel shows.
PANEL_REACH = 1
PANEL_MARGIN = 0.2
TICK_HOURS = 12

DOUBTFUL = "Doubtful"
STATES = {Source.CONFIRMED: "Confirmed", Source.SHEET: "From a sheet", Source.DETECTED: "Detected"}
SYMBOLS = dict(
    zip([*STATES.values(), DOUBTFUL], ["circle", "square", "circle-open", "x-thin"], strict=True)
)


class _Place(NamedTuple):
    """Where in each row a timing or an interval is drawn."""

    axis: str
    depth: float
    """From 0 at the top of the row to 1."""


class _Spot(NamedTuple):
    """One timing or interval of one embryo, whether or not it is known."""

    name: str
    axis: str
    y: float
    timing: Timing | None
    usual: UsualRange | None

    def x(self, timing: Timing) -> float:
        """An interval that lies far out stops at its panel's edge, or it would squash the rest."""
        if self.name not in INTERVALS or self.usual is None:
            return timing.hours
        reach = PANEL_REACH * max(self.usual.high - self.usual.low, 1)
        return min(max(timing.hours, self.usual.low - reach), self.usual.high + reach)


def cohort_timings(rows: Sequence[TimingRow], shown: Sequence[str], subtitle: str) -> Chart:
    """`shown` are the timings to draw, in order. The intervals stand beside them."""
    lanes = lanes_needed(shown, next((row.usual for row in rows if row.usual), {}))
    lane_height = ROOMY_LANE_HEIGHT if len(rows) <= MOST_ROOMY_ROWS else LANE_HEIGHT
    row_height = lanes * lane_height + ROW_PADDING
    lane_depth = lane_height / row_height
    places = _places(shown, lanes, lane_depth)
    spots = [
        _Spot(name, place.axis, number + place.depth, row.timings.get(name), row.usual.get(name))
        for number, row in enumerate(rows)
        for name, place in places.items()
    ]
    on_hours = [spot for spot in spots if spot.name in shown]
    filmed = [row.recorded[1] for row in rows if row.recorded]
    traces = [
        *_recordings(rows),
        *_ranges(on_hours, lane_depth),
        *_unmarked_names(on_hours),
        *_leads(on_hours),
        *_marks(on_hours),
    ]
    axes = {"xaxis": _hours_axis([*_extent(on_hours), *filmed])}
    for number, name in enumerate(INTERVALS):
        in_panel = [spot for spot in spots if spot.name == name]
        traces += [*_ranges(in_panel, lane_depth), *_marks(in_panel)]
        axes[f"xaxis{number + 2}"] = _panel_axis(name, number, in_panel)
    return chart(
        "Timings",
        subtitle,
        "Hours from insemination",
        "",
        traces,
        [row.as_cells() for row in rows],
        **axes,
        yaxis=_rows_axis(rows),
        barmode="overlay",
        hovermode="closest",
        title_y=1,
        title_yanchor="top",
        title_pad_t=8,
        title_subtitle_font_size=13,
        legend={
            "yref": "paper",
            "y": 1 + LEGEND_ABOVE / (len(rows) * row_height),
            "itemclick": False,
            "itemdoubleclick": False,
        },
        showlegend=True,
        margin=MARGINS,
        height=len(rows) * row_height + MARGINS["t"] + MARGINS["b"],
    )


def lanes_needed(shown: Sequence[str], usual: Mapping[str, UsualRange]) -> int:
    """The fewest in which, with the timings dealt out in turn, no two ranges overlap."""

    def overlap(lanes: int) -> bool:
        pairs = zip(shown, shown[lanes:], strict=False)
        return any(usual[a].high > usual[b].low for a, b in pairs if a in usual and b in usual)

    return next(lanes for lanes in count(FEWEST_LANES) if not overlap(lanes))


def _places(shown: Sequence[str], lanes: int, lane_depth: float) -> dict[str, _Place]:
    first_lane = 0.5 - (lanes - 1) / 2 * lane_depth
    places = {
        name: _Place("x", first_lane + number % lanes * lane_depth)
        for number, name in enumerate(shown)
    }
    # Below the middle, since its figure stands above it.
    depth = 0.5 + lane_depth / 2
    return places | {name: _Place(f"x{n}", depth) for n, name in enumerate(INTERVALS, 2)}


def _recordings(rows: Sequence[TimingRow]) -> Iterator[go.Bar | go.Scatter]:
    """A tint over the hours that each time-lapse covers, and a line where it ends."""
    spans = {number + 0.5: row.recorded for number, row in enumerate(rows) if row.recorded}
    if not spans:
        return
    yield go.Bar(
        base=[first for first, _ in spans.values()],
        x=[last - first for first, last in spans.values()],
        y=list(spans),
        orientation="h",
        width=0.94,
        marker={"color": RECORDED_FILL, "line": {"width": 0}},
        name="Recorded so far",
        legendrank=3000,
        hoverinfo="skip",
    )
    yield go.Scatter(
        x=[x for _, last in spans.values() for x in (last, last, None)],
        y=[y for middle in spans for y in (middle - 0.47, middle + 0.47, None)],
        mode="lines",
        line={"color": GREY, "width": 1.5},
        hovertemplate="Recorded until %{x:.1f} h<extra></extra>",
        showlegend=False,
    )


def _ranges(spots: Sequence[_Spot], lane_depth: float) -> Iterator[go.Bar]:
    """One with no timing on it is fainter."""
    ranged = [(spot, spot.usual) for spot in spots if spot.usual]
    if not ranged:
        return
    yield go.Bar(
        base=[usual.low for _, usual in ranged],
        x=[usual.high - usual.low for _, usual in ranged],
        y=[spot.y for spot, _ in ranged],
        xaxis=spots[0].axis,
        orientation="h",
        width=0.85 * lane_depth,
        marker={
            "color": [RANGE_FILL if spot.timing else EMPTY_RANGE_FILL for spot, _ in ranged],
            "cornerradius": 5,
            "line": {"width": 0},
        },
        hovertext=[_about(spot) for spot, _ in ranged],
        hoverinfo="text",
        showlegend=False,
    )


def _unmarked_names(spots: Sequence[_Spot]) -> Iterator[go.Scatter]:
    """A range with no timing has no mark to bear its name."""
    unmarked = [(spot, spot.usual) for spot in spots if spot.usual and not spot.timing]
    if unmarked:
        yield go.Scatter(
            x=[(usual.low + usual.high) / 2 for _, usual in unmarked],
            y=[spot.y for spot, _ in unmarked],
            mode="text",
            text=[spot.name for spot, _ in unmarked],
            textfont={"size": 10, "color": GREY, "style": "italic"},
            hoverinfo="skip",
            showlegend=False,
        )


def _leads(spots: Sequence[_Spot]) -> Iterator[go.Scatter]:
    """A line from each sure timing that lies outside its range to that range."""
    x: list[float | None] = []
    y: list[float | None] = []
    for spot in spots:
        if spot.timing and spot.usual and not spot.timing.is_doubtful:
            nearest = min(max(spot.timing.hours, spot.usual.low), spot.usual.high)
            if nearest != spot.timing.hours:
                x += [spot.timing.hours, nearest, None]
                y += [spot.y, spot.y, None]
    if x:
        line = {"color": INK, "width": 1.2}
        yield go.Scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip", showlegend=False)


def _marks(spots: Sequence[_Spot]) -> Iterator[go.Scatter]:
    """A timing bears its name, and an interval its hours."""
    for state, symbol in SYMBOLS.items():
        marked = [(s, s.timing) for s in spots if s.timing and _state(s.timing) == state]
        if not marked:
            continue
        is_interval = spots[0].name in INTERVALS
        doubt = "?" if state == DOUBTFUL else ""
        yield go.Scatter(
            x=[spot.x(timing) for spot, timing in marked],
            y=[spot.y for spot, _ in marked],
            xaxis=spots[0].axis,
            mode="markers+text",
            text=[(f"{t.hours:.1f}" if is_interval else s.name) + doubt for s, t in marked],
            textposition="top center" if is_interval else [_side(spot) for spot, _ in marked],
            textfont={"size": 11},
            marker={
                "symbol": symbol,
                "size": 7,
                "color": INK,
                "line": {"width": 1.7, "color": INK},
            },
            cliponaxis=False,
            name=state,
            showlegend=not is_interval,
            hovertext=[_about(spot) for spot, _ in marked],
            hoverinfo="text",
        )


def _state(timing: Timing) -> str:
    return DOUBTFUL if timing.is_doubtful else STATES[timing.source]


def _side(spot: _Spot) -> str:
    """A label keeps off the line to the range."""
    is_early = spot.timing and spot.usual and spot.timing.hours < spot.usual.low
    return "middle left" if is_early else "middle right"


def _about(spot: _Spot) -> str:
    kind = EVENT_KINDS.get(spot.name)
    lines = [f"{spot.name}: {kind.words}" if kind else spot.name]
    if spot.timing:
        lines.append(f"{spot.timing.hours:.1f} h, {_state(spot.timing).lower()}")
    if usual := spot.usual:
        lines.append(f"Usually {usual.low:g} to {usual.high:g} h ({usual.embryos:,} embryos)")
    return "<br>".join(lines)


def _extent(spots: Sequence[_Spot]) -> list[float]:
    """The hours that must be in view."""
    hours = [spot.x(spot.timing) for spot in spots if spot.timing]
    return hours + [end for s in spots if s.usual for end in (s.usual.low, s.usual.high)]


def _hours_axis(hours: Sequence[float]) -> dict[str, Any]:
    before, after = HOURS_AROUND
    return {
        "domain": [0, HOURS_WIDTH],
        "range": [min(hours, default=0) - before, max(hours, default=0) + after],
        "side": "top",
        "tick0": 0,
        "dtick": TICK_HOURS,
        "tickangle": 0,
        "showgrid": True,
        "zeroline": False,
        "title": {"font": {"size": 13}, "standoff": 6},
    }


def _panel_axis(name: str, number: int, spots: Sequence[_Spot]) -> dict[str, Any]:
    hours = _extent(spots)
    if not any(spot.usual for spot in spots):
        # Or the least of differences would fill the panel.
        hours.append(0)
    left = HOURS_WIDTH + PANEL_GAP + number * (PANEL_WIDTH + PANEL_GAP)
    low, high = min(hours, default=0), max(hours, default=0)
    margin = PANEL_MARGIN * max(high - low, 1)
    return {
        "domain": [left, min(left + PANEL_WIDTH, 1)],
        "range": [low - margin, high + margin],
        "anchor": "y",
        "side": "top",
        # Each mark bears its figure, so the one tick is the heading.
        "tickvals": [(low + high) / 2],
        "ticktext": [f"{name} (h)"],
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
    }


def _rows_axis(rows: Sequence[TimingRow]) -> dict[str, Any]:
    return {
        "range": [len(rows), 0],
        "tickvals": [number + 0.5 for number in range(len(rows))],
        "ticktext": [_heading(row) for row in rows],
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
        "minor": {"tickvals": list(range(len(rows) + 1)), "showgrid": True, "gridcolor": ROW_LINE},
    }


def _heading(row: TimingRow) -> str:
    """The end of a long id is kept, since that is where siblings differ."""
    name = row.embryo.key.short_id
    if len(name) > LONGEST_NAME:
        name = f"…{name[1 - LONGEST_NAME :]}"
    signs = [f"⚑ {sign.replace('_', ' ')}" for sign in row.signs]
    return "<br>".join(
        [f'<b><span style="font-size:14px">{escape(name, quote=False)}</span></b>', *signs]
    )
