"""List, add, change and remove accounts."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from embryo_core.common.text import counted
from embryo_core.dashboard import session, text
from embryo_core.dashboard.dialogs import Dialog
from embryo_core.dashboard.session import Visit
from embryo_core.records.roles import Role
from embryo_core.services import accounts
from embryo_core.services.accounts import Account
from embryo_core.services.logins import SHORTEST_PASSWORD


def show(visit: Visit) -> None:
    listed = accounts.listed(*visit)
    if not listed:
        text.say(
            "There are no accounts, so this dashboard serves this computer only, with no login. Add"
            " an admin first: from then on, everybody logs in.",
            muted=True,
        )
    for account in listed:
        _account_line(visit, account)
    _add_form(visit, roles=list(Role) if listed else [Role.ADMIN])


def _account_line(visit: Visit, account: Account) -> None:
    name = account.name
    is_mine = name == visit.user.name

    def offer(label: str, draw: Callable[[Account, Dialog], None], disabled: bool = False) -> None:
        if st.button(label, key=f"{label}-{name}", disabled=disabled):
            Dialog.open(text.literal(f"{label}: {name}"), partial(draw, account))

    end_logins = session.action(lambda: accounts.end_logins(*visit, name), "Ended.")
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        text.say(f"{name} · {account.role} · {counted(account.logins, 'open login')}")
        offer("Change role", _change_role)
        # One's own takes the present one, so that an open screen does not give the account away.
        offer("Set password", _set_password, disabled=is_mine)
        st.button("End logins", key=f"end-{name}", on_click=end_logins)
        offer("Remove", _remove, disabled=is_mine)


def _change_role(account: Account, dialog: Dialog) -> None:
    roles, key = list(Role), f"{dialog.key}-role"
    st.radio("Role", roles, roles.index(account.role), key=key)
    text.say("It takes effect at once, also in their open tabs.", muted=True)
    dialog.buttons(
        "Change role",
        lambda: accounts.set_role(*dialog.visit, account.name, st.session_state[key]),
        "The role has been changed.",
    )


def _set_password(account: Account, dialog: Dialog) -> None:
    key = f"{dialog.key}-password"
    label = f"New password, of {SHORTEST_PASSWORD} characters or more"
    st.text_input(label, type="password", key=key, autocomplete="new-password")
    text.say("It ends their logins. They can change it at the foot of any page.", muted=True)
    dialog.buttons(
        "Set password",
        lambda: accounts.set_password(*dialog.visit, account.name, st.session_state[key]),
        "The password has been set.",
    )


def _remove(account: Account, dialog: Dialog) -> None:
    text.say(
        f"{account.name} will be logged out, and can no longer log in. What they did stays on the"
        " trail, under their name."
    )
    dialog.buttons(
        f"Remove {account.name}", lambda: accounts.remove(*dialog.visit, account.name), "Removed."
    )


def _add_form(visit: Visit, roles: list[Role]) -> None:
    def add() -> None:
        typed = st.session_state
        accounts.add(*visit, typed["user-name"].strip(), typed["user-role"], typed["user-password"])
        typed["user-name"] = typed["user-password"] = ""

    with (
        st.form("add-user"),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input("Name", key="user-name")
        st.selectbox("Role", roles, key="user-role")
        st.text_input(
            "Password",
            type="password",
            key="user-password",
            autocomplete="new-password",
            placeholder=f"{SHORTEST_PASSWORD} characters or more",
        )
        st.form_submit_button("Add", on_click=session.action(add, "Added."))
