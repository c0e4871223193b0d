"""The latest uploads, each of which can be undone."""

import streamlit as st

from embryo_core.common.text import counted
from embryo_core.dashboard import session, text
from embryo_core.dashboard.session import Visit
from embryo_core.services import undo
from embryo_core.storage.imports import PastImport

MOST_SHOWN = 5


def show(visit: Visit) -> None:
    uploads = undo.recent_imports(*visit, MOST_SHOWN)
    if uploads:
        st.subheader("Recent uploads")
    for upload in uploads:
        _upload_line(visit, upload)


def _upload_line(visit: Visit, upload: PastImport) -> None:
    take_back = session.action(lambda: undo.undo(*visit, upload.id), "The upload was undone.")
    with st.container(horizontal=True, vertical_alignment="center"):
        text.say(
            f"{upload.at:%d %b %Y, %H:%M} · {counted(upload.embryos, 'embryo')} added or changed in"
            f" {upload.dataset}, by {upload.user}"
        )
        with st.popover("Undo", key=f"undo-{upload.id}"):
            st.write("Its new embryos and pictures are deleted, and its changes are put back.")
            st.button("Undo this upload", key=f"really-{upload.id}", on_click=take_back)
