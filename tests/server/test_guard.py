import re
import socket
import subprocess
import sys
from urllib.parse import urlencode

import pytest
from starlette.datastructures import Headers
from starlette.requests import HTTPConnection

from embryo_core.records.roles import OWNER, Role
from embryo_core.server import guard, tabs
from embryo_core.server.login import COOKIE
from embryo_core.services import accounts, logins
from tests.helpers import BIN, ROOT, embryo
from tests.serving import serving

WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec_WebSocket_Version": "13",
    "Sec_WebSocket_Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
STREAM = "/_stcore/stream"
PASSWORD = "correct horse"
WAYS_TO_START = {
    "serve": (),
    "streamlit": (BIN / "streamlit", "run", ROOT / "app.py", "--server.port"),
}
FOREIGN_HEADERS = (
    {"Host": "elsewhere.example"},
    {"Origin": "http://elsewhere.example"},
    {"Origin": "http://127.0.0.1:1"},
)


@pytest.fixture(params=WAYS_TO_START.values(), ids=WAYS_TO_START)
def server(request, tmp_path, workspace):
    with serving(*request.param, cwd=tmp_path) as running:
        yield running


@pytest.fixture(scope="module")
def guarded_paths():
    """Ours and Streamlit's, from the app itself, so that a new one is covered too."""
    code = "import app; print(*(route.path for route in app.app._build_starlette_app().routes))"
    routes = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    paths = {re.sub(r"\{.*?\}", "1", route) or "/" for route in routes}
    return (paths | {"/", "/compare", "/admin", "/index.html"}) - set(guard.OPEN_PATHS)


def log_in(server, name):
    reply = server.ask("/login", "POST", f"name={name}&password=correct+horse")
    cookie, _, attributes = reply.headers["set-cookie"].partition(";")
    assert "httponly" in attributes.lower()
    assert "samesite=strict" in attributes.lower()
    return cookie


def statuses(server, **headers):
    """Of a page and of the websocket."""
    return server.ask("/", **headers).status, server.ask(STREAM, **WEBSOCKET, **headers).status


def test_without_accounts_only_this_computers_own_pages_are_served(server):
    assert statuses(server) == (200, 101)
    for headers in FOREIGN_HEADERS:
        assert statuses(server, **headers) == (403, 403), headers
    # The port would be taken here too, if the server listened on every address.
    socket.create_server(("127.0.0.2", server.port)).close()


def test_once_there_is_an_account_every_path_needs_a_login(server, guarded_paths):
    embryo("users", "add", "ann", "--role", "clinician", "--password-stdin", input=f"{PASSWORD}\n")
    assert {"/film/1", "/media/1", STREAM} <= guarded_paths
    for path in guarded_paths:
        for method in ("GET", "POST", "PUT"):
            reply = server.ask(path, method, Cookie="embryo_login=guess")
            assert (reply.status, reply.body) == (401, b"Log in first."), path
    assert statuses(server) == (401, 403)
    assert server.ask("/", Accept="text/html").headers["location"] == "/login"


def test_a_login_holds_for_its_role_until_logging_out(server, workspace):
    accounts.add(workspace, OWNER, "ann", Role.CLINICIAN, PASSWORD)
    accounts.add(workspace, OWNER, "rob", Role.RESEARCHER, PASSWORD)
    clinician = log_in(server, "ann")
    assert statuses(server, Cookie=clinician) == (200, 101)
    assert server.ask("/film/1?size=small", Cookie=clinician).status == 404
    assert server.ask("/film/1?size=small", Cookie=log_in(server, "rob")).status == 403
    server.ask("/logout", Cookie=clinician)
    assert statuses(server, Cookie=clinician) == (401, 403)


def test_a_tab_of_another_login_or_role_is_refused(workspace):
    def is_let_in(token, badge="", session=""):
        headers = {"host": "localhost", "cookie": f"{COOKIE}={token}", tabs.HEADER: badge}
        scope = {
            "type": "websocket",
            "path": STREAM,
            "query_string": b"",
            "headers": Headers({name: text for name, text in headers.items() if text}).raw,
            "subprotocols": ["streamlit", "xsrf", session],
        }
        return guard._refusal(HTTPConnection(scope)) is None

    for name in ("ann", "rob"):
        accounts.add(workspace, OWNER, name, Role.CLINICIAN, PASSWORD)
    anns, robs = (logins.log_in(workspace, name, PASSWORD) for name in ("ann", "rob"))
    badge = tabs.badge_of_session("ann's tab", anns)
    assert is_let_in(anns, badge, "ann's tab") and is_let_in(robs)
    assert not is_let_in(robs, badge=badge) and not is_let_in(robs, session="ann's tab")
    accounts.set_role(workspace, OWNER, "ann", Role.RESEARCHER)
    assert is_let_in(anns)
    assert not is_let_in(anns, badge=badge) and not is_let_in(anns, session="ann's tab")


def test_logging_in_leads_to_the_address_asked_for_if_it_is_ours(workspace):
    def led_to(form):
        return server.ask(form, "POST", "name=ann&password=correct+horse").headers["location"]

    accounts.add(workspace, OWNER, "ann", Role.CLINICIAN, PASSWORD)
    foreign = ("//a.example", "/\\a.example", "/\t/a.example", "http://a.example", "/\n", "/logout")
    with serving() as server:
        asked = "/compare?cohort=3&demo=1"
        assert led_to(server.ask(asked, Accept="text/html").headers["location"]) == asked
        assert {led_to(f"/login?{urlencode({'next': each})}") for each in foreign} == {"/"}


def test_without_accounts_another_computer_is_refused_whatever_host_it_claims():
    def refusal_of(address):
        headers = [(b"host", b"localhost")]
        scope = {"type": "http", "path": "/", "headers": headers, "client": (address, 1)}
        return guard._refusal(HTTPConnection(scope | {"scheme": "https"}))

    assert refusal_of("127.0.0.1") is None
    assert refusal_of("192.0.2.7").status_code == 403
