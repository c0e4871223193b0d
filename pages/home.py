from datetime import date

import streamlit as st

from embryo_core.dashboard import doubts, session, text, waiting_files, widgets, worklist
from embryo_core.dashboard.session import Visit
from embryo_core.records.roles import Right
from embryo_core.reports import identity
from embryo_core.server import demo_side
from embryo_core.services import cohorts


def for_researcher(visit: Visit) -> None:
    text.title(
        "Research",
        "Train on the lab's outcomes and judge the result. Your role sees no patient identifiers.",
    )
    st.page_link("pages/train.py", label="Train a model", icon=":material/arrow_forward:")
    st.page_link("pages/evaluate.py", label="Evaluate a model", icon=":material/arrow_forward:")
    demo_button(visit)


def welcome(visit: Visit) -> None:
    text.title(
        "Welcome to Embryo Core",
        "It ranks a patient's embryos from their pictures, and says how sure it is.",
    )
    text.say(
        "Start by uploading one cohort: a picture or a time-lapse of each embryo. A sheet is"
        " optional.\nEverything stays on this computer."
    )
    with st.container(horizontal=True):
        upload_button(visit, "Upload pictures")
        demo_button(visit)
    waiting_files.show(visit)


def todays_work(visit: Visit) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        text.title("Today", f"{date.today():%A} {identity.day_in_words(date.today())}")
        wanted = widgets.search_box("Name, patient, cycle or embryo", width=340)
        upload_button(visit, "Upload")
    with st.container():
        waiting_files.show(visit)
        doubts.list_all(visit)
    worklist.show(visit, wanted)


def upload_button(visit: Visit, label: str) -> None:
    if visit.user.may(Right.IMPORT) and st.button(label, type="primary", icon=":material/upload:"):
        st.switch_page("pages/upload.py")


def demo_button(visit: Visit) -> None:
    if not session.is_simulated():
        widgets.link_to_other_side("Open the simulated clinic", demo_side.way_in(visit.user))


visit = session.visit()
if not visit.user.may(Right.SEE_PATIENTS):
    for_researcher(visit)
elif cohorts.search(*visit, limit=1):
    todays_work(visit)
else:
    welcome(visit)
