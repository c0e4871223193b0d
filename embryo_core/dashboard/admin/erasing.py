"""Find a patient and erase them."""

import streamlit as st

from embryo_core.common.text import counted
from embryo_core.dashboard import pictures, session, text
from embryo_core.dashboard.session import Visit
from embryo_core.records.cohort import Cohort
from embryo_core.reports import identity
from embryo_core.server import films, strips
from embryo_core.services import cohorts, erasure

SEARCH = "patient-to-erase"


def show(visit: Visit) -> None:
    text.say(
        "Removes a patient's pictures, embeddings, details, decisions and predictions for good."
        " Backups made earlier still hold them, but restoring one here erases them again.",
        muted=True,
    )
    cohort = _choose_cohort(visit)
    if cohort is None:
        return
    cycles = cohorts.of_patient(*visit, cohort)
    embryos = sum(cycle.size for cycle in cycles)
    text.notice(
        f"This erases {identity.heading(cohort)}: {counted(embryos, 'embryo')} in"
        f" {counted(len(cycles), 'cohort')}. It cannot be undone.",
        "warning",
    )
    is_sure = st.checkbox("I have checked that this is the right patient", key=f"sure-{cohort.id}")
    erase = session.action(lambda: _erase(visit, cohort))
    st.button("Erase for good", disabled=not is_sure, on_click=erase)


def _choose_cohort(visit: Visit) -> Cohort | None:
    wanted = st.text_input("Find the patient", type="search", width=340, key=SEARCH)
    if not wanted:
        return None
    found = {cohort.id: cohort for cohort in erasure.search(*visit, wanted)}
    if not found:
        return None
    chosen = st.selectbox(
        "One of their cohorts",
        found,
        format_func=lambda id_: identity.in_brief(found[id_]),
        width=340,
    )
    return found[chosen]


def _erase(visit: Visit, cohort: Cohort) -> None:
    """From the server's memory too."""
    if why := erasure.erase(*visit, cohort.id):
        session.leave_message(f"That patient is gone, but not yet from the disk. {why}", "warning")
    else:
        session.leave_message("That patient has been erased.")
    pictures.forget()
    films.forget()
    strips.forget()
    session.forget_cohort()
    # Or the next match would take her place, under the same button.
    st.session_state[SEARCH] = ""
