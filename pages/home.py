import streamlit as st

from embryo_core.common.text import counted
from embryo_core.dashboard import session, text
from embryo_core.records.roles import Right
from embryo_core.services import cohorts

workspace = session.workspace()
may = workspace.user.may

if not may(Right.SEE_PATIENTS):
    text.title(
        "Research",
        "Train on the lab's outcomes and judge the result. Your role sees no patient identifiers.",
    )
    st.page_link("pages/train.py", label="Train a model", icon=":material/arrow_forward:")
    st.page_link("pages/evaluate.py", label="Evaluate a model", icon=":material/arrow_forward:")
    st.button("Open the simulated clinic", on_click=session.switch_workspace, args=[True])
    st.stop()

if not cohorts.search(workspace, limit=1):
    text.title(
        "Welcome to Embryo Core",
        "It ranks a patient's embryos from their pictures, and says how sure it is.",
    )
    text.say(
        "Start by uploading one cohort: a picture or a time-lapse of each embryo. A sheet is"
        " optional.\nEverything stays on this computer."
    )
    with st.container(horizontal=True):
        if may(Right.IMPORT) and st.button(
            "Upload pictures", type="primary", icon=":material/upload:"
        ):
            st.switch_page("pages/upload.py")
        st.button("Open the simulated clinic", on_click=session.switch_workspace, args=[True])
    st.stop()

with st.container(horizontal=True, vertical_alignment="bottom"):
    text.title("Cohorts")
    wanted = st.text_input(
        "Search",
        type="search",
        placeholder="Patient, cycle or embryo",
        label_visibility="collapsed",
        width=340,
    )
    if may(Right.IMPORT) and st.button("Upload", type="primary", icon=":material/upload:"):
        st.switch_page("pages/upload.py")

found = cohorts.search(workspace, wanted or "")
text.say(
    (
        "Nothing matches."
        if not found
        else "The latest matches"
        if wanted
        else "Most recently changed"
    ),
    muted=True,
)
with st.grid(3, min_column_width=260):
    for cohort in found:
        with st.container(border=True, gap=None):
            if st.button(
                f"**{text.literal(cohort.title)}**", key=f"cohort-{cohort.id}", type="tertiary"
            ):
                session.open_cohort(cohort.id)
            text.say(
                f"{counted(cohort.size, 'embryo')} · {cohort.updated:%d %b %Y}",
                muted=True,
            )
