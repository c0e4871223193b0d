"""What is kept between one run of a page and the next: the workspace, a message, the cohort."""

from collections.abc import Callable
from typing import NamedTuple

import streamlit as st

from embryo_core.common.errors import UserError
from embryo_core.dashboard import text
from embryo_core.dashboard.text import NoticeKind
from embryo_core.records.cohort import Cohort
from embryo_core.server import login
from embryo_core.server.login import Visit
from embryo_core.services import cohorts

IN_DEMO = "in_demo"
MESSAGE = "message"
COHORT = "cohort"
# A longer number in the address might not fit SQLite's integers.
MOST_DIGITS = 15


class Message(NamedTuple):
    """How an action ended."""

    text: str
    kind: NoticeKind
    place: str = ""
    """Where on the page it belongs, if not at the top."""


def visit(active: bool = False) -> Visit:
    """This browser's workspace and user. `active` counts as use of the login."""
    token = st.context.cookies.get(login.COOKIE, "")
    return login.open_visit(token, bool(st.session_state.get(IN_DEMO)), active)


def switch_workspace(to_demo: bool) -> None:
    """Nothing chosen in one workspace may carry over to the other."""
    st.session_state.clear()
    st.query_params.clear()
    st.session_state[IN_DEMO] = to_demo


def action(work: Callable[[], object], done: str = "", beside: str = "") -> Callable[[], None]:
    """A widget's callback, which leaves `done` or the user's mistake as the message.

    It holds what was on the screen when the widget was drawn, so that an edit made from a stale
    page is noticed. With `beside`, a mistake is shown where `show_mistake` is given that place.
    """

    def callback() -> None:
        try:
            work()
        except UserError as error:
            st.session_state[MESSAGE] = Message(str(error), "error", beside)
        else:
            if done:
                leave_message(done)

    return callback


def show_mistake(place: str) -> None:
    # Always there, so that a mistake does not move the page's elements and reset them.
    slot = st.empty()
    message: Message | None = st.session_state.get(MESSAGE)
    if message and message.place == place:
        del st.session_state[MESSAGE]
        with slot:
            text.notice(message.text, message.kind)


def leave_message(words: str) -> None:
    """For the top of the next page."""
    st.session_state[MESSAGE] = Message(words, "info")


def take_message(placed_too: bool = False) -> Message | None:
    """The last action's message, which is shown only once."""
    message: Message | None = st.session_state.get(MESSAGE)
    if message is None or (message.place and not placed_too):
        return None
    del st.session_state[MESSAGE]
    return message


def open_cohort(number: int, page: str = "compare") -> None:
    st.session_state[COHORT] = number
    st.switch_page(f"pages/{page}.py", query_params={COHORT: str(number)})


def follow_if_emptied(visit: Visit, destination: int | None) -> None:
    """After a correction: if the cohort on show has no embryo left, go where they went."""
    shown = st.session_state.get(COHORT)
    if shown and destination and not cohorts.has_embryos(*visit, shown):
        st.query_params[COHORT] = str(destination)


def forget_cohort() -> None:
    st.session_state.pop(COHORT, None)


def chosen_cohort(visit: Visit) -> Cohort | None:
    """The one in the address, else the one last shown, else the newest."""
    number = _chosen_number(visit)
    if not number:
        return None
    # If it has been erased, `find` raises, and the next page must not ask for it again.
    forget_cohort()
    cohort = cohorts.find(*visit, number)
    st.session_state[COHORT] = number
    st.query_params[COHORT] = str(number)
    return cohort


def _chosen_number(visit: Visit) -> int | None:
    in_address = st.query_params.get(COHORT, "")
    if in_address.isdecimal() and len(in_address) <= MOST_DIGITS:
        return int(in_address)
    if st.session_state.get(COHORT):
        return int(st.session_state[COHORT])
    newest = cohorts.search(*visit, limit=1)
    return newest[0].id if newest else None
