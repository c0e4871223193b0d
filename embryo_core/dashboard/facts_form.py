"""Fields for some of what is known of an embryo, its cycle, its patient or its transfer."""

from collections.abc import Callable, Sequence

import streamlit as st

from embryo_core.dashboard.session import Visit
from embryo_core.records.columns import COLUMNS, Column
from embryo_core.records.embryo import Embryo
from embryo_core.services import editing


def fields(visit: Visit, embryo: Embryo, columns: Sequence[str], key: str) -> Callable[[], None]:
    """Draws them, and returns what saves those that have been changed."""
    known = {**embryo.facts, **embryo.person}
    shown = {name: str(known.get(name, "")) for name in columns}
    # A field starts anew when its stored value changes, and otherwise keeps what was typed.
    keys = {name: f"{key}-{name}-{hash(value)}" for name, value in shown.items()}
    with st.grid(3, min_column_width=150):
        for name in columns:
            _field(COLUMNS[name], shown[name], keys[name])

    def save() -> None:
        typed = {name: st.session_state[keys[name]] or "" for name in columns}
        changed = {name: typed[name] for name in typed if typed[name] != shown[name]}
        editing.edit_facts(*visit, embryo, changed)

    return save


def _field(column: Column, value: str, key: str) -> None:
    if column.choices:
        # A box that starts with a choice has no way to clear it, so the blank is a choice too.
        choices = ("", *column.choices)
        st.selectbox(
            column.label,
            choices,
            index=choices.index(value) if value in choices else 0,
            format_func=lambda choice: choice.replace("_", " ") or "–",
            key=key,
        )
    else:
        example = "YYYY-MM-DD" if column.kind == "date" else None
        st.text_input(column.label, value, key=key, placeholder=example)
