"""Switch the watching of a folder on and off, and see how it fares."""

from datetime import datetime

import streamlit as st

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.common.text import counted
from embryo_core.dashboard import session, text
from embryo_core.dashboard.session import Visit
from embryo_core.services import profiles
from embryo_core.services.watching import answering, folders
from embryo_core.services.watching.folders import FolderState

SECONDS_BETWEEN_UPDATES = 3
SWITCHING = "switching"


def show(visit: Visit) -> None:
    text.say(
        "Finished files in this folder are imported with the lab's profile, for as long as the"
        " dashboard runs. Questions wait on Home. Nothing in the folder is changed.",
        muted=True,
    )
    if folders.switched_on(visit.workspace):
        st.button("Stop watching", on_click=session.action(lambda: folders.switch_off(*visit)))
    else:
        _offer_to_start(visit)
    _show_states()
    if dismissed := answering.count_dismissed(*visit):
        recall = session.action(
            lambda: answering.recall_dismissed(*visit), "They are taken up at the next look."
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            text.say(f"Dismissed on Home, and left out: {counted(dismissed, 'file')}.")
            st.button("Look at them again", on_click=recall)


def _offer_to_start(visit: Visit) -> None:
    latest = next((state.folder for state in folders.states(*visit)), None)
    dataset = latest.dataset if latest else profiles.upload_settings(visit.workspace).dataset

    def start() -> None:
        typed = st.session_state
        folders.switch_on(*visit, typed["watched-path"], typed["watched-dataset"])

    with (
        st.form("watching", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input(
            "Folder",
            str(latest.path) if latest else "",
            placeholder="Its whole path on the dashboard's computer",
            key="watched-path",
        )
        st.text_input("Dataset", dataset, limits.ID_LENGTH, key="watched-dataset", width=220)
        st.form_submit_button(
            "Start watching", type="primary", on_click=session.action(start, beside=SWITCHING)
        )
    session.show_mistake(SWITCHING)


@st.fragment(run_every=SECONDS_BETWEEN_UPDATES)
def _show_states() -> None:
    try:
        visit = session.visit()
        states, waiting = folders.states(*visit), len(answering.waiting_groups(*visit))
    except UserError as error:
        text.notice(str(error), "error")
        return
    for position, state in enumerate(states):
        folder = state.folder
        if position and not state.is_watched:
            continue
        with st.container(border=True, gap="xsmall"):
            text.facts(
                {
                    "Folder": str(folder.path),
                    "State": _in_words(state),
                    "Dataset": folder.dataset,
                    "Last look": _time(folder.looked_at),
                    "Last import": _time(folder.imported_at),
                    "Waiting on Home": not position and waiting and counted(waiting, "import"),
                    "Files of erased patients": folder.of_erased and f"{folder.of_erased:,}",
                }
            )
            if folder.trouble:
                text.notice(folder.trouble, "warning")


def _in_words(state: FolderState) -> str:
    if state.folder.is_on:
        return "Watching" if state.is_watched else "Starting"
    return "Watched by the command embryo watch" if state.is_watched else "Off"


def _time(time: datetime | None) -> str:
    return f"{time:%d %b %Y, %H:%M:%S}" if time else "None yet"
