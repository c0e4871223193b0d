import streamlit as st

from embryo_core.common.text import counted
from embryo_core.dashboard import doubts, session, text, waiting_files, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.records.cohort import Cohort
from embryo_core.records.roles import Right
from embryo_core.services import cohorts


def for_researcher() -> None:
    text.title(
        "Research",
        "Train on the lab's outcomes and judge the result. Your role sees no patient identifiers.",
    )
    st.page_link("pages/train.py", label="Train a model", icon=":material/arrow_forward:")
    st.page_link("pages/evaluate.py", label="Evaluate a model", icon=":material/arrow_forward:")
    demo_button()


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
        demo_button()
    waiting_files.show(visit)


def cohort_list(visit: Visit) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text.title("Cohorts")
        wanted = widgets.search_box("Patient, cycle or embryo", width=340)
        upload_button(visit, "Upload")
    waiting_files.show(visit)
    doubts.list_all(visit)
    found = cohorts.search(*visit, wanted)
    if found:
        text.say("The latest matches" if wanted else "Most recently changed", muted=True)
    else:
        text.say("Nothing matches.", muted=True)
    with st.grid(3, min_column_width=260):
        for cohort in found:
            cohort_tile(cohort)


def cohort_tile(cohort: Cohort) -> None:
    with st.container(border=True, gap=None):
        label = f"**{text.literal(cohort.title)}**"
        if st.button(label, key=f"cohort-{cohort.id}", type="tertiary"):
            session.open_cohort(cohort.id)
        text.say(f"{counted(cohort.size, 'embryo')} · {cohort.updated:%d %b %Y}", muted=True)


def upload_button(visit: Visit, label: str) -> None:
    if visit.user.may(Right.IMPORT) and st.button(label, type="primary", icon=":material/upload:"):
        st.switch_page("pages/upload.py")


def demo_button() -> None:
    st.button("Open the simulated clinic", on_click=session.switch_workspace, args=[True])


visit = session.visit()
if not visit.user.may(Right.SEE_PATIENTS):
    for_researcher()
elif cohorts.search(*visit, limit=1):
    cohort_list(visit)
else:
    welcome(visit)
