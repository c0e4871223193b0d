"""Who is visiting. The form is plain HTML, so that nothing of the app is served before it."""

from collections.abc import Mapping
from html import escape
from pathlib import Path
from string import Template
from typing import NamedTuple
from urllib.parse import parse_qs

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from embryo_core.common.errors import UserError
from embryo_core.records.roles import OWNER, User
from embryo_core.records.words import NOTICE
from embryo_core.server.bodies import short_body
from embryo_core.services import accounts, demo_workspace, logins
from embryo_core.storage.workspace import Workspace

COOKIE = "embryo_login"
LOGIN = "/login"
LOGOUT = "/logout"
FORM = Path(__file__).with_name("login.html")


class Visit(NamedTuple):
    """The first two arguments of a service, as in `cohorts.search(*visit, text)`."""

    workspace: Workspace
    user: User


def names_demo(query: Mapping[str, str]) -> bool:
    """Whether an address is on the demo's side."""
    return query.get("demo") == "1"


def on_same_side(path: str, connection: HTTPConnection) -> str:
    """So that logging in again does not lead from the demo to real patients."""
    return f"{path}?demo=1" if names_demo(connection.query_params) else path


def open_visit(token: str, in_demo: bool, active: bool = False) -> Visit:
    """The visit of whoever has this login. `active` counts as use, and puts off its expiry."""
    workspace = Workspace.at_home()
    user = logins.user_of(workspace, token, active) if accounts.exist(workspace) else OWNER
    if user is None:
        raise UserError("Your login has ended. Reload the page to log in again.")
    if in_demo:
        workspace = demo_workspace.open_demo(workspace)
    return Visit(workspace, user)


def show_form(request: Request) -> Response:
    with Workspace.at_home() as workspace:
        if accounts.exist(workspace):
            return _form()
    return RedirectResponse(on_same_side("/", request), 303)


async def log_in(request: Request) -> Response:
    body = await short_body(request)
    if body is None:
        return _form("That is too long for a name and a password.", 413)
    try:
        token = await run_in_threadpool(_token_for, body)
    except UserError as error:
        return _form(str(error), 401)
    response = RedirectResponse(on_same_side("/", request), 303)
    is_encrypted = request.url.scheme == "https"
    response.set_cookie(COOKIE, token, httponly=True, samesite="strict", secure=is_encrypted)
    return response


def log_out(request: Request) -> Response:
    with Workspace.at_home() as workspace:
        logins.log_out(workspace, request.cookies.get(COOKIE, ""))
    response = RedirectResponse(LOGIN, 303)
    response.delete_cookie(COOKIE)
    return response


def _token_for(filled_form: bytes) -> str:
    fields = parse_qs(filled_form.decode(errors="replace"))
    name = fields.get("name", [""])[0]
    password = fields.get("password", [""])[0]
    with Workspace.at_home() as workspace:
        return logins.log_in(workspace, name.strip(), password)


def _form(message: str = "", status: int = 200) -> Response:
    template = Template(FORM.read_text(encoding="utf-8"))
    return HTMLResponse(template.substitute(message=escape(message), notice=NOTICE), status)
