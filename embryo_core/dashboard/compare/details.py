"""Edit what is known of an embryo, its cycle, its patient and its transfer."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import streamlit as st

from embryo_core.common.text import counted
from embryo_core.dashboard import session, text
from embryo_core.dashboard.compare.choosing import choose_embryo
from embryo_core.dashboard.session import Visit
from embryo_core.records import unread
from embryo_core.records.columns import COLUMNS, OF_CYCLE, OF_DAY_3, OF_PATIENT, Column, label
from embryo_core.records.embryo import Embryo
from embryo_core.records.genetics import pgt_a
from embryo_core.records.roles import Right
from embryo_core.records.transfer import STAGES
from embryo_core.records.words import GARDNER_PARTS, Genetics, Species
from embryo_core.scoring.results import Result
from embryo_core.services import decisions, editing


class Group(NamedTuple):
    """Fields of the form that stand together."""

    caption: str
    columns: tuple[str, ...]


APPEARANCE = ("day", *GARDNER_PARTS, "diameter_um", "pronuclei", *OF_DAY_3)
OF_EMBRYO = {
    Species.HUMAN: (*APPEARANCE, "pgt", "pgt_m", "quality", "previous_transfers"),
    Species.BOVINE: ("day", "iets_stage", "iets", "diameter_um"),
}
OF_TRANSFER = ("transfer_date", "transfer_type", "embryos_transferred", *STAGES)
PLACE = "details"


def show(visit: Visit, results: Sequence[Result]) -> None:
    """A form of the usual facts, with the embryo's other facts listed beneath."""
    result = choose_embryo(results, "details-of")
    embryo = result.embryo
    groups = _groups(embryo)
    known = {**embryo.facts, **embryo.person, "day": result.day or ""}
    if "pgt" in known:
        known["pgt"] = pgt_a(known)
    shown = {name: str(known.get(name, "")) for group in groups for name in group.columns}
    key = f"facts-{embryo.id}-{embryo.version}"

    def save() -> None:
        typed = {name: st.session_state[f"{key}-{name}"] or "" for name in shown}
        changed = {name: typed[name] for name in typed if typed[name] != shown[name]}
        editing.edit_facts(*visit, embryo, changed)

    with st.form(key):
        for group in groups:
            st.caption(group.caption)
            with st.grid(6, min_column_width=150):
                for name in group.columns:
                    _field(COLUMNS[name], shown[name], f"{key}-{name}")
        on_click = session.action(save, "Saved.", beside=PLACE)
        st.form_submit_button("Save details", type="primary", on_click=on_click)
    session.show_mistake(PLACE)
    _offer_to_clear_fate(visit, embryo)
    _offer_to_dismiss(visit, embryo)
    others = embryo.facts.keys() - {*shown, "fate", "pgt_detail", *unread.KEPT_NAMES}
    text.facts({label(name): str(value) for name, value in embryo.facts.items() if name in others})


def _groups(embryo: Embryo) -> list[Group]:
    groups = [Group("Embryo", OF_EMBRYO[embryo.species_or_human])]
    if embryo.species_or_human is Species.HUMAN:
        person = OF_PATIENT if embryo.key.patient_id else ()
        caption = "Patient, for the whole cycle" if embryo.key.cycle_id else "Patient"
        groups.append(Group(caption, (*OF_CYCLE, *person)))
    if transfer := embryo.transfer:
        caption = f"Transfer of {counted(transfer.embryo_count, 'embryo')}, and its outcome"
        groups.append(Group(caption, OF_TRANSFER))
    return groups


def _offer_to_clear_fate(visit: Visit, embryo: Embryo) -> None:
    if embryo.fate and visit.user.may(Right.TRANSFER if embryo.transfer else Right.DECIDE):
        clear = partial(decisions.clear_fate, *visit, embryo)
        on_click = session.action(clear, "The fate was cleared.", beside=PLACE)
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
            st.button(words, key=key, on_click=session.action(dismiss, "Saved.", beside=PLACE))
            text.say(f"{name}: {embryo.facts[name]}")


def _field(column: Column, value: str, key: str) -> None:
    if column.choices:
        # A box that starts with a choice has no way to clear it, so the blank is a choice too.
        choices = ("", *(map(str, Genetics) if column.name == "pgt" else column.choices))
        st.selectbox(
            column.label,
            choices,
            index=choices.index(value) if value in choices else 0,
            format_func=lambda choice: choice.replace("_", " ") or "–",
            key=key,
        )
    else:
        example = "2024-12-31" if column.kind == "date" else None
        st.text_input(column.label, value, key=key, placeholder=example)
