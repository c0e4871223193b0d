"""Edit what is known of an embryo, its patient and its transfer."""

from collections.abc import Sequence
from typing import NamedTuple

import streamlit as st

from embryo_core.dashboard import session, text
from embryo_core.dashboard.compare.choosing import choose_embryo
from embryo_core.dashboard.session import Visit
from embryo_core.records.columns import COLUMNS, Column
from embryo_core.records.words import GARDNER_PARTS, Species
from embryo_core.scoring.results import Result
from embryo_core.services import editing


class Group(NamedTuple):
    """Fields of the form that stand together."""

    caption: str
    columns: tuple[str, ...]
    of_cycle: bool = False


APPEARANCE = ("day", *GARDNER_PARTS, "diameter_um", "pronuclei", "day3_cells", "day3_grade")
PATIENT = ("age", "egg_source", "amh_ng_ml", "bmi", "previous_transfers")
TRANSFER = ("fate", "transfer_date", "transfer_type", "embryos_transferred")
GROUPS = {
    Species.HUMAN: (
        Group("Embryo", (*APPEARANCE, "pgt", "pgt_m", "quality")),
        Group("Patient", PATIENT, of_cycle=True),
        Group("Transfer and outcome", (*TRANSFER, "babies_born", "twins", "live_birth")),
    ),
    Species.BOVINE: (
        Group("Embryo", ("day", "iets", "diameter_um")),
        Group("Transfer and outcome", (*TRANSFER, "live_birth")),
    ),
}


def show(visit: Visit, results: Sequence[Result]) -> None:
    """A form of the usual facts, with the embryo's other facts listed beneath."""
    embryo = choose_embryo(results, "details-of").embryo
    groups = GROUPS[embryo.species_or_human]
    in_form = [name for group in groups for name in group.columns]
    key = f"facts-{embryo.id}-{embryo.version}"

    def save() -> None:
        typed = {name: st.session_state[f"{key}-{name}"] or "" for name in in_form}
        editing.edit_facts(*visit, embryo, typed)

    with st.form(key):
        for group in groups:
            is_shared = group.of_cycle and bool(embryo.key.cycle_id)
            st.caption(f"{group.caption}, for the whole cycle" if is_shared else group.caption)
            with st.grid(5, min_column_width=150):
                for name in group.columns:
                    _field(COLUMNS[name], str(embryo.facts.get(name, "")), f"{key}-{name}")
        on_click = session.action(save, "Saved.")
        st.form_submit_button("Save details", type="primary", on_click=on_click)
    text.facts({name: str(value) for name, value in embryo.facts.items() if name not in in_form})


def _field(column: Column, value: str, key: str) -> None:
    if column.choices:
        st.selectbox(
            column.label,
            column.choices,
            index=column.choices.index(value) if value in column.choices else None,
            format_func=lambda choice: choice.replace("_", " "),
            key=key,
            placeholder="",
        )
    else:
        example = "2024-12-31" if column.kind == "date" else None
        st.text_input(column.label, value, key=key, placeholder=example)
