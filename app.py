"""The dashboard's pages. Start it with `embryo serve`, or `streamlit run app.py`."""

from typing import NamedTuple

import streamlit as st

from embryo_core.dashboard import frame, warm_up
from embryo_core.records.roles import Right
from embryo_core.server import start


class Page(NamedTuple):
    name: str
    """Of its file in pages/."""
    title: str
    right: Right | None
    """What it takes to be offered the page."""


PAGES = (
    Page("home", "Home", None),
    Page("upload", "Upload", Right.IMPORT),
    Page("compare", "Compare", Right.SEE_PATIENTS),
    Page("time_lapse", "Time-lapse", Right.SEE_PATIENTS),
    Page("outcomes", "Outcomes", Right.EDIT),
    Page("train", "Train", Right.RESEARCH),
    Page("evaluate", "Evaluate", Right.RESEARCH),
    Page("models", "Models", Right.RESEARCH),
    Page("admin", "Admin", Right.ADMINISTER),
)


def navigate() -> None:
    visit = frame.enter()
    offered = [
        st.Page(f"pages/{page.name}.py", title=page.title, default=page.name == "home")
        for page in PAGES
        if page.right is None or visit.user.may(page.right)
    ]
    frame.show(visit, st.navigation(offered, position="top"))


app = st.App(
    navigate,
    middleware=start.middleware(),
    routes=start.routes(),
    lifespan=start.lifespan(warm_up.import_dashboard),
)
