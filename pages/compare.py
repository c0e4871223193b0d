import streamlit as st

from embryo_core.dashboard import cohort_view, compare_view, record_view, session, text, widgets
from embryo_core.records.roles import Right
from embryo_core.records.words import CLINICAL, FUSION
from embryo_core.services import cohorts

workspace = session.workspace()
cohort = cohort_view.require_cohort(workspace, "Compare")
header = st.container(horizontal=True, vertical_alignment="center")
with header:
    text.title(cohort.title)
    across = len(cohorts.of_patient(workspace, cohort)) > 1 and st.toggle(
        "Frozen embryos of all cycles"
    )
    cohort_view.picker(workspace, cohort, "compare")

embryos = cohorts.embryos_of(workspace, cohort, across)
if not embryos:
    text.notice("None of this patient's embryos is recorded as frozen.")
    st.stop()
results = cohort_view.ranked(workspace, embryos)
with header:
    cohort_view.downloads(workspace, cohort, results, across)
cohort_view.verdict(results)
cohort_view.cards(results)
record_view.decision_form(workspace, results)

slots = compare_view.score_slots(results)
sections = {
    "Side by side": (True, lambda: compare_view.side_by_side(results)),
    "Moments": (
        any(len(result.shown) > 1 for result in results),
        lambda: compare_view.moments(results),
    ),
    "Score against score": (len(slots) > 1, lambda: compare_view.scatters(workspace, results)),
    "Factors": (FUSION in slots or CLINICAL in slots, lambda: compare_view.factors(results)),
    "Details": (workspace.user.may(Right.EDIT), lambda: record_view.details(workspace, results)),
    "Correct a mistake": (
        workspace.user.may(Right.IMPORT),
        lambda: record_view.corrections(workspace, results),
    ),
    "Decisions": (True, lambda: record_view.history(workspace, results)),
}
for name in widgets.tabs([name for name, (there, _) in sections.items() if there], "compare-tab"):
    sections[name][1]()
