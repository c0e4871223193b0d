"""What surrounds every page: style, the demo's mark, messages, errors and the notice."""

import os
from collections.abc import Mapping

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.navigation.page import StreamlitPage

from embryo_core.common.errors import UserError
from embryo_core.common.failures import explain_and_log
from embryo_core.dashboard import assets, job_widgets, session, text
from embryo_core.dashboard.session import Visit
from embryo_core.records.roles import OWNER, User
from embryo_core.records.words import NOTICE, SIMULATED
from embryo_core.server.login import LOGOUT
from embryo_core.server.start import DEMO_VARIABLE
from embryo_core.services import demo_workspace
from embryo_core.services.job_requests import DemoJob

STYLE_SHEETS = ("style.css", "cards.css", "lists.css")


def enter() -> Visit:
    """Begin a run of the app. It stops here if the login has ended."""
    st.set_page_config("Embryo Core", assets.read("icon.svg"), "wide")
    # The demo is in the address too, so that a reload stays in it.
    starts_in_demo = os.environ.get(DEMO_VARIABLE) or st.query_params.get("demo")
    st.session_state.setdefault(session.IN_DEMO, bool(starts_in_demo))
    if st.query_params.get("demo") and not session.is_in_demo():
        # Back has led into the demo, where a real patient must never appear.
        st.session_state.clear()
        st.session_state[session.IN_DEMO] = True
    try:
        return session.visit(active=True)
    except UserError as error:
        text.notice(str(error), "error")
        st.stop()


def show(visit: Visit, page: StreamlitPage, groups: Mapping[str, StreamlitPage]) -> None:
    """Run the page inside the frame. Whatever it raises becomes a notice.

    `groups` has the first page of each group in the navigation.
    """
    session.begin_run(page.url_path)
    st.logo(assets.read("logo.svg"), size="large")
    styles = [*map(assets.read, STYLE_SHEETS), *map(_group_heading, groups, groups.values())]
    st.html(f"<style>{''.join(styles)}</style>")
    is_demo = demo_workspace.is_demo(visit.workspace)
    if is_demo:
        _mark_demo()
    body = st.container()
    _footer(visit.user)
    st.html(f"<script>{assets.read('page.js')}</script>", unsafe_allow_javascript=True)
    message_slot = st.empty()
    _show_message(message_slot, session.take_message())
    with body:
        try:
            if is_demo and not demo_workspace.is_built(visit.workspace):
                _build_demo(visit)
            else:
                page.run()
        except Exception as error:
            text.notice(explain_and_log(error), "error")
    # Its place is no longer on the page.
    _show_message(message_slot, session.take_message(placed_too=True))


def _show_message(slot: DeltaGenerator, message: session.Message | None) -> None:
    if message:
        with slot:
            text.answer(message.text, message.kind)


def _group_heading(heading: str, first: StreamlitPage) -> str:
    """Streamlit's own groups are menus, which would put every page two clicks away."""
    link = f'[data-testid="stTopNavLink"][href$="/{first.url_path}"]'
    return f'[data-testid="stTopNavLinkContainer"]:has({link}) {{ --ec-group: "{heading}"; }}'


def _mark_demo() -> None:
    # A simulated workspace can also be restored as the lab's own, which is not the demo's address.
    if session.is_in_demo():
        st.query_params["demo"] = "1"
    with st.container(horizontal=True, vertical_alignment="center"):
        text.notice(SIMULATED, "warning")
        st.button("Leave the demo", on_click=session.switch_workspace, args=[False])


def _build_demo(visit: Visit) -> None:
    title = "Building the simulated clinic"
    text.title(
        title,
        "It draws the embryos and trains on them with the real recipes, once, in a minute or two.",
    )
    job_widgets.wait_for(visit, "demo", title, DemoJob())


def _footer(user: User) -> None:
    account = ""
    if user.name != OWNER.name:
        name = text.tag(user.name, element="span")
        account = f'<span>{name} · <a href="{LOGOUT}" target="_self">Log out</a></span>'
        st.html(f"<script>{assets.read('watch_login.js')}</script>", unsafe_allow_javascript=True)
    st.html(f'<div class="ec-footer ec-muted"><span>{NOTICE}</span>{account}</div>')
