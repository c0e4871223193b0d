"""The clinic's name, address and logo, and the size of its paper."""

import streamlit as st

from embryo_core.dashboard import session, text
from embryo_core.dashboard.session import Visit
from embryo_core.services import letterhead
from embryo_core.services.letterhead import PaperSize

SAVES = "letterhead-saves"
FORM_WIDTH = 560
LOGO_WIDTH = 140


def show(visit: Visit) -> None:
    text.say("It heads the report for the notes and the patient's report.", muted=True)
    stored = letterhead.letterhead_of(visit.workspace)
    # A new key empties the uploader, or a logo that was removed would return at the next save.
    logo_key = f"letterhead-logo-{st.session_state.get(SAVES, 0)}"

    def save() -> None:
        typed = st.session_state
        upload = typed.get(logo_key)
        letterhead.set_letterhead(
            *visit,
            typed["letterhead-clinic"],
            typed["letterhead-address"],
            typed["letterhead-paper"],
            upload.getvalue() if upload else None,
        )
        typed[SAVES] = typed.get(SAVES, 0) + 1

    with st.form("letterhead", width=FORM_WIDTH):
        st.text_input(
            "Clinic's name", stored.clinic, letterhead.LONGEST_LINE, key="letterhead-clinic"
        )
        st.text_area(
            f"Address, in up to {letterhead.MOST_ADDRESS_LINES} lines",
            stored.address,
            key="letterhead-address",
        )
        sizes = list(PaperSize)
        st.radio("Paper", sizes, sizes.index(stored.paper), key="letterhead-paper", horizontal=True)
        st.file_uploader(
            "Another logo" if stored.logo else "Logo",
            ["png", "jpg", "jpeg"],
            key=logo_key,
            max_upload_size=letterhead.LOGO_MEGABYTES,
        )
        st.form_submit_button(
            "Save letterhead", type="primary", on_click=session.action(save, "Saved.")
        )
    if stored.logo:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.image(stored.logo, width=LOGO_WIDTH)
            remove = session.action(lambda: letterhead.remove_logo(*visit), "Logo removed.")
            st.button("Remove the logo", on_click=remove)
