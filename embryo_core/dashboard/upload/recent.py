"""The latest uploads, each of which can be undone, and the names of the datasets."""

from functools import partial

import streamlit as st

from embryo_core.dashboard import session, text
from embryo_core.dashboard.session import Visit
from embryo_core.records.acts import Act, Kind
from embryo_core.reports import history_wording
from embryo_core.services import archiving, datasets, history

MOST_SHOWN = 5
SHOWN = "uploads-shown"
RENAMING = "renaming"


def show(visit: Visit) -> None:
    shown = st.session_state.get(SHOWN, MOST_SHOWN)
    uploads = history.recent(*visit, Kind.IMPORT, shown + 1)
    if uploads:
        st.subheader("Recent uploads")
    for upload in uploads[:shown]:
        _upload_line(visit, upload)
    if len(uploads) > shown:
        more = {SHOWN: 4 * shown}
        st.button("Older uploads", type="tertiary", on_click=st.session_state.update, args=[more])
    expander = st.expander("Rename a dataset", key="rename-dataset", on_change="rerun")
    if expander.open:
        with expander:
            _offer_renaming(visit)


def _upload_line(visit: Visit, upload: Act) -> None:
    take_back = session.action(lambda: history.undo(*visit, upload.id), "The upload was undone.")
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            text.say(history_wording.upload_contents(upload))
            text.say(history_wording.upload_line(upload), muted=True)
        if upload.is_archive is not None:
            _offer_archiving(visit, upload)
        with st.popover("Undo", key=f"undo-{upload.id}"):
            st.write("Its new embryos and pictures are deleted, and its changes are put back.")
            st.button("Undo this upload", key=f"really-{upload.id}", on_click=take_back)


def _offer_archiving(visit: Visit, upload: Act) -> None:
    archives = not upload.is_archive
    work = partial(archiving.set_archive, *visit, upload.id, archives)
    done = "Its cycles are off the worklist." if archives else "Its cycles are on the worklist."
    st.button(
        "Archive for research" if archives else "Archived: put on the worklist",
        key=f"archive-{upload.id}-{archives}",
        type="tertiary",
        on_click=session.action(work, done),
    )


def _offer_renaming(visit: Visit) -> None:
    names = list(datasets.sizes(visit.workspace))
    if not names:
        text.say("There is no dataset yet.", muted=True)
        return
    key = f"rename-{hash(tuple(names))}"

    def rename() -> None:
        datasets.rename(*visit, st.session_state[f"{key}-old"], st.session_state[f"{key}-new"])

    with st.form(key, border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox("Dataset", names, key=f"{key}-old")
        st.text_input("New name", key=f"{key}-new")
        st.form_submit_button("Rename", on_click=session.action(rename, beside=RENAMING))
    session.show_mistake(RENAMING)
    for act in history.recent(*visit, Kind.RENAME, MOST_SHOWN):
        _renaming_line(visit, act)


def _renaming_line(visit: Visit, act: Act) -> None:
    undo = session.action(lambda: history.undo(*visit, act.id), beside=RENAMING)
    with st.container(horizontal=True, vertical_alignment="center"):
        for renamed in act.differences:
            text.say(f"{history_wording.heading(act)}: {renamed.old} to {renamed.new}")
        st.button("Undo the renaming", key=f"undo-{act.id}", on_click=undo)
