"""Widgets that several pages share."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import streamlit as st

from embryo_core.common.progress import Progress
from embryo_core.dashboard import session, text
from embryo_core.reports.spreadsheets import csv_bytes
from embryo_core.services import jobs
from embryo_core.services.jobs import Job, State
from embryo_core.storage.workspace import Workspace

if TYPE_CHECKING:
    from embryo_core.reports.figures.style import Chart, Rows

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
    slot, shown = st.empty(), [("", -1)]

    def report(task: str, done: int, total: int) -> None:
        if (state := (task, 20 * done // max(total, 1))) != shown[0]:
            shown[0] = state
            slot.progress(min(done / max(total, 1), 1), text.literal(task))

    yield report
    slot.empty()


def job_progress(job: Job, curves: bool = False) -> None:
    """Live, until the job ends; then the whole page runs again."""

    @st.fragment(run_every=1)
    def watch() -> None:
        workspace = session.workspace()
        now = jobs.get(workspace, job.id)
        if not now.is_live:
            st.rerun()
        left = "" if now.seconds_left is None else f", about {_duration(now.seconds_left)} left"
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.progress(
                min(now.done / now.total, 1),
                text.literal(f"{now.title}. {now.task or 'Starting'}{left}"),
            )
            st.button(
                "Cancel",
                key=f"cancel-{job.id}",
                disabled=bool(now.cancelled),
                on_click=session.action(lambda: jobs.cancel(workspace, now)),
            )
        if curves and now.curve:
            from embryo_core.reports.figures import studies, style

            about = f"{style.NAMES.get(now.curve['slot'], '')}: the fold now in training"
            st.plotly_chart(
                studies.loss_curve(now.curve["points"], about).figure.update_layout(height=300),
                key=f"curve-{job.id}",
            )

    watch()


def _duration(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"


def wait_for(workspace: Workspace, name: str, start: Callable[[], int]) -> None:
    """Start the work and show its progress.

    If it stops short, say why, and start again only when asked.
    """
    key = f"job-{name}"
    job = jobs.get(workspace, st.session_state[key]) if key in st.session_state else None
    if job and job.state in (State.FAILED, State.CANCELLED):
        text.notice(job.message or "Cancelled.", "error")
        st.button("Try again", on_click=st.session_state.pop, args=[key])
        return
    st.session_state[key] = job.id if job and job.is_live else start()
    job_progress(jobs.get(workspace, st.session_state[key]))


def show_jobs(
    workspace: Workspace, kind: str, about: Callable[[Job], bool] = lambda job: True
) -> None:
    """The live jobs of a kind, or why the last one stopped."""
    own = list(filter(about, jobs.recent(workspace, kind)))
    for job in own:
        if job.is_live:
            job_progress(job, curves=kind == "train")
    if own and own[0].state == State.FAILED:
        text.notice(f"{own[0].title} failed. {own[0].message}", "error")


def download(label: str, name: str, make: Callable[[], bytes], **options: Any) -> None:
    """The file is made when the button is pressed."""
    st.download_button(
        label,
        make,
        re.sub(r"[^\w.-]+", "-", name),
        on_click="ignore",
        icon=":material/download:",
        **options,
    )


def chart(own: "Chart | None", key: str = "", **options: Any) -> Any:
    if own is None:
        return None
    image = {"format": "svg", "filename": re.sub(r"\W+", "-", own.title.lower())}
    config = {
        "displaylogo": False,
        "toImageButtonOptions": image,
        "modeBarButtons": [["toImage", "resetScale2d"]],
    }
    with st.container(gap=None):
        picked = st.plotly_chart(
            own.figure, key=f"chart-{key or own.title}", config=config, **options
        )
        download(
            "Numbers",
            f"{image['filename']}.csv",
            lambda: csv_bytes(own.rows),
            key=f"csv-{key or own.title}",
            type="tertiary",
        )
    return picked


def charts(*own: "Chart | None") -> None:
    """Side by side where there is room."""
    with st.grid(2, min_column_width=440):
        for one in own:
            chart(one)


def table(
    rows: "Sequence[dict[str, Any]] | Rows", name: str, headings: dict[str, str] | None = None
) -> None:
    if not rows:
        return
    known = HEADINGS | (headings or {})
    columns = {
        key: (
            st.column_config.NumberColumn(title, format="%.2g" if key == "p" else "%.3f")
            if any(isinstance(row.get(key), float) for row in rows)
            else title
        )
        for key in rows[0]
        for title in [known.get(key, key.replace("_", " ").capitalize())]
    }
    with st.container(gap=None):
        st.dataframe(
            rows,
            column_config=columns,
            hide_index=True,
            placeholder="",
            height="content" if len(rows) < 20 else "auto",
        )
        download(
            "Table", f"{name}.csv", lambda: csv_bytes(rows), key=f"table-{name}", type="tertiary"
        )


def tabs(names: Sequence[str], key: str) -> Iterator[str]:
    """Yields the open tab's name, inside that tab. The others cost nothing."""
    for name, tab in zip(names, st.tabs(names, key=key, on_change="rerun"), strict=True):
        if tab.open:
            with tab:
                yield name
