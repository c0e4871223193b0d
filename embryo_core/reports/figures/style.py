"""What all figures share."""

from dataclasses import dataclass
from html import escape
from typing import Any

# Plotly uses pandas from sys.modules, even while another thread is still importing it.
import pandas  # noqa: F401
import plotly.graph_objects as go

from embryo_core.records.words import SLOT_LABELS

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PURPLE, SKY, RED, GREY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#8A949E",
)
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, SKY, RED, GREY)
FAINT = {"color": GREY, "dash": "dot", "width": 1.2}
NAMES = SLOT_LABELS | {
    "background": "Background alone",
    "picture_alone": "Picture alone",
    "factors_alone": "Factors alone",
    "grade": "Embryologists' grade",
}

Rows = list[dict[str, Any]]


@dataclass
class Chart:
    """A figure, and the numbers behind it."""

    title: str
    figure: go.Figure
    rows: Rows


def chart(
    title: str, population: str, x: str, y: str, traces: list[Any], rows: Rows, **layout: Any
) -> Chart:
    """Plotly reads some HTML in its text, so whatever a user wrote is escaped."""
    figure = go.Figure(
        traces,
        {
            "title": {
                "text": escape(title, False),
                "subtitle": {"text": escape(population, False)},
                "font": {"size": 16},
            },
            "xaxis": {"title": {"text": x}, "automargin": True},
            "yaxis": {"title": {"text": y}, "automargin": True},
            "legend": {
                "orientation": "h",
                "yref": "container",
                "yanchor": "bottom",
                "y": 0,
                "x": 0,
            },
            "margin": {"l": 10, "r": 15, "t": 70, "b": 10},
            "colorway": COLOURS,
            "height": 400,
        },
    )
    return Chart(title, figure.update_layout(**layout), rows)


def of(population: str, count: int) -> str:
    return f"{population[:1].upper()}{population[1:]}, n = {count:,}"


def whiskers(rows: Rows, value: str, low: str = "low", high: str = "high") -> dict[str, Any]:
    return {
        "type": "data",
        "array": [row[high] - row[value] for row in rows],
        "arrayminus": [row[value] - row[low] for row in rows],
        "color": GREY,
        "thickness": 1.3,
    }


def column(rows: Rows, name: str) -> list[Any]:
    return [row[name] for row in rows]


def rule(axis: str, at: float, text: str = "") -> dict[str, Any]:
    """A faint line right across the plot, at a value of x or y."""
    other = "y" if axis == "x" else "x"
    label: dict[str, Any] = {
        "text": text,
        "textposition": "end",
        "textangle": 0,
        "font": {"size": 11, "color": GREY},
    }
    label |= {"xanchor": "right", "yanchor": "bottom"} if axis == "y" else {}
    return {
        "type": "line",
        f"{axis}0": at,
        f"{axis}1": at,
        f"{other}ref": "paper",
        f"{other}0": 0,
        f"{other}1": 1,
        "line": FAINT,
        "label": label,
    }


def diagonal(top: float = 1) -> dict[str, Any]:
    return {"type": "line", "x0": 0, "y0": 0, "x1": top, "y1": top, "line": FAINT}
