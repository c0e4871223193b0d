import streamlit as st

from embryo_core.dashboard import cohort_widgets, doubts, session, text, widgets
from embryo_core.dashboard.compare import (
    cards,
    deciding,
    details,
    downloads,
    factors,
    mistakes,
    moments,
    past,
    scatters,
    side_by_side,
)
from embryo_core.records.columns import label
from embryo_core.records.roles import Right
from embryo_core.services import cohorts

visit = session.visit()
cohort = cohort_widgets.cohort_or_stop(visit, "Compare")
header = st.container(horizontal=True, vertical_alignment="center")
with header:
    text.title(cohort.title)
    across_cycles = False
    of_patient = cohorts.of_patient(*visit, cohort)
    if len(of_patient) > 1:
        across_cycles = st.toggle("Frozen embryos of all cycles")
    cohort_widgets.picker(visit, cohort, "compare")

if across_cycles:
    embryos = cohorts.frozen_embryos(*visit, cohort)
else:
    embryos = cohorts.embryos_of(*visit, cohort)
shown_cohorts = of_patient if across_cycles else [cohort]
if not embryos:
    if across_cycles:
        text.notice("None of this patient's embryos is recorded as frozen.")
    else:
        text.notice("This cohort's embryos have been removed or moved.")
    past.show(visit, shown_cohorts)
    st.stop()
text.say(" · ".join(f"{label(name)}: {value}" for name, value in embryos[0].person.items()))

results = cohort_widgets.ranked(visit, embryos, across_cycles)
with header:
    downloads.show(visit, cohort, results, across_cycles)
cards.show(results)
doubts.offer_to_settle(visit, embryos)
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
tabs["History"] = lambda: past.show(visit, shown_cohorts)
for name in widgets.tabs(list(tabs), "compare-tab"):
    tabs[name]()
