"""Show long work while it runs in a process of its own."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from embryo_core.dashboard import session, text, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.services import jobs
from embryo_core.services.job_requests import JobRequest, TrainingJob
from embryo_core.services.jobs import Request
from embryo_core.storage.jobs import Job, LiveCurve, State

REFRESH_SECONDS = 1
LONGEST_IN_SECONDS = 90
CURVE_HEIGHT = 300


def wait_for(visit: Visit, name: str, title: str, request: JobRequest) -> None:
    """Start the work and show its progress. `name` tells it from the session's other work.

    If it stops short, say why, and start again only when asked.
    """
    key = f"job-{name}"
    job = jobs.get(visit.workspace, st.session_state[key]) if key in st.session_state else None
    if job and job.state in (State.FAILED, State.CANCELLED):
        text.notice(job.message or "Cancelled.", "error")
        st.button("Try again", on_click=st.session_state.pop, args=[key])
        return
    if job is None or not job.is_live:
        st.session_state[key] = jobs.start(*visit, title, request)
    _follow(st.session_state[key])


def has_just_finished(visit: Visit, name: str) -> bool:
    """Whether the work that `wait_for` started under the name is done. It says so only once."""
    key = f"job-{name}"
    if key not in st.session_state:
        return False
    is_done = jobs.get(visit.workspace, st.session_state[key]).state is State.DONE
    if is_done:
        del st.session_state[key]
    return is_done


def show_jobs(
    visit: Visit,
    request_type: type[Request],
    about: Callable[[Request], bool] = lambda request: True,
) -> None:
    """The live jobs of a kind whose request `about` accepts, and those that stopped short."""
    recent = jobs.recent(visit.workspace, request_type)
    newest_first = [job for job, request in recent if about(request)]
    for job in newest_first:
        if job.is_live:
            _follow(job.id)
    for job in jobs.stopped_short(newest_first):
        with st.container(horizontal=True, vertical_alignment="center"):
            if job.state is State.FAILED:
                text.notice(f"{job.title} failed. {job.message}", "error")
            else:
                text.notice(f"{job.title} was cancelled. Nothing was kept.")
            dismiss = session.action(partial(jobs.dismiss, *visit, job))
            st.button("Dismiss", key=f"dismiss-job-{job.id}", on_click=dismiss)


@st.fragment(run_every=REFRESH_SECONDS)
def _follow(number: int) -> None:
    """Live, until the job ends; then the whole page runs again."""
    visit = session.visit()
    job = jobs.get(visit.workspace, number)
    if not job.is_live:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(min(job.progress.done / job.progress.total, 1), text.literal(_status(job)))
        cancel = session.action(lambda: jobs.cancel(*visit, job))
        st.button("Cancel", key=f"cancel-{number}", disabled=job.cancelled, on_click=cancel)
    if job.kind == TrainingJob.kind and job.progress.curve:
        _learning_curve(number, job.progress.curve)


def _status(job: Job) -> str:
    status = f"{job.title}. {job.progress.task or 'Starting'}"
    seconds = job.progress.seconds_left
    if seconds is None:
        return status
    if seconds < LONGEST_IN_SECONDS:
        return f"{status}, about {max(seconds, 1):.0f} s left"
    return f"{status}, about {seconds / 60:.0f} min left"


def _learning_curve(number: int, curve: LiveCurve) -> None:
    # Every page imports this file, and the first must not wait for Plotly and pandas.
    from embryo_core.reports.figures import studies, style

    about = f"{style.NAMES.get(curve.slot, '')}: the fold now in training"
    figure = studies.loss_curve(curve.points, about).figure
    widgets.plot(figure.update_layout(height=CURVE_HEIGHT), "learning-curve", key=f"curve-{number}")
