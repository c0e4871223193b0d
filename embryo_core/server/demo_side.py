"""The demo's side of the dashboard, which is every address with `demo=1`."""

import os

from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from embryo_core.records.roles import Right, User
from embryo_core.server import login

VARIABLE = "EMBRYO_DEMO"
"""Set while the bare address leads into the demo."""
# Not the bare address, which may lead back in.
WAY_OUT = "/?demo=0"


def way_in(user: User) -> str:
    return "/compare?demo=1" if user.may(Right.SEE_PATIENTS) else "/?demo=1"


def lead_in(is_on: bool) -> None:
    os.environ[VARIABLE] = "1" if is_on else ""


class LeadIn:
    """ASGI middleware for `embryo serve --demo`. It stands behind the guard."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_bare = scope["type"] == "http" and scope["path"] == "/" and not scope["query_string"]
        if not (is_bare and os.environ.get(VARIABLE)):
            await self.app(scope, receive, send)
            return
        visit = login.open_visit(Request(scope).cookies.get(login.COOKIE, ""), in_demo=False)
        visit.workspace.close()
        await RedirectResponse(way_in(visit.user), 303)(scope, receive, send)
