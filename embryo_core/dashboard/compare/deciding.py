"""Record a decision."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from embryo_core.dashboard import session
from embryo_core.dashboard.session import Visit
from embryo_core.records.roles import Right
from embryo_core.records.words import Fate
from embryo_core.reports import wording
from embryo_core.reports.tables import ranking_row
from embryo_core.scoring.results import Result
from embryo_core.services import decisions

VERBS = {Fate.TRANSFERRED: "Transfer", Fate.FROZEN: "Freeze", Fate.DISCARDED: "Discard"}
GONE = (Fate.TRANSFERRED, Fate.DISCARDED)
LONGEST_NOTE = 1000
PLACE = "deciding"


def form(visit: Visit, results: Sequence[Result]) -> None:
    """For those who may decide, while there is an embryo left to decide on."""
    remaining = {result.embryo.id: result for result in results if result.embryo.fate not in GONE}
    if not remaining or not visit.user.may(Right.DECIDE):
        return
    names = wording.names_of(results)
    # Other embryos, or any change to these, give a new, empty form.
    key = f"decide-{hash(tuple((result.embryo.id, result.embryo.version) for result in results))}"

    def label(embryo_id: int | None) -> str:
        result = remaining[embryo_id]
        return f"{names[result]} (set apart)" if result.exclusion else names[result]

    def record(fate: Fate) -> None:
        shown = {result: ranking_row(result) for result in results}
        chosen = [remaining[id_] for id_ in st.session_state[f"{key}-embryos"]]
        decisions.decide(*visit, shown, chosen, fate, st.session_state[f"{key}-note"])

    with (
        st.form(key, enter_to_submit=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.multiselect(
            "Record a decision on",
            remaining,
            format_func=label,
            key=f"{key}-embryos",
            placeholder="Choose embryos",
            select_all=False,
        )
        st.text_input("Note or reason", key=f"{key}-note", max_chars=LONGEST_NOTE)
        for fate, verb in VERBS.items():
            if fate is Fate.TRANSFERRED and not visit.user.may(Right.TRANSFER):
                continue
            done = f"Recorded as {fate}, with the scores as they were shown."
            st.form_submit_button(
                verb,
                type="primary" if fate is Fate.TRANSFERRED else "secondary",
                on_click=session.action(partial(record, fate), done, beside=PLACE),
            )
    session.show_mistake(PLACE)
