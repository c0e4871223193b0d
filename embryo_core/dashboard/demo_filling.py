"""The demo while it is being filled in: start that, say how far it is, and hold back a page."""

from typing import NamedTuple

import streamlit as st

from embryo_core.dashboard import session, text
from embryo_core.dashboard.session import Visit
from embryo_core.reports.tables import ranking_row
from embryo_core.services import demo, jobs
from embryo_core.services.demo import Step
from embryo_core.services.job_requests import DemoJob
from embryo_core.storage.jobs import Job

JOB = "job-demo"
TITLE = "Filling in the simulated clinic"
REFRESH_SECONDS = 2


class Need(NamedTuple):
    step: Step
    what: str


NEEDS = {
    "time_lapse": Need(demo.THIS_WEEK, "This week's time-lapses"),
    "outcomes": Need(demo.THIS_WEEK, "This week's transfers"),
    "train": Need(demo.PAST_EVENTS, "The past transfers"),
    "evaluate": Need(demo.ACTIVATING, "The clinic's own models"),
    "in_use": Need(demo.EARLIER_MONTHS, "Earlier months' decisions"),
}
"""By the page's address. The others are of use from the start."""


def go_on(visit: Visit) -> None:
    """Once a visit, so that a build that keeps failing is not started over and over."""
    if JOB not in st.session_state:
        demo.begin(*visit, ranking_row)
        _start(visit)


def is_held_back(visit: Visit, page: str) -> bool:
    """Whether the page's data is still on its way."""
    need = NEEDS.get(page)
    return bool(need and need.step in demo.steps_left(visit.workspace) and _job(visit).is_live)


def show_in_place_of(page: str, title: str) -> None:
    text.title(title)
    words = f"{NEEDS[page].what} have not come yet. This page opens by itself when they have."
    st.html(text.tag(words, "ec-empty ec-muted"))


@st.fragment(run_every=REFRESH_SECONDS)
def show_progress(held_page: str | None) -> None:
    """Only a page that is held back is drawn again unasked. Somebody may be at work on another."""
    visit = session.visit()
    if held_page and not is_held_back(visit, held_page):
        st.rerun()
    job, left = _job(visit), demo.steps_left(visit.workspace)
    with st.container(horizontal=True, vertical_alignment="center", key="demo-filling"):
        if not left:
            text.say("The clinic is filled in.", muted=True)
            if st.button("Refresh this page", type="tertiary"):
                st.rerun()
        elif job.is_live:
            _show_step(left)
        else:
            text.say(f"Filling in the clinic has stopped. {job.message}", muted=True)
            st.button("Go on", type="tertiary", on_click=session.action(lambda: _start(visit)))


def _show_step(left: list[Step]) -> None:
    done, steps = len(demo.STEPS) - len(left), len(demo.STEPS)
    words = f"Filling in the clinic, step {done + 1} of {steps}: {left[0].title.lower()}."
    if demo.ACTIVATING in left:
        words += " Until its own models are active, the starters give the scores."
    bar = f'<progress value="{done}" max="{steps}" aria-label="{TITLE}"></progress>'
    st.html(f'<div class="ec-filling ec-muted">{bar}{text.tag(words)}</div>')


def _start(visit: Visit) -> None:
    st.session_state[JOB] = jobs.start(*visit, TITLE, DemoJob())


def _job(visit: Visit) -> Job:
    """The latest, which another tab may have started."""
    return jobs.recent(visit.workspace, DemoJob)[0].job
