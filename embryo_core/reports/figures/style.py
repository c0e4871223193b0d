"""What all figures share: their colours, their frame and the marks drawn across them."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, Protocol

# Plotly uses pandas from sys.modules, even while another thread is still importing it.
import pandas  # noqa: F401
import plotly.graph_objects as go

from embryo_core.common.text import capitalised
from embryo_core.reports.labels import COMPARATOR_LABELS, SLOT_LABELS

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
RED = "#D55E00"
GREY = "#8A949E"
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, SKY, RED, GREY)
FAINT_LINE = {"color": GREY, "dash": "dot", "width": 1.2}

GRADE = "grade"
"""The embryologists' mean grade, where it is judged as a score."""
NAMES: dict[str, str] = dict(
    [*SLOT_LABELS.items(), *COMPARATOR_LABELS.items(), (GRADE, "Embryologists' grade")]
)
"""What people call each slot, each comparator and the grade."""

Rows = list[dict[str, Any]]
"""A table to show or download. Each row maps a column's name to its cell."""


class HasInterval(Protocol):
    @property
    def low(self) -> float: ...

    @property
    def high(self) -> float: ...


@dataclass
class Chart:
    """A figure, and the numbers behind it."""

    title: str
    figure: "go.Figure"
    """Quoted, since Plotly loads its classes when they are first named."""
    rows: Rows


def chart(
    title: str, population: str, x: str, y: str, traces: list[Any], rows: Rows, **layout: Any
) -> Chart:
    """Frame the traces. `x` and `y` name the axes, and `layout` is laid over the usual one.

    Plotly reads some HTML in its text, so the title and the population are escaped.
    """
    usual_layout = {
        "title": {
            "text": escape(title, quote=False),
            "subtitle": {"text": escape(population, quote=False)},
            "font": {"size": 16},
        },
        "xaxis": {"title": {"text": x}, "automargin": True},
        "yaxis": {"title": {"text": y}, "automargin": True},
        "legend": {"orientation": "h", "yref": "container", "yanchor": "bottom", "y": 0, "x": 0},
        "margin": {"l": 10, "r": 15, "t": 70, "b": 10},
        "colorway": COLOURS,
        "height": 400,
    }
    return Chart(title, go.Figure(traces, usual_layout).update_layout(**layout), rows)


def with_count(population: str, count: int) -> str:
    """Whom a figure is of.

    >>> with_count("transferred embryos", 1200)
    'Transferred embryos, n = 1,200'
    """
    return f"{capitalised(population)}, n = {count:,}"


def column(rows: Rows, name: str) -> list[Any]:
    return [row[name] for row in rows]


def whiskers(values: Sequence[float], intervals: Sequence[HasInterval]) -> dict[str, Any]:
    """Error bars that reach from each value to the ends of its interval."""
    pairs = list(zip(values, intervals, strict=True))
    return {
        "type": "data",
        "array": [interval.high - value for value, interval in pairs],
        "arrayminus": [value - interval.low for value, interval in pairs],
        "color": GREY,
        "thickness": 1.3,
    }


def rule(axis: str, at: float, text: str = "") -> dict[str, Any]:
    """A faint line right across the plot, at a value of x or y."""
    across = "y" if axis == "x" else "x"
    label: dict[str, Any] = {
        "text": text,
        "textposition": "end",
        "textangle": 0,
        "font": {"size": 11, "color": GREY},
    }
    if axis == "y":
        label |= {"xanchor": "right", "yanchor": "bottom"}
    else:
        # Inside the plot, since the subtitle stands above it.
        label |= {"xanchor": "left", "yanchor": "top"}
    return {
        "type": "line",
        f"{axis}0": at,
        f"{axis}1": at,
        f"{across}ref": "paper",
        f"{across}0": 0,
        f"{across}1": 1,
        "line": FAINT_LINE,
        "label": label,
    }


def diagonal(top: float = 1) -> dict[str, Any]:
    """A faint line along which x equals y."""
    return {"type": "line", "x0": 0, "y0": 0, "x1": top, "y1": top, "line": FAINT_LINE}
