"""A piece of our own HTML with buttons and fields in it, for what is laid out around pictures.

It is one element, where Streamlit's own widgets would be hundreds, and slow to draw.
"""

from collections.abc import Callable, Collection, Mapping
from html import escape
from typing import NamedTuple

import streamlit as st

from embryo_core.dashboard import assets, session


class Press(NamedTuple):
    name: str
    typed: Mapping[str, str]
    """The fields that differ from what is stored."""
    id: str
    unsaved: Collection[str]
    """The keys of all panels that have such fields."""


def show(html: str, key: str, actions: Mapping[str, Callable[[], None]] | None = None) -> None:
    """`actions` are callbacks, by the name of their button. Others are told by `pressed`."""

    def on_press() -> None:
        press = pressed(key)
        if press is None:
            return
        if actions and press.name in actions:
            actions[press.name]()
        st.session_state[f"{key}-answered"] = press.id

    data = {
        "html": html,
        "key": key,
        "inDemo": session.is_in_demo(),
        "saves": st.session_state.get(f"{key}-saves", 0),
        "answered": st.session_state.get(f"{key}-answered"),
    }
    assets.panel()(key=key, data=data, on_press_change=on_press)


def pressed(key: str) -> Press | None:
    """The press that began this run, if it was in that panel."""
    press = st.session_state.get(key, {}).get("press")
    return Press(press["name"], press["typed"], press["id"], press["unsaved"]) if press else None


def note_saved(key: str) -> None:
    """What was typed in that panel is no draft any longer."""
    st.session_state[f"{key}-saves"] = st.session_state.get(f"{key}-saves", 0) + 1


def button(label: str, name: str, kind: str = "", about: str = "", enabled: bool = True) -> str:
    """`about` names it in full, for a screen reader."""
    state = "" if enabled else " disabled"
    return (
        f'<button type="button" class="ec-button {kind}" data-press="{name}"'
        f' aria-label="{escape(about or label)}"{state}>{escape(label)}</button>'
    )


def link(label: str, address: str, kind: str = "") -> str:
    """To another of our pages. It is followed without loading the app again."""
    return f'<a class="{kind}" href="{escape(address)}">{escape(label)}</a>'


def text_field(name: str, stored: str, about: str, hint: str = "") -> str:
    return (
        f'<input {_field(name, stored, about)} value="{escape(stored)}"'
        f' placeholder="{escape(hint)}" maxlength="40" autocomplete="off" spellcheck="false">'
    )


def choice_field(name: str, stored: str, about: str, choices: Mapping[str, str]) -> str:
    """`choices` has each value's label."""
    options = "".join(
        f'<option value="{escape(value)}"{" selected" if value == stored else ""}>'
        f"{escape(choices.get(value, value))}</option>"
        for value in dict.fromkeys([*choices, stored])
    )
    return f"<select {_field(name, stored, about)}>{options}</select>"


def _field(name: str, stored: str, about: str) -> str:
    return f'name="{name}" data-stored="{escape(stored)}" aria-label="{escape(about)}"'
