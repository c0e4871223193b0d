import streamlit as st

from embryo_core.dashboard import cohort_view, components, session, text, time_lapse_view, widgets
from embryo_core.services import cohorts

workspace = session.workspace()
cohort = cohort_view.require_cohort(workspace, "Time-lapse")
with st.container(horizontal=True, vertical_alignment="center"):
    text.title(cohort.title)
    cohort_view.picker(workspace, cohort, "time_lapse")

embryos = [e for e in cohorts.embryos_of(workspace, cohort) if e.time_lapse and e.time_lapse.frames]
if not embryos:
    time_lapse_view.elsewhere(workspace)
    st.stop()
results = cohort_view.ranked(workspace, cohorts.embryos_of(workspace, cohort))
results = [result for result in results if result.embryo.id in {embryo.id for embryo in embryos}]
time_lapse_view.ask_for_clock(workspace, results)

for name in widgets.tabs(["Check events", "The cohort in step"], "time-lapse-tab"):
    if name == "Check events":
        result = time_lapse_view.choose_embryo(results)
        components.player(workspace, result.embryo)
        time_lapse_view.moments(workspace, result)
    else:
        components.in_step(
            workspace, sorted((result.embryo for result in results), key=lambda e: e.id or 0)
        )
