"""Start the dashboard, and what its app is put together from."""

import os
import socket
import sys
import threading
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

from starlette.middleware import Middleware
from starlette.routing import Route

from embryo_core.common import paths
from embryo_core.common.errors import UserError
from embryo_core.server import (
    demo_side,
    downloads,
    films,
    guard,
    login,
    marking,
    password,
    strips,
    tabs,
)
from embryo_core.services import accounts
from embryo_core.services.watching.process import kept_running
from embryo_core.storage.workspace import Workspace

EVERY_ADDRESS = ("0.0.0.0", "::")
# The first page has the processor to itself for this long.
SECONDS_BEFORE_WARM_UP = 2


def middleware() -> list[Middleware]:
    return [Middleware(guard.Guard), Middleware(demo_side.LeadIn)]


def routes() -> list[Route]:
    return [
        Route(login.LOGIN, login.show_form, methods=["GET"]),
        Route(login.LOGIN, login.log_in, methods=["POST"]),
        Route(login.LOGOUT, login.log_out),
        Route(login.PASSWORD, password.show_form, methods=["GET"]),
        Route(login.PASSWORD, password.change, methods=["POST"]),
        Route(tabs.ROUTE, tabs.tell_badge, methods=["GET"]),
        Route(films.ROUTE, films.film, methods=["GET"]),
        Route(films.ROUTE, marking.save, methods=["POST"]),
        Route(downloads.ROUTE, downloads.respond, methods=["POST"]),
        Route(strips.ROUTE, strips.respond, methods=["GET"]),
    ]


def lifespan(warm_up: Callable[[], None]) -> Callable[[object], AbstractAsyncContextManager[None]]:
    """On starting, open the workspace, so that a fault shows at once, and warm up on a thread.

    The folder that is switched on under Admin is watched for as long as the server runs.
    """

    @asynccontextmanager
    async def while_serving(_app: object) -> AsyncIterator[None]:
        Workspace.at_home().close()
        timer = threading.Timer(SECONDS_BEFORE_WARM_UP, warm_up)
        timer.daemon = True
        timer.start()
        with kept_running(paths.home()):
            yield

    return while_serving


def serve(
    host: str,
    port: int,
    demo: bool,
    names: Sequence[str],
    cert: Path | None,
    key: Path | None,
    browser: bool,
) -> None:
    """Run the dashboard until it is stopped. `names` are those that browsers use for it."""
    from streamlit.web import cli

    _check_host(host)
    if bool(cert) != bool(key):
        raise UserError("TLS needs both --cert and --key.")
    _check_port(host, port)
    if not cert and not guard.is_loopback(host):
        warning = "Without --cert and --key, passwords and pictures cross the network unencrypted."
        print(warning, file=sys.stderr)

    os.environ[guard.NAMES_VARIABLE] = ",".join([host, *names])
    demo_side.lead_in(demo)
    options = {
        "server.address": host,
        "server.port": port,
        "server.headless": not browser,
        "server.showEmailPrompt": False,
        "browser.serverAddress": _printed_name(host, names),
    }
    if cert:
        options |= {"server.sslCertFile": cert, "server.sslKeyFile": key}
    flags = [f"--{name}={value}" for name, value in options.items()]
    sys.argv = ["streamlit", "run", str(paths.shipped("app.py")), *flags]
    cli.main()


def _check_host(host: str) -> None:
    with Workspace.at_home() as workspace:
        if not accounts.exist(workspace) and not guard.is_loopback(host):
            raise UserError(
                f"To serve on {host}, first add an account: embryo users add NAME --role admin"
            )


def _check_port(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise UserError(
            f"Port {port} on {host} cannot be used: {error.strerror}. Try another --port."
        ) from error


def _printed_name(host: str, names: Sequence[str]) -> str:
    """Without an address of its own to print, Streamlit asks an outside service for one."""
    if names:
        return names[0]
    return socket.gethostname() if host in EVERY_ADDRESS else host
