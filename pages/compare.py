import streamlit as st

from embryo_core.dashboard import cohort_widgets, doubts, session, text, widgets
from embryo_core.dashboard.compare import (
    cards,
    choosing,
    details,
    downloads,
    grading,
    mistakes,
    past,
    scatters,
    side_by_side,
    stages,
    why,
)
from embryo_core.records.roles import Right
from embryo_core.reports.card_wording import cards_of

visit = session.visit()
cohort = cohort_widgets.cohort_or_stop(visit, "Compare")
with cohort_widgets.heading_row():
    heading = st.container()
    view = choosing.choose_view(visit, cohort)
    cohort_widgets.picker(visit, cohort, "compare")
    if view.embryos:
        downloads.show(visit, view)
with heading:
    cohort_widgets.whose(view.cohorts)

if not view.embryos:
    if view.across_cycles:
        text.notice("None of this patient's embryos is recorded as frozen.")
    else:
        text.notice("This cohort's embryos have been removed or moved.")
    past.show(visit, view)
    st.stop()

# What comes and goes stays within it, so that the tabs below keep their place and their state.
with st.container():
    results = cohort_widgets.ranked(visit, view.embryos, view.across_cycles)
    embryo_cards = cards_of(results)
    cards.show(visit, view, embryo_cards)
    doubts.offer_to_settle(visit, view.embryos)


def stages_and_scores() -> None:
    with st.container():
        stages.show(results)
    scatters.show(visit, view, embryo_cards)


tabs = {
    "Stages and scores": stages_and_scores,
    "Side by side": lambda: side_by_side.show(view, embryo_cards),
    "Why this order": lambda: why.show(view, results),
}
if visit.user.may(Right.EDIT):
    tabs["Grade"] = lambda: grading.show(visit, view, results)
    tabs["Details"] = lambda: details.show(visit, view, results)
if visit.user.may(Right.IMPORT):
    tabs["Correct a mistake"] = lambda: mistakes.show(visit, view, results)
tabs["History"] = lambda: past.show(visit, view)
for name in widgets.tabs(list(tabs), "compare-tab"):
    tabs[name]()
