"""Widgets that several pages share."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from typing import TYPE_CHECKING, Any, Literal

import streamlit as st

from embryo_core.common.progress import Progress
from embryo_core.dashboard import session, text
from embryo_core.reports import simulated_files
from embryo_core.reports.spreadsheets import Row, csv_bytes

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from embryo_core.reports.figures.style import Chart

# Each redrawing of the bar is a message to the browser.
PROGRESS_STEPS = 20
# A longer table scrolls.
MOST_ROWS_IN_FULL = 19
LONGEST_SEARCH = 200
HEADINGS = {
    "n": "n",
    "p": "p",
    "roc_auc": "AUC",
    "ppv": "PPV",
    "npv": "NPV",
    "youden_j": "Youden's J",
    "low": "95% from",
    "high": "to",
}


@contextmanager
def progress() -> Iterator[Progress]:
    """A bar that shows only if there is something to wait for."""
    slot = st.empty()
    last_drawn = None

    def report(task: str, done: int, total: int) -> None:
        nonlocal last_drawn
        total = max(total, 1)
        step = PROGRESS_STEPS * done // total
        if (task, step) != last_drawn:
            last_drawn = task, step
            slot.progress(min(done / total, 1), text.literal(task))

    yield report
    slot.empty()


def search_box(placeholder: str, width: int) -> str:
    """The text that is being searched for, which is empty at first."""
    wanted = st.text_input(
        "Search",
        max_chars=LONGEST_SEARCH,
        type="search",
        placeholder=placeholder,
        label_visibility="collapsed",
        width=width,
    )
    return (wanted or "").strip()


def filters(
    labels: Mapping[Any, str], key: str, disabled: bool = False, lasts: bool = False
) -> str:
    """A row of them, of which one is always chosen. One that `lasts` is kept on other pages."""
    options = [str(option) for option in labels]
    chosen = st.pills(
        "Show",
        options,
        default=options[0],
        required=True,
        format_func=labels.__getitem__,
        key=key,
        disabled=disabled,
        wrap=True,
        persist_state="session" if lasts else None,
        label_visibility="collapsed",
    )
    return chosen or options[0]


def page_start(count: int, page_size: int, key: str | None = None) -> int:
    """The position of the first item to show. If there are several pages, the user picks one."""
    pages = math.ceil(count / page_size)
    return page_size * (st.pagination(pages, key=key) - 1) if pages > 1 else 0


def download(
    label: str,
    name: str,
    make: Callable[[], bytes],
    *,
    key: str = "",
    type: Literal["secondary", "tertiary"] = "secondary",
    width: Literal["content", "stretch"] = "content",
    help: str = "",
) -> None:
    """The file is made when the button is pressed, on another thread, and page.js saves it.

    The options are as for Streamlit's buttons. `key` tells files of one name apart. The demo's
    files are marked here.
    """
    is_simulated = session.is_simulated()

    def make_marked() -> bytes:
        return simulated_files.marked_content(name, make()) if is_simulated else make()

    file_name = re.sub(r"[^\w.-]+", "-", _marked_name(name))
    address = session.offer_file(f"{name}/{key}", make_marked)
    kind = "ec-button ec-quiet" if type == "tertiary" else "ec-button"
    st.html(
        f'<button type="button" class="{kind} ec-download" title="{escape(help)}"'
        f' data-download="{address}" data-name="{escape(file_name)}">{escape(label)}</button>',
        width=width,
    )


def download_rows(
    label: str, file_stem: str, rows: Callable[[], Sequence[Row]], key: str = ""
) -> None:
    """As CSV."""
    download(label, f"{file_stem}.csv", lambda: csv_bytes(rows()), key=key, type="tertiary")


def link_to_other_side(label: str, address: str) -> None:
    """Into the demo or out of it. The page is loaded anew, so that nothing carries over."""
    link = f'<a class="ec-button ec-side" href="{escape(address)}">{escape(label)}</a>'
    st.html(link, width="content")


def chart(shown: "Chart | None", key: str = "", **options: Any) -> Any:
    """A figure with its numbers to download. Returns what `st.plotly_chart` does."""
    if shown is None:
        return None
    key = key or shown.title
    file_stem = re.sub(r"\W+", "-", shown.title.lower())
    with st.container(gap=None):
        picked = plot(shown.figure, file_stem, key=f"chart-{key}", **options)
        download_rows("Numbers", file_stem, lambda: shown.rows, key=f"csv-{key}")
    return picked


def plot(figure: "go.Figure", file_stem: str, **options: Any) -> Any:
    """A figure whose camera saves it as SVG. Returns what `st.plotly_chart` does."""
    config = {
        "displaylogo": False,
        "toImageButtonOptions": {"format": "svg", "filename": _marked_name(file_stem)},
        "modeBarButtons": [["toImage", "resetScale2d"]],
    }
    if session.is_simulated():
        corner = {"x": 1, "y": 1, "xref": "paper", "yref": "paper", "yanchor": "bottom"}
        figure.add_annotation(text="Simulated", showarrow=False, opacity=0.6, **corner)
    return st.plotly_chart(figure, config=config, **options)


def charts(*several: "Chart | None") -> None:
    """Side by side where there is room."""
    with st.grid(2, min_column_width=440):
        for shown in several:
            chart(shown)


def table(
    rows: Sequence[dict[str, Any]], name: str, headings: Mapping[str, str] | None = None
) -> None:
    """A table that can be sorted, and downloaded as `name`.csv. `headings` renames columns."""
    if not rows:
        return
    headings = {**HEADINGS, **(headings or {})}
    columns = {key: _column(rows, key, headings) for key in rows[0]}
    with st.container(gap=None):
        st.dataframe(
            rows,
            column_config=columns,
            hide_index=True,
            placeholder="",
            height="content" if len(rows) <= MOST_ROWS_IN_FULL else "auto",
        )
        download_rows("Table", name, lambda: rows, key=f"table-{name}")


def tabs(names: Sequence[str], key: str) -> Iterator[str]:
    """Yields the open tab's name, inside that tab. The others cost nothing."""
    # Streamlit goes back to the first when a tab comes or goes, or the page has waited for a job.
    kept = session.on_this_page()
    names_before, was_open = kept.get(key, (names, None))
    if was_open in names and (names != names_before or key not in st.session_state):
        st.session_state[key] = was_open
    for name, tab in zip(names, st.tabs(names, key=key, on_change="rerun"), strict=True):
        if tab.open:
            kept[key] = names, name
            with tab:
                yield name


def _column(rows: Sequence[dict[str, Any]], key: str, headings: Mapping[str, str]) -> Any:
    heading = headings.get(key, key.replace("_", " ").capitalize())
    if not any(isinstance(row.get(key), float) for row in rows):
        return heading
    is_p_value = key == "p"
    return st.column_config.NumberColumn(heading, format="%.2g" if is_p_value else "%.3f")


def _marked_name(name: str) -> str:
    return simulated_files.marked_name(name) if session.is_simulated() else name
