"""The one gate in front of everything: pages, the websocket, uploads, media and downloads."""

import ipaddress
import os
import socket
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from embryo_core.common.failures import explain_and_log
from embryo_core.server import tabs
from embryo_core.server.login import COOKIE, LOGIN, form_address
from embryo_core.services import accounts
from embryo_core.storage.workspace import Workspace

NAMES_VARIABLE = "EMBRYO_HOSTS"
CANNOT_OPEN = "The workspace cannot be opened. `embryo verify`, on its computer, says why."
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
# The websocket protocol's code for closing, from RFC 6455.
POLICY_VIOLATION = 1008


class Guard:
    """ASGI middleware that lets through only our own pages' requests, and only with a login."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return
        connection = HTTPConnection(scope)
        try:
            refusal = _refusal(connection)
        except Exception as error:
            # Who is asking cannot be told, so they are not told where the workspace lies.
            explain_and_log(error)
            refusal = PlainTextResponse(CANNOT_OPEN, 503)
        if refusal is None:
            checked = _checking_each_message(connection, receive, send)
            await self.app(scope, checked, _with_headers(scope, send))
        elif scope["type"] == "websocket":
            await _close_websocket(send)
        else:
            await refusal(scope, receive, _with_headers(scope, send))


def is_loopback(host: str) -> bool:
    """Whether the name or address can only mean this computer."""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _refusal(connection: HTTPConnection) -> Response | None:
    """What to answer in place of the app, or None if the request may pass."""
    if _is_in_the_clear(connection):
        return PlainTextResponse("Other computers are served over https only.", 403)
    with Workspace.at_home() as workspace:
        has_accounts = accounts.exist(workspace)
        if not _is_ours(connection, has_accounts):
            return PlainTextResponse(
                "This dashboard is not served under that name or to that address.", 403
            )
        if connection.scope["path"] in OPEN_PATHS:
            return None
        badge = tabs.badge_of(workspace, connection.cookies.get(COOKIE, ""))
    if badge and tabs.may_wear(connection, badge):
        return None
    if badge:
        return PlainTextResponse("This page belongs to another login. Reload it.", 401)
    if "text/html" in connection.headers.get("accept", ""):
        return RedirectResponse(form_address(connection), 303)
    return PlainTextResponse("Log in first.", 401)


def _is_in_the_clear(connection: HTTPConnection) -> bool:
    """Whether it crossed a network unencrypted, on its way to us or to a proxy in front of us."""
    if connection.scope.get("scheme") in ("https", "wss"):
        return False
    is_remote = connection.client is not None and not is_loopback(connection.client.host)
    return is_remote or connection.headers.get("x-forwarded-proto") in ("http", "ws")


def _is_ours(connection: HTTPConnection, has_accounts: bool) -> bool:
    """A foreign Host is another site pointing its name here; a foreign Origin, its page asking."""
    host = connection.headers.get("host", "").lower()
    origin = connection.headers.get("origin")
    try:
        name = urlsplit(f"//{host}").hostname
        is_same_origin = origin is None or urlsplit(origin.lower()).netloc == host
    except ValueError:
        return False
    if not name or not is_same_origin:
        return False
    if has_accounts:
        return is_loopback(name) or name in _served_names(connection)
    client = connection.client
    return is_loopback(name) and client is not None and is_loopback(client.host)


def _served_names(connection: HTTPConnection) -> list[str]:
    """Those given to `embryo serve`, this computer's, and the address that was reached."""
    names = os.environ.get(NAMES_VARIABLE, "").lower().split(",")
    names.append(socket.gethostname().lower())
    if connection.scope.get("server"):
        address, _port = connection.scope["server"]
        names.append(address)
    return names


def _with_headers(scope: Scope, send: Send) -> Send:
    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.update(HEADERS)
            if not scope["path"].startswith("/static/"):
                headers["Cache-Control"] = "no-store"
        await send(message)

    return send_with_headers


def _checking_each_message(connection: HTTPConnection, receive: Receive, send: Send) -> Receive:
    """A login may end, or get another role, while its websocket is open."""

    async def receive_checked() -> Message:
        message = await receive()
        if message["type"] == "websocket.receive" and _refusal(connection):
            await _close_websocket(send)
            return {"type": "websocket.disconnect", "code": POLICY_VIOLATION}
        return message

    return receive_checked


async def _close_websocket(send: Send) -> None:
    await send({"type": "websocket.close", "code": POLICY_VIOLATION})
