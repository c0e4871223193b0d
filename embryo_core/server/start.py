"""Start the dashboard, and what its app is put together from."""

import os
import socket
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

from starlette.middleware import Middleware
from starlette.routing import Route

from embryo_core.common import paths
from embryo_core.common.errors import MISTAKE_STATUS, UserError
from embryo_core.server import (
    certificates,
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
from embryo_core.server.temporary_folder import KeepTemporaryFolder
from embryo_core.services import accounts
from embryo_core.services.upkeep import kept_up
from embryo_core.services.watching.process import kept_running
from embryo_core.storage.workspace import Workspace

EVERY_ADDRESS = ("0.0.0.0", "::")
THIS_COMPUTER = ("localhost", "127.0.0.1", "::1")
# The first page has the processor to itself for this long.
SECONDS_BEFORE_WARM_UP = 2

_has_started = threading.Event()


def middleware() -> list[Middleware]:
    return [Middleware(guard.Guard), Middleware(demo_side.LeadIn), Middleware(KeepTemporaryFolder)]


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
        timer = threading.Timer(SECONDS_BEFORE_WARM_UP, warm_up)
        timer.daemon = True
        timer.start()
        with kept_up(paths.home()), kept_running(paths.home()):
            _has_started.set()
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
    if cert and key:
        certificates.check_pair(cert, key)
    _check_port(host, port)
    if not cert and not guard.is_loopback(host):
        cert, key = _own_certificate(host, names)
    if browser:
        address = _address_from_here(host, port, names, is_encrypted=bool(cert))
        threading.Thread(target=_open_browser, args=(address,), daemon=True).start()

    os.environ[guard.NAMES_VARIABLE] = ",".join(map(certificates.as_browsers_send, [host, *names]))
    demo_side.lead_in(demo)
    options = {
        "server.address": host,
        "server.port": port,
        # Streamlit opens no browser for an app with routes of its own, whatever this says.
        "server.headless": True,
        "browser.serverAddress": _in_address(_printed_name(host, names)),
    }
    if cert:
        options |= {"server.sslCertFile": cert, "server.sslKeyFile": key}
    flags = [f"--{name}={value}" for name, value in options.items()]
    sys.argv = ["streamlit", "run", str(paths.shipped("app.py")), *flags]
    cli.main()


def stop_unless_encrypted() -> None:
    """For `streamlit run`, which has settled how it serves before any code of ours is loaded."""
    from streamlit import get_option

    host = get_option("server.address")
    if host and not guard.is_loopback(host) and not get_option("server.sslCertFile"):
        print(
            "Passwords would cross the network unencrypted. This makes a certificate, and serves"
            f" with it: embryo serve --host {host} --port {get_option('server.port')}",
            file=sys.stderr,
        )
        sys.exit(MISTAKE_STATUS)


def _own_certificate(host: str, names: Sequence[str]) -> certificates.CertificateFiles:
    hosts = {*names, host, socket.gethostname(), *THIS_COMPUTER} - {*EVERY_ADDRESS, ""}
    files = certificates.own_certificate(paths.home(), hosts, datetime.now(UTC))
    print(
        f"Serving with a certificate of its own, {files.certificate}",
        "Each browser warns of it at first. Go on only if it shows this SHA-256 fingerprint:",
        certificates.fingerprint(files.certificate),
        sep="\n",
        file=sys.stderr,
    )
    return files


def _address_from_here(host: str, port: int, names: Sequence[str], is_encrypted: bool) -> str:
    """Without a certificate, any names are a proxy's, and do not lead to this port."""
    if is_encrypted and names:
        host = names[0]
    elif host in EVERY_ADDRESS:
        host = "localhost"
    return f"{'https' if is_encrypted else 'http'}://{_in_address(host)}:{port}"


def _in_address(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _open_browser(address: str) -> None:
    _has_started.wait()
    if not webbrowser.open(address):
        print(f"No browser could be opened. Go to {address}", file=sys.stderr)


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
