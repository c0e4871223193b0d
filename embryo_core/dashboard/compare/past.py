"""The tab "History": each decision and correction, which can be withdrawn or undone."""

import streamlit as st

from embryo_core.dashboard import session, text, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.records.acts import RIGHTS, Act, Kind
from embryo_core.reports import history_wording
from embryo_core.services import history
from embryo_core.services.comparing import View

ACTS_A_PAGE = 10
HEADINGS = {"cycle_id": "Cycle", "embryo_id": "Embryo", "score_name": "Kind of score"}
SHOWN_COLUMNS = (
    "cycle_id",
    "embryo_id",
    "rank",
    "score",
    "score_name",
    "grade",
    "too_close_to",
    "chance_of_live_birth",
    "reason",
)


def show(visit: Visit, view: View) -> None:
    # An undoing is told beside what it undid.
    acts = [act for act in history.of_cohorts(*visit, view.cohorts) if act.kind is not Kind.UNDO]
    above_pages = st.container()
    start = widgets.page_start(len(acts), ACTS_A_PAGE, key=f"history-page-{view.key}")
    with above_pages:
        for act in acts[start : start + ACTS_A_PAGE]:
            with st.container(border=True, gap="xsmall", key=f"act-{act.id}"):
                _act(visit, act, with_cycles=len(view.cohorts) > 1)


def _act(visit: Visit, act: Act, with_cycles: bool) -> None:
    place = f"undo-{act.id}"
    with st.container(horizontal=True, vertical_alignment="center"):
        done = text.tag(history_wording.what_was_done(act, with_cycles), "ec-text")
        st.html(
            text.tag(history_wording.heading(act), "ec-muted")
            + (f'<div class="ec-undone">{done}</div>' if act.undone_by else done)
            + text.tag(history_wording.how_it_ended(act), "ec-name")
        )
        # An upload may hold other patients too, so it is undone where it is seen whole.
        if act.may_be_undone and act.kind is not Kind.IMPORT and visit.user.may(RIGHTS[act.kind]):
            message = "The decision was withdrawn." if act.decisions else "Undone."
            undo = session.action(lambda: _undo(visit, act), message, beside=place)
            st.button(history_wording.undo_verb(act), key=place, on_click=undo)
    session.show_mistake(place)
    if act.decisions:
        with st.expander("The scores as they were shown"):
            rows = [{name: row[name] for name in SHOWN_COLUMNS} for row in act.decisions[0].shown]
            widgets.table(rows, f"decision-{act.id}", HEADINGS)


def _undo(visit: Visit, act: Act) -> None:
    session.follow_if_emptied(visit, next(iter(history.undo(*visit, act.id)), None))
