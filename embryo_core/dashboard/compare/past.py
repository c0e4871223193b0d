"""The tab "History": each decision and correction, which can be withdrawn or undone."""

from collections.abc import Sequence

import streamlit as st

from embryo_core.dashboard import session, text, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.records.acts import RIGHTS, Act, Kind
from embryo_core.records.cohort import Cohort
from embryo_core.reports import history_wording
from embryo_core.services import history

ACTS_A_PAGE = 10
SHOWN_COLUMNS = (
    "embryo_id",
    "rank",
    "score",
    "model",
    "grade",
    "too_close_to",
    "chance_of_live_birth",
    "reason",
)


def show(visit: Visit, cohorts: Sequence[Cohort]) -> None:
    # An undoing is told beside what it undid.
    acts = [act for act in history.of_cohorts(*visit, cohorts) if act.kind is not Kind.UNDO]
    above_pages = st.container()
    start = widgets.page_start(len(acts), ACTS_A_PAGE, key="history-page")
    with above_pages:
        for act in acts[start : start + ACTS_A_PAGE]:
            with st.container(border=True, gap="xsmall", key=f"act-{act.id}"):
                _act(visit, act)


def _act(visit: Visit, act: Act) -> None:
    place = f"undo-{act.id}"
    with st.container(horizontal=True, vertical_alignment="center"):
        done = text.tag(history_wording.what_was_done(act), "ec-text")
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
            widgets.table(rows, f"decision-{act.id}", {"embryo_id": "Embryo"})


def _undo(visit: Visit, act: Act) -> None:
    session.follow_if_emptied(visit, next(iter(history.undo(*visit, act.id)), None))
