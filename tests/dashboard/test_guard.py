import socket

import pytest
from starlette.requests import HTTPConnection

from embryo_core.records.roles import Role
from embryo_core.server import guard
from embryo_core.services import accounts
from tests.helpers import BIN, ROOT, embryo
from tests.serving import serving

WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec_WebSocket_Version": "13",
    "Sec_WebSocket_Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
STREAM = "/_stcore/stream"
WAYS_TO_START = {
    "serve": (),
    "streamlit": (BIN / "streamlit", "run", ROOT / "app.py", "--server.port"),
}


def routes():
    """Ours and Streamlit's, from the app itself, so that a new one is covered too."""
    import re
    import subprocess
    import sys

    code = "import app; print(*(r.path for r in app.app._build_starlette_app().routes))"
    found = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    return {re.sub(r"\{.*?\}", "1", path) or "/" for path in found} | {
        "/",
        "/compare",
        "/admin",
        "/index.html",
    }


def log_in(server, name):
    reply = server.ask("/login", "POST", f"name={name}&password=correct+horse")
    assert all(
        word in reply.getheader("set-cookie").lower() for word in ("httponly", "samesite=strict")
    )
    return reply.getheader("set-cookie").partition(";")[0]


@pytest.mark.parametrize("command", WAYS_TO_START.values(), ids=WAYS_TO_START)
def test_the_guard_stands_before_everything(command, tmp_path, workspace):
    with serving(*command, cwd=tmp_path) as server:
        assert [server.ask("/").status, server.ask(STREAM, **WEBSOCKET).status] == [200, 101]
        for foreign in (
            {"Host": "elsewhere.example"},
            {"Origin": "http://elsewhere.example"},
            {"Origin": "http://127.0.0.1:1"},
        ):
            assert [
                server.ask("/", **foreign).status,
                server.ask(STREAM, **WEBSOCKET, **foreign).status,
            ] == [403, 403]
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", server.port), 2)

        embryo(
            "users",
            "add",
            "ann",
            "--role",
            "clinician",
            "--password-stdin",
            input="correct horse\n",
        )
        paths = routes() - set(guard.OPEN_PATHS)
        assert {"/film/1", "/media/1", STREAM} <= paths
        for path in paths:
            for method in ("GET", "POST", "PUT"):
                reply = server.ask(path, method, Cookie="embryo_login=guess")
                assert (reply.status, reply.body) == (401, b"Log in first."), path
        assert server.ask(STREAM, **WEBSOCKET).status == 403
        assert server.ask("/compare", Accept="text/html").getheader("location") == "/login"

        cookie = log_in(server, "ann")
        assert server.ask(STREAM, **WEBSOCKET, Cookie=cookie).status == 101
        accounts.add(workspace, "rob", Role.RESEARCHER, "correct horse")
        assert server.ask("/film/1?size=small", Cookie=log_in(server, "rob")).status == 403
        server.ask("/logout", Cookie=cookie)
        assert server.ask("/", Cookie=cookie).status == 401


def test_without_accounts_another_computer_is_refused_whatever_host_it_claims():
    def from_address(address):
        return HTTPConnection(
            {
                "type": "http",
                "path": "/",
                "headers": [(b"host", b"localhost")],
                "client": (address, 1),
            }
        )

    assert guard._refusal(from_address("127.0.0.1")) is None
    assert guard._refusal(from_address("192.0.2.7")).status_code == 403
