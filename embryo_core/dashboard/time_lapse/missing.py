"""What the page offers when a cohort has no time-lapse."""

import streamlit as st

from embryo_core.dashboard import session, text
from embryo_core.dashboard.session import Visit
from embryo_core.reports import identity
from embryo_core.services import cohorts


def offer_other_cohorts(visit: Visit) -> None:
    others = cohorts.with_time_lapses(*visit)
    advice = "These do:" if others else "Upload a video, or a folder or ZIP of frames."
    text.notice(f"This cohort has no time-lapse. {advice}")
    for cohort in others:
        if st.button(text.literal(identity.in_brief(cohort)), key=f"recorded-{cohort.id}"):
            session.open_cohort(cohort.id, "time_lapse")
