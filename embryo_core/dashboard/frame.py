"""What surrounds every page: style, the demo's mark, messages, errors and the notice."""

import logging
import os
import traceback

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from embryo_core.common.errors import UserError
from embryo_core.dashboard import session, text, widgets
from embryo_core.records.roles import OWNER, User
from embryo_core.records.words import NOTICE, SIMULATED
from embryo_core.server import login
from embryo_core.server.start import DEMO_VARIABLE
from embryo_core.services import demo
from embryo_core.storage.workspace import Workspace, explain

log = logging.getLogger(__name__)


def enter() -> User:
    st.set_page_config("Embryo Core", login.asset("icon.svg"), "wide")
    # In the address too, so that a reload stays in the demo.
    st.session_state.setdefault(
        session.IN_DEMO, bool(os.environ.get(DEMO_VARIABLE) or st.query_params.get("demo"))
    )
    try:
        return session.workspace(active=True).user
    except UserError as error:
        text.notice(str(error), "error")
        st.stop()


def show(page: StreamlitPage) -> None:
    workspace = session.workspace()
    st.logo(login.asset("logo.svg"), size="large")
    st.html(f"<style>{login.asset('style.css')}</style>")
    if workspace.is_demo:
        _mark_demo()
    # Always there, so that a message does not move the page's elements and reset them.
    slot, body = st.empty(), st.container()
    _footer(workspace.user)
    if message := st.session_state.pop(session.MESSAGE, None):
        with slot:
            text.notice(*message)
    with body:
        try:
            if not workspace.is_demo or _demo_is_ready(workspace):
                page.run()
        except Exception as error:
            report(error)


def report(error: Exception) -> None:
    """The log gets where it happened but not the error's text, which may quote a patient's data."""
    if not isinstance(error, UserError):
        log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    text.notice(explain(error), "error")


def _mark_demo() -> None:
    st.query_params["demo"] = "1"
    with st.container(horizontal=True, vertical_alignment="center"):
        text.notice(SIMULATED, "warning")
        st.button("Leave the demo", on_click=session.switch_workspace, args=[False])


def _demo_is_ready(workspace: Workspace) -> bool:
    if not demo.is_built(workspace):
        text.title(
            "Building the simulated clinic",
            "It draws the embryos and trains on them with the real recipes, once, in a minute or"
            " two.",
        )
        widgets.wait_for(workspace, "demo", lambda: demo.start_building(workspace))
    return demo.is_built(workspace)


def _footer(user: User) -> None:
    who = (
        ""
        if user.name == OWNER.name
        else (
            f'<span>{text.tag(user.name, element="span")} · <a href="{login.LOGOUT}"'
            ' target="_self">Log out</a></span>'
        )
    )
    if who:
        st.html(f"<script>{login.asset('watch_login.js')}</script>", unsafe_allow_javascript=True)
    st.html(f'<div class="ec-footer ec-muted"><span>{NOTICE}</span>{who}</div>')
