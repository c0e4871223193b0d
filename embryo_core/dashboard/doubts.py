"""Cases in which the record holds two things that cannot both be true."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from embryo_core.common.text import capitalised, counted
from embryo_core.dashboard import session, text
from embryo_core.dashboard.session import Visit
from embryo_core.records.embryo import Embryo
from embryo_core.records.roles import Right
from embryo_core.services import editing, history

MOST_LISTED = 20


def list_all(visit: Visit) -> None:
    """For Home: the latest, each of which opens its cohort."""
    count = history.count_in_doubt(visit.workspace)
    if not count:
        return
    title = f"The record of {counted(count, 'embryo')} needs checking"
    with st.expander(title, icon=":material/warning:"):
        for embryo in history.in_doubt(*visit, MOST_LISTED):
            label = text.literal(capitalised(str(embryo.key)))
            with st.container(gap=None):
                if st.button(f"**{label}**", key=f"doubt-of-{embryo.id}", type="tertiary"):
                    session.open_cohort(embryo.cohort or 0)
                text.say("\n".join(doubt.text for doubt in embryo.doubts), muted=True)
        if count > MOST_LISTED:
            text.say("More follow as these are checked.", muted=True)


def offer_to_settle(visit: Visit, embryos: Sequence[Embryo]) -> None:
    """For Compare, where each can be put right."""
    if not visit.user.may(Right.EDIT):
        return
    listed = [(embryo, doubt) for embryo in embryos for doubt in embryo.doubts]
    for embryo, doubt in listed[:MOST_LISTED]:
        settle = session.action(partial(editing.settle_doubt, *visit, embryo, doubt))
        with st.container(horizontal=True, vertical_alignment="center"):
            text.notice(f"Embryo {embryo.key.embryo_id}: {doubt.text}", "warning")
            st.button("I have checked it", key=f"settle-{doubt.id}", on_click=settle)
