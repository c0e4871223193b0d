"""List, add and remove accounts."""

import streamlit as st

from embryo_core.common.text import counted
from embryo_core.dashboard import session, text
from embryo_core.dashboard.session import Visit
from embryo_core.records.roles import Role
from embryo_core.services import accounts
from embryo_core.storage.accounts import Account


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
    end_logins = session.action(lambda: accounts.end_logins(*visit, name), "Ended.")
    remove = session.action(lambda: accounts.remove(*visit, name), "Removed.")
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        text.say(f"{name} · {account.role} · {counted(account.logins, 'open login')}")
        st.button("End logins", key=f"end-{name}", on_click=end_logins)
        st.button("Remove", key=f"remove-{name}", disabled=name == visit.user.name, on_click=remove)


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
        st.text_input("Password", type="password", key="user-password", autocomplete="new-password")
        st.form_submit_button("Add", on_click=session.action(add, "Added."))
