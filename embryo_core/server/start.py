"""Start the dashboard, and what its app is put together from."""

import importlib
import os
import socket
import sys
import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.middleware import Middleware
from starlette.routing import Route

from embryo_core.common import paths
from embryo_core.common.errors import UserError
from embryo_core.server import films, guard, login
from embryo_core.services import accounts
from embryo_core.storage.workspace import Workspace

DEMO_VARIABLE = "EMBRYO_DEMO"
SLOW_IMPORTS = (
    "dashboard.model_view",
    "dashboard.cohort_view",
    "dashboard.upload_view",
    "dashboard.evaluation_view",
    "dashboard.training_view",
)


def middleware() -> list[Middleware]:
    return [Middleware(guard.Guard)]


def routes() -> list[Route]:
    return [
        Route(login.LOGIN, login.log_in, methods=["GET", "POST"]),
        Route(login.LOGOUT, login.log_out),
        Route("/film/{embryo:int}", films.film),
    ]


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    """Open the workspace, so that a fault shows at once, and load libraries before a page waits
    for them."""
    Workspace().db.close()
    warm_up = threading.Timer(
        2, lambda: [importlib.import_module(f"embryo_core.{name}") for name in SLOW_IMPORTS]
    )
    warm_up.daemon = True
    warm_up.start()
    yield


def serve(
    host: str,
    port: int,
    demo: bool,
    names: Sequence[str],
    cert: Path | None,
    key: Path | None,
    browser: bool,
) -> None:
    from streamlit.web import cli

    if not (accounts.exist(Workspace()) or guard.is_loopback(host)):
        raise UserError(
            f"To serve on {host}, first add an account: embryo users add NAME --role admin"
        )
    if bool(cert) != bool(key):
        raise UserError("TLS needs both --cert and --key.")
    try:
        socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        ).close()
    except OSError as error:
        raise UserError(
            f"Port {port} on {host} cannot be used: {error.strerror}. Try another --port."
        ) from error
    if not (cert or guard.is_loopback(host)):
        print(
            "Without --cert and --key, passwords and pictures cross the network unencrypted.",
            file=sys.stderr,
        )
    os.environ[guard.NAMES_VARIABLE] = ",".join([host, *names])
    os.environ[DEMO_VARIABLE] = "1" * demo
    options = {
        "server.address": host,
        "server.port": port,
        "server.headless": not browser,
        "server.showEmailPrompt": False,
        # Without an address of its own to print, Streamlit asks an outside service for one.
        "browser.serverAddress": (
            names[0] if names else socket.gethostname() if host in guard.EVERYWHERE else host
        ),
        **({"server.sslCertFile": cert, "server.sslKeyFile": key} if cert else {}),
    }
    sys.argv = [
        "streamlit",
        "run",
        str(paths.shipped("app.py")),
        *(f"--{k}={v}" for k, v in options.items()),
    ]
    cli.main()
