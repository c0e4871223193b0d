"""What is kept between one run of a page and the next: the workspace, a message, the cohort."""

import secrets
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from embryo_core.common.failures import explain_and_log
from embryo_core.common.files import digest_of
from embryo_core.dashboard import text
from embryo_core.dashboard.text import NoticeKind
from embryo_core.records.cohort import Cohort
from embryo_core.server import downloads, login, tabs
from embryo_core.server.login import Visit
from embryo_core.services import cohorts, demo_workspace

IN_DEMO = "in_demo"
IS_SIMULATED = "is_simulated"
MESSAGE = "message"
COHORT = "cohort"
# Not COHORT, which Streamlit may leave in the address of the page before Compare.
TRANSFERS_OF = "transfers_of"
ON_THIS_PAGE = "on-this-page"
SECRET, OFFERS, EARLIER_OFFERS = "secret", "offers", "earlier-offers"
# A longer number in the address might not fit SQLite's integers.
MOST_DIGITS = 15


class Message(NamedTuple):
    """How an action ended."""

    text: str
    kind: NoticeKind
    place: str = ""
    """Where on the page it belongs. With none, it floats beside the button that was pressed."""


def visit(active: bool = False) -> Visit:
    """This browser's workspace and user. `active` counts as use of the login."""
    return login.open_visit(_login_token(), is_in_demo(), active)


def _login_token() -> str:
    return st.context.cookies.get(login.COOKIE, "")


def badge() -> str:
    """That of the login and role that this tab was opened with. Empty if it had ended by then."""
    context = get_script_run_ctx()
    return tabs.badge_of_session(context.session_id if context else "", _login_token())


def is_in_demo() -> bool:
    return bool(st.session_state.get(IN_DEMO))


def is_simulated() -> bool:
    """Also outside the demo's address, if a simulated workspace is served as the lab's own."""
    return bool(st.session_state.get(IS_SIMULATED))


def begin_run(visit: Visit, page: str) -> None:
    st.session_state[IS_SIMULATED] = demo_workspace.is_demo(visit.workspace)
    if is_in_demo():
        # Streamlit drops the query on the way to another page.
        st.query_params["demo"] = "1"
    if st.session_state.get(ON_THIS_PAGE, {}).get("page") != page:
        st.session_state[ON_THIS_PAGE] = {"page": page, SECRET: secrets.token_hex(), OFFERS: []}
    kept = on_this_page()
    if kept[OFFERS]:
        # The last run's buttons are on the screen until this one has drawn its own.
        kept[EARLIER_OFFERS], kept[OFFERS] = kept[OFFERS], []


def offer_file(key: str, make: Callable[[], bytes]) -> str:
    """Returns its address, which is the same in each run."""
    kept, offer = on_this_page(), downloads.Offer(make, badge())
    kept[OFFERS].append(offer)
    return downloads.address_for(digest_of(f"{kept[SECRET]}/{key}".encode()), offer)


def on_this_page() -> dict[str, Any]:
    """For what must outlast a widget that is not drawn for a while, but not the visit to a page."""
    kept: dict[str, Any] = st.session_state[ON_THIS_PAGE]
    return kept


def keep_to_addressed_side() -> None:
    """A session stays on the side that it was opened on. Crossing over loads the page anew."""
    if login.names_demo(st.query_params) and not is_in_demo():
        # However that came about, a real patient must never appear under the demo's address.
        st.session_state.clear()
        st.session_state[IN_DEMO] = True


def action(work: Callable[[], object], done: str = "", beside: str = "") -> Callable[[], None]:
    """A widget's callback, which leaves `done` or the user's mistake as the message.

    It holds what was on the screen when the widget was drawn, so that an edit made from a stale
    page is noticed. With `beside`, a mistake is shown where `show_mistake` is given that place.
    """
    # A second click that comes before the page has been drawn again calls the same callback,
    # perhaps on another thread.
    lock, is_done = threading.Lock(), False

    def callback() -> None:
        nonlocal is_done
        try:
            with lock:
                if not is_done:
                    work()
                    is_done = True
        except Exception as error:
            st.session_state[MESSAGE] = Message(explain_and_log(error), "error", beside)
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


def leave_message(words: str, kind: NoticeKind = "info") -> None:
    """For the next run, of this page or another."""
    st.session_state[MESSAGE] = Message(words, kind)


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


def cohort_in_address(name: str = COHORT) -> int | None:
    in_address = st.query_params.get(name, "")
    return int(in_address) if in_address.isdecimal() and len(in_address) <= MOST_DIGITS else None


def _chosen_number(visit: Visit) -> int | None:
    if in_address := cohort_in_address():
        return in_address
    if st.session_state.get(COHORT) and cohorts.has_embryos(*visit, st.session_state[COHORT]):
        return int(st.session_state[COHORT])
    # The demo always opens on the cohort that it began with.
    first = cohorts.search(*visit, demo_workspace.FIRST_PATIENT, 1) if is_simulated() else []
    found = first or cohorts.search(*visit, limit=1)
    return found[0].id if found else None


def address_of(number: int, page: str = "compare") -> str:
    """Of a cohort, for a link that may be opened in another tab."""
    name = TRANSFERS_OF if page == "outcomes" else COHORT
    return f"/{page}?{name}={number}{'&demo=1' if is_in_demo() else ''}"
