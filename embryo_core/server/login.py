"""Who is visiting. The form is plain HTML, so that nothing of the app is served before it."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import RedirectResponse, Response

from embryo_core.common.errors import UserError
from embryo_core.common.failures import explain_and_log
from embryo_core.records.roles import OWNER, User
from embryo_core.server import login_forms
from embryo_core.services import accounts, demo_workspace, logins
from embryo_core.storage.workspace import Workspace

COOKIE = "embryo_login"
LOGIN = "/login"
LOGOUT = "/logout"
PASSWORD = "/password"
# One of our pages, with its query. No browser can take it for another site.
PAGE_ADDRESS = re.compile(r"/(?!login|logout)\w*(\?[\w=&%+.-]*)?", re.ASCII)


class LoginEndedError(UserError):
    def __init__(self) -> None:
        super().__init__("Your login has ended. Reload the page to log in again.")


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


def form_address(connection: HTTPConnection) -> str:
    """That of the form, which leads on to the page that was asked for."""
    path, query = connection.url.path, connection.url.query
    asked = f"{path}?{query}" if query else path
    if asked == "/" or not PAGE_ADDRESS.fullmatch(asked):
        return on_same_side(LOGIN, connection)
    return f"{LOGIN}?{urlencode({'next': asked})}"


def open_visit(token: str, in_demo: bool, active: bool = False) -> Visit:
    """The visit of whoever has this login. `active` counts as use, and puts off its expiry."""
    workspace = Workspace.at_home()
    user = logins.user_of(workspace, token, active) if accounts.exist(workspace) else OWNER
    if user is None:
        raise LoginEndedError
    if in_demo:
        workspace = demo_workspace.open_demo(workspace)
    return Visit(workspace, user)


def show_form(request: Request) -> Response:
    with Workspace.at_home() as workspace:
        if not accounts.exist(workspace):
            return RedirectResponse(_destination(request), 303)
        logins.end_expired(workspace)
        user = logins.user_of(workspace, request.cookies.get(COOKIE, ""))
    if user is None:
        return login_forms.for_login()
    return login_forms.for_login(
        link=login_forms.Link(f"Go on as {user.name}", _destination(request))
    )


async def log_in(request: Request) -> Response:
    fields = await login_forms.filled_in(request)
    if fields is None:
        return login_forms.for_login("That is too long for a name and a password.", 413)
    try:
        token = await run_in_threadpool(_token_for, fields, request.cookies.get(COOKIE, ""))
    except Exception as error:
        return login_forms.for_login(explain_and_log(error), 401)
    response = RedirectResponse(_destination(request), 303)
    is_encrypted = request.url.scheme == "https"
    response.set_cookie(COOKIE, token, httponly=True, samesite="strict", secure=is_encrypted)
    return response


def log_out(request: Request) -> Response:
    with Workspace.at_home() as workspace:
        logins.log_out(workspace, request.cookies.get(COOKIE, ""))
    response = RedirectResponse(on_same_side(LOGIN, request), 303)
    response.delete_cookie(COOKIE)
    return response


def _destination(request: Request) -> str:
    asked = request.query_params.get("next", "")
    return asked if PAGE_ADDRESS.fullmatch(asked) else on_same_side("/", request)


def _token_for(fields: Mapping[str, str], held: str) -> str:
    with Workspace.at_home() as workspace:
        return logins.log_in(workspace, fields["name"].strip(), fields["password"], held)
