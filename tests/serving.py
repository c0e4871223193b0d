"""A real server on this computer, and a real browser to drive it. Benchmarks use these too."""

import http.client
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.helpers import BIN, wait_until

CHROMIUM = (
    os.environ.get("EMBRYO_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
)
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


class Server:
    def __init__(self, port):
        self.port, self.url = port, f"http://127.0.0.1:{port}"

    def ask(self, path, method="GET", body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        connection.request(
            method, path, body, {name.replace("_", "-"): v for name, v in headers.items()}
        )
        reply = connection.getresponse()
        reply.body = b"" if reply.status == 101 else reply.read()
        connection.close()
        return reply

    def is_up(self):
        try:
            return self.ask("/_stcore/health").status == 200
        except OSError:
            return False


@contextmanager
def serving(*command, **options):
    """The command is given the port as its last argument."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        server = Server(free.getsockname()[1])
    command = command or (BIN / "embryo", "serve", "--port")
    process = subprocess.Popen([*map(str, command), str(server.port)], **options)
    try:
        wait_until(lambda: process.poll() is not None or server.is_up(), 60)
        assert process.poll() is None, "the server stopped"
        yield server
    finally:
        process.kill()
        process.wait()


def settle(page):
    """Wait until the page's script has run, and stayed finished."""
    page.wait_for_function("""() => {
            const idle = document.querySelector('[data-test-script-state=notRunning] .ec-footer');
            window.idleSince = idle ? window.idleSince ?? Date.now() : null;
            const settled = idle && Date.now() - window.idleSince > 400;
            if (settled) window.idleSince = null;
            return settled;
        }""")


def go_to(page, title):
    page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()
    settle(page)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)


def press(page, name):
    page.get_by_role("button", name=name).first.click()
    settle(page)


def pick(page, label, option):
    page.get_by_role("combobox", name=label).scroll_into_view_if_needed()
    settle(page)
    page.get_by_role("combobox", name=label).fill(option)
    page.get_by_role("option", name=option).first.click()
    page.keyboard.press("Escape")
    settle(page)


def upload(page, files):
    go_to(page, "Upload")
    page.locator("input[type=file]").set_input_files(files)
    page.get_by_role("button", name="Save and rank").wait_for()
    settle(page)
