"""Whose visit this is, and in which workspace."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from embryo_core.common.errors import UserError
from embryo_core.server import login
from embryo_core.services import cohorts, demo
from embryo_core.services.cohorts import Cohort
from embryo_core.storage.workspace import Workspace

IN_DEMO, MESSAGE, COHORT = "in_demo", "message", "cohort"


def workspace(active: bool = False) -> Workspace:
    real = login.open_as(st.context.cookies.get(login.COOKIE, ""), active)
    return demo.open_demo(real) if st.session_state.get(IN_DEMO) else real


def switch_workspace(to_demo: bool) -> None:
    """Nothing chosen in one workspace may carry over to the other."""
    st.session_state.clear()
    st.query_params.clear()
    st.session_state[IN_DEMO] = to_demo


def action(work: Callable[[], Any], done: str = "") -> Callable[[], None]:
    """A widget's callback. It holds what was on the screen when the widget was drawn, so that an
    edit made from a stale page is noticed."""

    def callback() -> None:
        try:
            work()
        except UserError as error:
            st.session_state[MESSAGE] = str(error), "error"
        else:
            st.session_state[MESSAGE] = (done, "info") if done else None

    return callback


def open_cohort(number: int, page: str = "compare") -> None:
    st.session_state[COHORT] = number
    st.switch_page(f"pages/{page}.py", query_params={COHORT: str(number)})


def chosen_cohort(own: Workspace) -> Cohort | None:
    """The one in the address, else the one last looked at, else the newest."""
    in_address = st.query_params.get(COHORT, "")
    if in_address.isdecimal() and len(in_address) < 16:
        number = int(in_address)
    else:
        number = st.session_state.get(COHORT) or next(
            (cohort.id for cohort in cohorts.search(own, limit=1)), 0
        )
    if not number:
        return None
    st.session_state[COHORT] = None
    cohort = cohorts.find(own, number)
    st.session_state[COHORT] = number
    st.query_params[COHORT] = str(number)
    return cohort
