"""Which transfers are listed."""

from typing import NamedTuple

import streamlit as st

from embryo_core.common.text import counted
from embryo_core.dashboard import session, text, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.records.follow_up import Standing
from embryo_core.services import cohorts, outcomes

FILTERS = {
    Standing.AWAITED: "Waiting",
    Standing.DUE: "Due now",
    Standing.CLOSED: "Complete",
    Standing.ANY: "All",
}
LISTING = "listing"


class Listing(NamedTuple):
    key: str
    """What was asked for."""
    numbers: list[int]


def choose_transfers(visit: Visit, wanted: str) -> Listing:
    """They are looked up once for each choice, so that a row stays when its outcome has come."""
    if wanted:
        _leave_cohort()
    cohort = session.cohort_in_address(session.TRANSFERS_OF)
    with st.container(horizontal=True, vertical_alignment="center"):
        is_narrowed = bool(wanted or cohort)
        chosen = widgets.filters(FILTERS, "outcomes-filter", disabled=is_narrowed)
        standing = Standing.ANY if is_narrowed else Standing(chosen)
        key, kept = f"{standing}-{cohort}-{wanted}", session.on_this_page()
        if LISTING not in kept or kept[LISTING].key != key:
            among = [cohort] if cohort else cohorts.matching(*visit, wanted) if wanted else None
            kept[LISTING] = Listing(key, outcomes.find(*visit, standing, among))
        listing: Listing = kept[LISTING]
        text.say(counted(len(listing.numbers), "transfer"), muted=True)
        if cohort:
            st.button("Show every patient's", on_click=_leave_cohort)
    return listing


def _leave_cohort() -> None:
    st.query_params.pop(session.TRANSFERS_OF, None)
