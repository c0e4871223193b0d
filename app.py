"""The dashboard's pages. Start it with `embryo serve`, or `streamlit run app.py`."""

from typing import NamedTuple

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from embryo_core.dashboard import frame, warm_up
from embryo_core.records.roles import Right
from embryo_core.server import start


class Page(NamedTuple):
    name: str
    """Of its file in pages/."""
    title: str
    right: Right | None
    """What it takes to be offered the page."""
    group: str | None = None
    """The heading that it stands under. An empty one is only a rule."""


PAGES = (
    Page("home", "Home", None),
    Page("upload", "Upload", Right.IMPORT, "Clinic"),
    Page("compare", "Compare", Right.SEE_PATIENTS, "Clinic"),
    Page("time_lapse", "Time-lapse", Right.SEE_PATIENTS, "Clinic"),
    Page("outcomes", "Outcomes", Right.EDIT, "Clinic"),
    Page("train", "Train", Right.RESEARCH, "Research"),
    Page("evaluate", "Evaluate", Right.RESEARCH, "Research"),
    Page("in_use", "In use", Right.RESEARCH, "Research"),
    Page("models", "Models", Right.RESEARCH, "Research"),
    Page("admin", "Admin", Right.ADMINISTER, ""),
)


def navigate() -> None:
    visit = frame.enter()
    offered = []
    first_of_group: dict[str, StreamlitPage] = {}
    for name, title, right, group in PAGES:
        if right is None or visit.user.may(right):
            offered.append(st.Page(f"pages/{name}.py", title=title, default=name == "home"))
            if group is not None:
                first_of_group.setdefault(group, offered[-1])
    frame.show(visit, st.navigation(offered, position="top"), first_of_group)


start.stop_unless_encrypted()
app = st.App(
    navigate,
    middleware=start.middleware(),
    routes=start.routes(),
    lifespan=start.lifespan(warm_up.import_dashboard),
)
