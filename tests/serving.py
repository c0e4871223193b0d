"""A real server on this computer, and a real browser to drive it. Benchmarks use these too."""

import http.client
import os
import re
import shutil
import socket
import ssl
import subprocess
from contextlib import closing, contextmanager
from typing import NamedTuple

from playwright.sync_api import TimeoutError as BrowserTimeoutError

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
ERRORS = ".ec-error, [data-testid=stException]"

# Streamlit still calls itself idle between a click and the server's first answer to it, which on
# a busy computer is long. Not every message is answered, so the wait has an end.
NOTE_UNANSWERED_MESSAGES = """
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (message) {
        window.answerDueBy = Date.now() + 10000;
        this.addEventListener('message', () => { window.answerDueBy = 0; }, {once: true});
        send.call(this, message);
    };
"""
HAS_STAYED_IDLE = """() => {
    const hasRun = document.querySelector('[data-test-script-state=notRunning] .ec-footer');
    if (!hasRun || Date.now() < window.answerDueBy) {
        window.idleSince = null;
        return false;
    }
    window.idleSince ??= Date.now();
    if (Date.now() - window.idleSince < 400) return false;
    window.idleSince = null;
    return true;
}"""


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class Server:
    def __init__(self, port, certificate=None):
        self.port = port
        self.pid = None
        self.certificate = certificate
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{port}"

    def connect(self):
        if not self.certificate:
            return http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        trust = ssl.create_default_context(cafile=self.certificate)
        return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=30, context=trust)

    def ask(self, path, method="GET", body=None, **headers):
        """An underscore in a header's name stands for a dash."""
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        with closing(self.connect()) as connection:
            connection.request(method, path, body, headers)
            reply = connection.getresponse()
            is_websocket = reply.status == http.HTTPStatus.SWITCHING_PROTOCOLS
            return Reply(reply.status, reply.headers, b"" if is_websocket else reply.read())

    def is_up(self):
        try:
            return self.ask("/_stcore/health").status == 200
        except OSError:
            return False


@contextmanager
def serving(*command, certificate=None, **options):
    """Run `embryo serve`, or the command, which is given the port as its last argument.

    With the path of the certificate that it will serve with, it is reached by https.
    """
    with socket.create_server(("127.0.0.1", 0)) as free:
        server = Server(free.getsockname()[1], certificate)
    command = command or (BIN / "embryo", "serve", "--port")
    process = subprocess.Popen([*map(str, command), str(server.port)], **options)
    server.pid = process.pid
    try:
        wait_until(lambda: process.poll() is not None or server.is_up(), 60)
        assert process.poll() is None, "the server stopped"
        yield server
    finally:
        process.kill()
        process.wait()


def new_page(browser, **options):
    """A new visitor's tab, which shares no cookies and which `settle` can wait on."""
    context = browser.new_context(**options)
    context.add_init_script(NOTE_UNANSWERED_MESSAGES)
    return context.new_page()


def settle(page):
    """Wait until the page's script has run, and stayed finished."""
    page.wait_for_function(HAS_STAYED_IDLE)


def wait_for_marks(page):
    """Until the player has saved them, and the page has been drawn after that."""
    page.locator("[role=grid][aria-busy=false]").wait_for()
    settle(page)


def link_to(page, title):
    return page.get_by_test_id("stTopNavLink").filter(has_text=title).first


def go_to(page, title):
    link_to(page, title).click()
    settle(page)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)


def press(page, name):
    page.get_by_role("button", name=name).first.click()
    settle(page)


def in_dialog(page):
    return page.get_by_test_id("stDialog").get_by_role("dialog")


def confirm_decision(page, reason=""):
    """In the confirmation that is open."""
    dialog = in_dialog(page)
    if reason:
        dialog.get_by_role("textbox", name=re.compile("Reason|Note")).fill(reason)
    dialog.get_by_test_id("stBaseButton-primary").click()
    settle(page)


def follow_link(page, name):
    page.get_by_role("link", name=name).first.click()
    settle(page)


def downloaded(page, label):
    """The path of one of Compare's files."""
    if not page.get_by_role("button", name=label).is_visible():
        press(page, "Print or export")
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    return download.value.path()


def enter(page, label, text, role="textbox"):
    page.get_by_role(role, name=label).fill(text)
    page.keyboard.press("Enter")
    settle(page)


def pick(page, label, option):
    """Choose from a list. It closes whenever the page moves, as it does while an expander opens."""
    box = page.get_by_role("combobox", name=label)

    def try_to_pick():
        box.scroll_into_view_if_needed()
        settle(page)
        box.clear()
        box.fill(option)
        try:
            page.get_by_role("option", name=option).first.click(timeout=5000)
        except BrowserTimeoutError:
            return False
        return True

    wait_until(try_to_pick, 60)
    page.keyboard.press("Escape")
    settle(page)


def answer(page, choice, question=""):
    """Choose among the answers to the question that holds the text."""
    page.get_by_role("radiogroup", name=question).get_by_text(choice, exact=True).first.click()
    settle(page)


def in_memory(files):
    """Names and their content, as a file chooser takes them."""
    return [
        {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        for name, content in files.items()
    ]


def upload(page, files):
    """Drop the files on the Upload page, and leave them unsaved."""
    go_to(page, "Upload")
    page.locator("input[type=file]").set_input_files(files)
    page.get_by_role("button", name="Save and rank").wait_for()
    settle(page)
