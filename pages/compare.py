import streamlit as st

from embryo_core.dashboard import cohort_widgets, session, text, widgets
from embryo_core.dashboard.compare import (
    cards,
    deciding,
    details,
    downloads,
    factors,
    mistakes,
    moments,
    scatters,
    side_by_side,
)
from embryo_core.records.roles import Right
from embryo_core.services import cohorts

visit = session.visit()
cohort = cohort_widgets.cohort_or_stop(visit, "Compare")
header = st.container(horizontal=True, vertical_alignment="center")
with header:
    text.title(cohort.title)
    across_cycles = False
    if len(cohorts.of_patient(*visit, cohort)) > 1:
        across_cycles = st.toggle("Frozen embryos of all cycles")
    cohort_widgets.picker(visit, cohort, "compare")

if across_cycles:
    embryos = cohorts.frozen_embryos(*visit, cohort)
else:
    embryos = cohorts.embryos_of(*visit, cohort)
if not embryos:
    text.notice("None of this patient's embryos is recorded as frozen.")
    st.stop()

results = cohort_widgets.ranked(visit, embryos, across_cycles)
with header:
    downloads.show(visit, cohort, results, across_cycles)
cards.show(results)
deciding.form(visit, results)

tabs = {"Side by side": lambda: side_by_side.show(results)}
if any(len(result.shown) > 1 for result in results):
    tabs["Moments"] = lambda: moments.show(results)
if len(scatters.scores_by_slot(results)) > 1:
    tabs["Score against score"] = lambda: scatters.show(visit, results)
if any(factors.factor_scores(result) for result in results):
    tabs["Factors"] = lambda: factors.show(results)
if visit.user.may(Right.EDIT):
    tabs["Details"] = lambda: details.show(visit, results)
if visit.user.may(Right.IMPORT):
    tabs["Correct a mistake"] = lambda: mistakes.show(visit, results)
tabs["Decisions"] = lambda: deciding.history(visit, results)
for name in widgets.tabs(list(tabs), "compare-tab"):
    tabs[name]()
