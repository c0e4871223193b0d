"""What surrounds every page: style, the demo's mark, messages, errors and the notice."""

import json
from collections.abc import Mapping

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.navigation.page import StreamlitPage

from embryo_core.common.errors import UserError
from embryo_core.common.failures import explain_and_log
from embryo_core.dashboard import assets, session, text, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.records.roles import OWNER, User
from embryo_core.records.words import NOTICE, SIMULATED
from embryo_core.server import demo_side, tabs
from embryo_core.server.login import LOGOUT, PASSWORD, LoginEndedError
from embryo_core.services import demo_workspace, logins, upkeep

STYLE_SHEETS = ("style.css", "cards.css", "lists.css")


def enter() -> Visit:
    """Begin a run of the app. If the login has ended, it stops and leads to the form."""
    st.set_page_config("Embryo Core", assets.read("icon.svg"), "wide")
    session.keep_to_addressed_side()
    if session.is_in_demo():
        _run_script("demo_address.js")
    else:
        # From now on the bare address is the lab's Home, where a reload must stay.
        demo_side.lead_in(False)
    try:
        # Before the visit, so that the tab is never taken to have a newer role than it shows.
        session.badge()
        return session.visit(active=True)
    except LoginEndedError:
        _watch_login(at_once=True)
        st.stop()
    except UserError as error:
        text.notice(str(error), "error")
        st.stop()


def show(visit: Visit, page: StreamlitPage, groups: Mapping[str, StreamlitPage]) -> None:
    """Run the page inside the frame. Whatever it raises becomes a notice.

    `groups` has the first page of each group in the navigation.
    """
    session.begin_run(visit, page.url_path)
    st.logo(assets.read("logo.svg"), size="large")
    styles = [*map(assets.read, STYLE_SHEETS), *map(_group_heading, groups, groups.values())]
    st.html(f"<style>{''.join(styles)}</style>")
    above = st.container()
    if session.is_simulated():
        with above:
            _mark_demo()
    body = st.container()
    _footer(visit.user)
    _run_script("page.js")
    message_slot = st.empty()
    _show_message(message_slot, session.take_message())
    with body:
        try:
            with above:
                text.notices(upkeep.worries(*visit), "warning")
            if session.is_simulated() and not demo_workspace.is_built(visit.workspace):
                _run_while_filling(visit, page, above)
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
    address = f':is([href$="/{first.url_path}"], [href*="/{first.url_path}?"])'
    link = f'[data-testid="stTopNavLink"]{address}'
    return f'[data-testid="stTopNavLinkContainer"]:has({link}) {{ --ec-group: "{heading}"; }}'


def _run_script(name: str) -> None:
    st.html(f"<script>{assets.read(name)}</script>", unsafe_allow_javascript=True)


def _mark_demo() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        text.notice(SIMULATED, "warning")
        if session.is_in_demo():
            widgets.link_to_other_side("Leave the demo", demo_side.WAY_OUT)


def _run_while_filling(visit: Visit, page: StreamlitPage, above: DeltaGenerator) -> None:
    # It brings in the simulation, for which no other visit need wait.
    from embryo_core.dashboard import demo_filling

    demo_filling.go_on(visit)
    is_held_back = demo_filling.is_held_back(visit, page.url_path)
    with above:
        demo_filling.show_progress(page.url_path if is_held_back else None)
    if is_held_back:
        demo_filling.show_in_place_of(page.url_path, page.title)
    else:
        page.run()


def _footer(user: User) -> None:
    account = ""
    if user.name != OWNER.name:
        name = text.tag(user.name, element="span")
        links = {PASSWORD: "Change password", LOGOUT: "Log out"}
        anchors = [f'<a href="{path}" target="_self">{label}</a>' for path, label in links.items()]
        account = f'<span class="ec-account">{" · ".join([name, *anchors])}</span>'
    _watch_login()
    st.html(f'<div class="ec-footer ec-muted"><span>{NOTICE}</span>{account}</div>')


def _watch_login(at_once: bool = False) -> None:
    """Also with no accounts, since the first may be added while this tab is open."""
    settings = {
        "badge": session.badge(),
        "route": tabs.ROUTE,
        "header": tabs.HEADER,
        "idleSeconds": logins.IDLE_SECONDS,
        "atOnce": at_once,
    }
    script = f"{assets.read('watch_login.js')}watchLogin({json.dumps(settings)});"
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
