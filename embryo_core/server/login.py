"""The login form, which is plain HTML so that nothing of the app is served before it."""

from html import escape
from pathlib import Path
from string import Template
from urllib.parse import parse_qs

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from embryo_core.common.errors import UserError
from embryo_core.records.roles import OWNER, User
from embryo_core.records.words import NOTICE
from embryo_core.services import accounts
from embryo_core.storage.workspace import Workspace

COOKIE, LOGIN, LOGOUT = "embryo_login", "/login", "/logout"
LONGEST_FORM = 10_000


def asset(name: str) -> str:
    return (Path(__file__).parents[1] / "dashboard/assets" / name).read_text(encoding="utf-8")


def open_as(token: str, active: bool = False) -> Workspace:
    """The workspace as the user whose login this is."""
    workspace = Workspace()
    user: User | None = (
        accounts.user_of(workspace, token, active) if accounts.exist(workspace) else OWNER
    )
    if user is None:
        raise UserError("Your login has ended. Reload the page to log in again.")
    workspace.user = user
    return workspace


def _form(message: str = "", status: int = 200) -> Response:
    return HTMLResponse(
        Template(asset("login.html")).substitute(message=escape(message), notice=NOTICE), status
    )


async def log_in(request: Request) -> Response:
    if request.method != "POST":
        return _form() if accounts.exist(Workspace()) else RedirectResponse("/", 303)
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > LONGEST_FORM:
            return _form("That is too long for a name and a password.", 413)
    form = parse_qs(body.decode(errors="replace"))
    name, password = (form.get(field, [""])[0] for field in ("name", "password"))
    try:
        token = await run_in_threadpool(
            lambda: accounts.log_in(Workspace(), name.strip(), password)
        )
    except UserError as error:
        return _form(str(error), 401)
    response = RedirectResponse("/", 303)
    response.set_cookie(
        COOKIE, token, httponly=True, samesite="strict", secure=request.url.scheme == "https"
    )
    return response


def log_out(request: Request) -> Response:
    accounts.log_out(Workspace(), request.cookies.get(COOKIE, ""))
    response = RedirectResponse(LOGIN, 303)
    response.delete_cookie(COOKIE)
    return response
