"""The one gate in front of everything: pages, the websocket, uploads, media and downloads."""

import ipaddress
import os
import socket
from contextlib import closing
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from embryo_core.server.login import COOKIE, LOGIN
from embryo_core.services import accounts
from embryo_core.storage.workspace import Workspace

NAMES_VARIABLE = "EMBRYO_HOSTS"
EVERYWHERE = ("0.0.0.0", "::")
OPEN_PATHS = (LOGIN, "/_stcore/health")
HEADERS = {
    # The browser may load nothing from elsewhere, whatever finds its way onto a page.
    "Content-Security-Policy": (
        "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none';"
        " form-action 'self'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
POLICY_VIOLATION = 1008


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _is_ours(connection: HTTPConnection, has_accounts: bool) -> bool:
    """A foreign Host is another site pointing its name here; a foreign Origin, its page asking."""
    host, origin = connection.headers.get("host", "").lower(), connection.headers.get("origin")
    try:
        name = urlsplit(f"//{host}").hostname or ""
        if origin is not None and urlsplit(origin.lower()).netloc != host:
            return False
    except ValueError:
        return False
    if not has_accounts:
        return (
            is_loopback(name)
            and connection.client is not None
            and is_loopback(connection.client.host)
        )
    given = os.environ.get(NAMES_VARIABLE, "").lower().split(",")
    own = socket.gethostname().lower(), (connection.scope.get("server") or [None])[0]
    return bool(name) and (is_loopback(name) or name in (*given, *own))


def _refusal(connection: HTTPConnection) -> Response | None:
    with closing((workspace := Workspace()).db):
        has_accounts = accounts.exist(workspace)
        if not _is_ours(connection, has_accounts):
            return PlainTextResponse(
                "This dashboard is not served under that name or to that address.", 403
            )
        if not has_accounts or connection.scope["path"] in OPEN_PATHS:
            return None
        if accounts.user_of(workspace, connection.cookies.get(COOKIE, "")):
            return None
    if "text/html" in connection.headers.get("accept", ""):
        return RedirectResponse(LOGIN, 303)
    return PlainTextResponse("Log in first.", 401)


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        connection = HTTPConnection(scope)
        refusal = _refusal(connection)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                if not scope["path"].startswith("/static/"):
                    headers["Cache-Control"] = "no-store"
            await send(message)

        async def receive_guarded() -> Message:
            """A login may end while its websocket is open."""
            message = await receive()
            if message["type"] == "websocket.receive" and _refusal(connection):
                await send({"type": "websocket.close", "code": POLICY_VIOLATION})
                return {"type": "websocket.disconnect", "code": POLICY_VIOLATION}
            return message

        if refusal and scope["type"] == "websocket":
            return await send({"type": "websocket.close", "code": POLICY_VIOLATION})
        return await (refusal or self.app)(scope, receive_guarded, send_guarded)
