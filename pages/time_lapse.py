import streamlit as st

from embryo_core.dashboard import cohort_widgets, session, widgets
from embryo_core.dashboard.time_lapse import checking, missing, player, timings
from embryo_core.records.timings import timings_of
from embryo_core.services import cohorts

visit = session.visit()
cohort = cohort_widgets.cohort_or_stop(visit, "Time-lapse")
with cohort_widgets.heading_row():
    cohort_widgets.whose([cohort])
    cohort_widgets.picker(visit, cohort, "time_lapse")
    tools = st.container(horizontal=True, width="content")

embryos = cohorts.embryos_of(*visit, cohort)
recorded_ids = {embryo.id for embryo in embryos if embryo.time_lapse and embryo.time_lapse.frames}
if not recorded_ids:
    if any(map(timings_of, embryos)):
        timings.show(visit, embryos)
    else:
        missing.offer_other_cohorts(visit)
    st.stop()

# All are ranked, so that the flags are the same as on Compare.
ranked = cohort_widgets.ranked(visit, embryos)
results = [result for result in ranked if result.embryo.id in recorded_ids]

tabs = {
    "Check events": lambda: checking.show(visit, cohort, results, tools),
    "Timings": lambda: timings.show(visit, [result.embryo for result in ranked]),
    "The cohort in step": lambda: player.in_step(visit, results),
}
for name in widgets.tabs(list(tabs), "time-lapse-tab"):
    tabs[name]()
