"""A tab belongs to the login and the role that it was opened with: its badge.

A browser's tabs share one cookie. Without the badge, a tab that one person left open would go on
with the next person's login, showing what was drawn for the first and acting in either's name.
"""

import threading

from cachetools import LRUCache
from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse, Response

from embryo_core.common.files import digest_of
from embryo_core.services import accounts, logins
from embryo_core.storage.workspace import Workspace

ROUTE = "/login/badge"
HEADER = "X-Embryo-Badge"
"""In which watch_login.js names the tab's badge, with each request."""
WITHOUT_ACCOUNTS = "nobody/admin"
MOST_SESSIONS = 10_000

_by_session: LRUCache[str, str] = LRUCache(MOST_SESSIONS)
_lock = threading.Lock()


def badge_of(workspace: Workspace, token: str) -> str:
    """Empty if the login has ended. Scripts read it, so it does not give the token away."""
    if not accounts.exist(workspace):
        return WITHOUT_ACCOUNTS
    user = logins.user_of(workspace, token)
    return f"{digest_of(f'badge {token}'.encode())}/{user.role}" if user else ""


def badge_of_session(session: str, token: str) -> str:
    """One of Streamlit's sessions keeps the badge that it had when it first asked."""
    with _lock:
        badge = _by_session.get(session)
    if badge is None:
        with Workspace.at_home() as workspace:
            badge = badge_of(workspace, token)
        with _lock:
            _by_session[session] = badge
    return badge


def may_wear(connection: HTTPConnection, badge: str) -> bool:
    """Whether the tab that is asking has had no other. The connection has this one from now on."""
    earlier = {connection.headers.get(HEADER), connection.scope.setdefault(HEADER, badge)}
    # A websocket that connects again names the session to resume among its subprotocols.
    with _lock:
        earlier.update(_by_session.get(name) for name in connection.scope.get("subprotocols", ()))
    return earlier <= {None, badge}


def badge_worn(request: Request) -> str:
    """That with which the guard let it in."""
    return str(request.scope[HEADER])


def tell_badge(request: Request) -> Response:
    """Asking does not count as use of the login."""
    return PlainTextResponse(badge_worn(request))
