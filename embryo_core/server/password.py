"""The routes by which users change their own password."""

from collections.abc import Mapping

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from embryo_core.common.errors import UserError
from embryo_core.common.failures import explain_and_log
from embryo_core.server import login, login_forms
from embryo_core.services import logins
from embryo_core.storage.workspace import Workspace


def show_form(request: Request, message: str = "", status: int = 200) -> Response:
    with Workspace.at_home() as workspace:
        user = logins.user_of(workspace, request.cookies.get(login.COOKIE, ""))
    if user is None:
        return RedirectResponse(login.on_same_side(login.LOGIN, request), 303)
    return login_forms.for_password(user.name, _way_back(request), message, status)


async def change(request: Request) -> Response:
    fields = await login_forms.filled_in(request)
    if fields is None:
        return show_form(request, "That is too long for a password.", 413)
    try:
        await run_in_threadpool(_change, fields, request.cookies.get(login.COOKIE, ""))
    except Exception as error:
        return show_form(request, explain_and_log(error), 400)
    return login_forms.password_changed(_way_back(request))


def _change(fields: Mapping[str, str], token: str) -> None:
    with Workspace.at_home() as workspace:
        user = logins.user_of(workspace, token)
        if user and user.name != fields["name"]:
            raise UserError(f"This browser is now logged in as {user.name}. Nothing was changed.")
        if fields["new"] != fields["again"]:
            raise UserError("The two new passwords differ.")
        logins.change_password(workspace, token, fields["present"], fields["new"])


def _way_back(request: Request) -> login_forms.Link:
    return login_forms.Link("Back to the dashboard", login.on_same_side("/", request))
