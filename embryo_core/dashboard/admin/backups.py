"""Switch the daily backups on and off, and see the last good one."""

import streamlit as st

from embryo_core.dashboard import job_widgets, session, text
from embryo_core.dashboard.session import Visit
from embryo_core.services import backups, jobs
from embryo_core.services.job_requests import BackupJob
from embryo_core.services.upkeep import BACKING_UP
from embryo_core.storage.backups.folders import DAYS_KEPT

SWITCHING = "switching-backups"
MOST_FAULTS_SHOWN = 20


def show(visit: Visit) -> None:
    text.say(
        "Each day that the dashboard runs, what is new is copied to a folder, best on another"
        f" disk. The backups of {DAYS_KEPT} days are kept. They are not encrypted.",
        muted=True,
    )
    # First, or one that ends in between would be neither running nor the last.
    with st.container():
        job_widgets.show_jobs(visit, BackupJob)
    folder, last = backups.daily_folder(visit.workspace), backups.last_good(visit.workspace)
    text.facts(
        {
            "Daily backups": f"To {folder}" if folder else "Off",
            "Last good backup": f"{last.at:%d %b %Y, %H:%M}" if last else "None yet",
            "Its file": last and last.path,
        }
    )
    with st.container():
        text.notices(backups.still_damaged(*visit), "warning", MOST_FAULTS_SHOWN)
    if folder is None:
        _offer_to_start(visit)
        return
    with st.container(horizontal=True):
        st.button("Back up now", on_click=session.action(lambda: _back_up(visit)))
        st.button("Stop daily backups", on_click=session.action(lambda: backups.stop_daily(*visit)))


def _back_up(visit: Visit) -> None:
    jobs.start(*visit, BACKING_UP, BackupJob())


def _offer_to_start(visit: Visit) -> None:
    def start() -> None:
        backups.start_daily(*visit, st.session_state["backup-folder"])
        _back_up(visit)

    with (
        st.form("backups", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input(
            "Folder", placeholder="Its whole path on the dashboard's computer", key="backup-folder"
        )
        st.form_submit_button(
            "Start daily backups", type="primary", on_click=session.action(start, beside=SWITCHING)
        )
    session.show_mistake(SWITCHING)
