"""The forms that take a password. They are plain HTML, so the app's sessions never hold one."""

from collections import defaultdict
from collections.abc import Mapping
from html import escape
from pathlib import Path
from string import Template
from typing import NamedTuple
from urllib.parse import parse_qsl

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from embryo_core.records.words import NOTICE
from embryo_core.server.bodies import short_body
from embryo_core.services.logins import SHORTEST_PASSWORD

PAGE = Path(__file__).with_name("login.html")
LOGIN_FIELDS = """
  <label>Name <input name="name" autocomplete="username" autofocus required></label>
  <label>Password
    <input name="password" type="password" autocomplete="current-password" required></label>
  <button>Log in</button>"""
PASSWORD_FIELDS = """
  <label>Name <input name="name" autocomplete="username" value="{name}" readonly></label>
  <label>Present password
    <input name="present" type="password" autocomplete="current-password" autofocus required>
  </label>
  <label>New password ({shortest}+ characters)
    <input name="new" type="password" autocomplete="new-password" minlength="{shortest}" required>
  </label>
  <label>The new one again
    <input name="again" type="password" autocomplete="new-password" required></label>
  <button>Change password</button>"""


class Link(NamedTuple):
    label: str
    address: str


def for_login(message: str = "", status: int = 200, link: Link | None = None) -> Response:
    return _page("Log in to Embryo Core", LOGIN_FIELDS, message, status, link)


def for_password(name: str, back: Link, message: str = "", status: int = 200) -> Response:
    fields = PASSWORD_FIELDS.format(name=escape(name), shortest=SHORTEST_PASSWORD)
    return _page("Change your password", fields, message, status, back)


def password_changed(back: Link) -> Response:
    message = "Your password has been changed, and your logins in other browsers have ended."
    return _page("Password changed", "", message, 200, back)


async def filled_in(request: Request) -> Mapping[str, str] | None:
    """A field that is missing is empty. None if it is all too long."""
    body = await short_body(request)
    return None if body is None else defaultdict(str, parse_qsl(body.decode(errors="replace")))


def _page(title: str, fields: str, message: str, status: int, link: Link | None) -> Response:
    anchor = f'<a href="{escape(link.address)}">{escape(link.label)}</a>' if link else ""
    page = Template(PAGE.read_text(encoding="utf-8")).substitute(
        title=title, fields=fields, message=escape(message), link=anchor, notice=NOTICE
    )
    return HTMLResponse(page, status)
