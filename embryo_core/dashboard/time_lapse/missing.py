"""What the page offers when a cohort has no time-lapse, or its time-lapses have no clock."""

from collections.abc import Sequence

import streamlit as st

from embryo_core.common.text import counted
from embryo_core.dashboard import session, text
from embryo_core.dashboard.session import Visit
from embryo_core.intake.media.clocks import Clock
from embryo_core.records.embryo import Embryo
from embryo_core.records.roles import Right
from embryo_core.records.time_lapse import LATEST_HOUR, LONGEST_INTERVAL_MINUTES
from embryo_core.services import cohorts, time_lapses

SHORTEST_INTERVAL_MINUTES = 0.1


def offer_other_cohorts(visit: Visit) -> None:
    others = cohorts.with_time_lapses(*visit)
    advice = "These do:" if others else "Upload a video, or a folder or ZIP of frames."
    text.notice(f"This cohort has no time-lapse. {advice}")
    for cohort in others:
        if st.button(text.literal(cohort.title), key=f"recorded-{cohort.id}"):
            session.open_cohort(cohort.id, "time_lapse")


def ask_for_clock(visit: Visit, embryos: Sequence[Embryo]) -> None:
    """One start and interval, for all of the embryos that have no clock."""
    untimed = [embryo for embryo in embryos if embryo.time_lapse and not embryo.time_lapse.clock]
    if not untimed:
        return
    text.notice(
        f"There is no clock for {counted(len(untimed), 'time-lapse')} here. Events were found by"
        " frame, and moments that lie hours from an event cannot be cut.",
        "warning",
    )
    if visit.user.may(Right.IMPORT):
        _clock_form(visit, untimed)


def _clock_form(visit: Visit, embryos: Sequence[Embryo]) -> None:
    def save() -> None:
        typed = st.session_state
        time_lapses.set_clock_of(*visit, embryos, Clock(None, typed["start"], typed["minutes"]))

    with st.form("clock"), st.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input(
            "First frame, in hours from insemination",
            min_value=0.0,
            max_value=float(LATEST_HOUR),
            value=None,
            key="start",
            required=True,
        )
        st.number_input(
            "Minutes between frames",
            min_value=SHORTEST_INTERVAL_MINUTES,
            max_value=float(LONGEST_INTERVAL_MINUTES),
            value=None,
            key="minutes",
            required=True,
        )
        st.form_submit_button("Set the clock", on_click=session.action(save))
