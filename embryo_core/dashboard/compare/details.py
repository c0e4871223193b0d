"""The tab "Details": the patient and her cycle, and all else that is known of one embryo."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from embryo_core.dashboard import facts_form, session, text
from embryo_core.dashboard.compare.choosing import choose_embryo
from embryo_core.dashboard.session import Visit
from embryo_core.records import unread
from embryo_core.records.columns import OF_CYCLE, OF_PATIENT, label
from embryo_core.records.embryo import Embryo
from embryo_core.records.roles import Right
from embryo_core.records.words import Species
from embryo_core.scoring.results import Result
from embryo_core.services import decisions, editing
from embryo_core.services.comparing import View

PLACE = "details"


def show(visit: Visit, view: View, results: Sequence[Result]) -> None:
    left, right = st.columns(2, gap="large")
    with right:
        embryo = choose_embryo(view, results).embryo
        _offer_to_clear_fate(visit, embryo)
        _offer_to_dismiss(visit, embryo)
        listed = embryo.facts.keys() - {*OF_CYCLE, *unread.KEPT_NAMES}
        facts = embryo.facts.items()
        text.facts({label(name): str(value) for name, value in facts if name in listed})
    if embryo.species_or_human is Species.HUMAN:
        with left:
            _patient_form(visit, view, embryo)


def _patient_form(visit: Visit, view: View, embryo: Embryo) -> None:
    key = f"details-{embryo.cohort}"
    if not any(embryo.key.cohort):
        # The embryos of an upload with no ids share nothing.
        caption, key = f"Whose egg embryo {embryo.key.embryo_id} is from", f"{key}-{embryo.id}"
    elif view.across_cycles and embryo.key.cycle_id:
        caption = f"The patient, and cycle {embryo.key.cycle_id}"
    else:
        caption = "The patient and her cycle"
    with st.form(key):
        st.html(text.tag(caption, "ec-name"))
        person = OF_PATIENT if embryo.key.patient_id else ()
        save = facts_form.fields(visit, embryo, (*person, *OF_CYCLE), key)
        on_click = session.action(save, "Saved.", beside=PLACE)
        st.form_submit_button("Save details", type="primary", on_click=on_click)
        session.show_mistake(PLACE)


def _offer_to_clear_fate(visit: Visit, embryo: Embryo) -> None:
    if embryo.fate and visit.user.may(Right.TRANSFER if embryo.transfer else Right.DECIDE):
        clear = partial(decisions.clear_fate, *visit, embryo)
        on_click = session.action(clear, "The fate was cleared.")
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(
                "Clear its fate", key=f"clear-{embryo.id}-{embryo.version}", on_click=on_click
            )
            text.say(f"If it was recorded as {embryo.fate} by mistake.", muted=True)


def _offer_to_dismiss(visit: Visit, embryo: Embryo) -> None:
    for name in (name for name in embryo.facts if name in unread.KEPT_NAMES):
        dismiss = partial(editing.dismiss_unread, *visit, embryo, name)
        words = "Checked: nothing bars it" if name in unread.HOLDS else "Dismiss"
        with st.container(horizontal=True, vertical_alignment="center"):
            key = f"dismiss-{embryo.id}-{embryo.version}-{name}"
            st.button(words, key=key, on_click=session.action(dismiss, "Saved."))
            text.say(f"{name}: {embryo.facts[name]}")
