"""The audit trail, a page at a time."""

from dataclasses import asdict

import streamlit as st

from embryo_core.dashboard import text, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.services import access

ENTRIES_A_PAGE = 200


def show(visit: Visit) -> None:
    text.say(
        "Who did what, newest first. It names patients and embryos by number only, and cannot be"
        " changed.",
        muted=True,
    )
    above_pages = st.container()
    start = widgets.page_start(access.trail_length(visit.workspace), ENTRIES_A_PAGE)
    entries = access.read_trail(*visit, ENTRIES_A_PAGE, start)
    rows = [asdict(entry) | {"at": f"{entry.at:%Y-%m-%d %H:%M:%S}"} for entry in entries]
    with above_pages:
        widgets.table(rows, "audit-trail", {"at": "When"})
