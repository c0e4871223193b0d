"""The dashboard's pages. Start it with `embryo serve`, or `streamlit run app.py`."""

import streamlit as st

from embryo_core.dashboard import frame
from embryo_core.records.roles import Right
from embryo_core.server import start

PAGES = (
    ("home", "Home", None),
    ("upload", "Upload", Right.IMPORT),
    ("compare", "Compare", Right.SEE_PATIENTS),
    ("time_lapse", "Time-lapse", Right.SEE_PATIENTS),
    ("outcomes", "Outcomes", Right.EDIT),
    ("train", "Train", Right.RESEARCH),
    ("evaluate", "Evaluate", Right.RESEARCH),
    ("models", "Models", Right.RESEARCH),
    ("admin", "Admin", Right.ADMINISTER),
)


def navigate() -> None:
    user = frame.enter()
    pages = [
        st.Page(f"pages/{name}.py", title=title, default=name == "home")
        for name, title, right in PAGES
        if right is None or user.may(right)
    ]
    frame.show(st.navigation(pages, position="top"))


app = st.App(
    navigate, middleware=start.middleware(), routes=start.routes(), lifespan=start.lifespan
)
