"""The place to drop files, and the one draft that a browser session holds of them."""

import unicodedata

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from embryo_core.common.files import File
from embryo_core.dashboard.upload.drafts import Draft
from embryo_core.intake import batches

DRAFT = "draft"
DRAFTS_ENDED = "drafts-ended"
REVIEW = "review"
"""Where the session keeps the draft's latest review."""


def draft_of_dropped(whole_folder: bool) -> Draft | None:
    """Draw the place. Returns the draft of the files that lie in it, if any do."""
    number = st.session_state.get(DRAFTS_ENDED, 0)
    uploaded = st.file_uploader(
        "Files",
        accept_multiple_files="directory" if whole_folder else True,
        key=f"files-{number}-{whole_folder}",
        label_visibility="collapsed",
    )
    if not uploaded:
        if DRAFT in st.session_state:
            end_draft()
            st.rerun()
        return None
    draft: Draft = st.session_state.setdefault(DRAFT, Draft(str(number)))
    file_ids = tuple(file.file_id for file in uploaded)
    if draft.file_ids != file_ids:
        draft.file_ids = file_ids
        draft.delivery = batches.sort_files(
            File.in_memory(unicodedata.normalize("NFC", file.name), file.getvalue())
            for file in uploaded
        )
    return draft


def end_draft() -> None:
    """Empty the place by giving it a new key. Streamlit keeps its files while the tab lives."""
    draft: Draft = st.session_state.pop(DRAFT)
    st.session_state.pop(REVIEW, None)
    st.session_state[DRAFTS_ENDED] = st.session_state.get(DRAFTS_ENDED, 0) + 1
    if run := get_script_run_ctx():
        for file_id in draft.file_ids:
            run.uploaded_file_mgr.remove_file(run.session_id, file_id)  # type: ignore[attr-defined]
    draft.release()
