import pytest
from playwright.sync_api import expect, sync_playwright

from tests.serving import CHROMIUM, QUIET, new_page, settle

ON_THIS_COMPUTER = ("http://127.0.0.1", "https://127.0.0.1", "data:", "blob:")

expect.set_options(timeout=60_000)


def pytest_itemcollected(item):
    """Pytest calls this only for the tests in this folder."""
    item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH. Install it, or set EMBRYO_CHROMIUM.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a new visitor's tab.

    Any request that leaves this computer, or script error, fails the test.
    """
    contexts = []
    faults = []

    def check_request(request):
        if not request.url.startswith(ON_THIS_COMPUTER):
            faults.append(request.url)

    def check_console(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_page(url, wait=True, **options):
        page = new_page(browser, viewport={"width": 1366, "height": 900}, **options)
        contexts.append(page.context)
        page.set_default_timeout(60_000)
        page.on("request", check_request)
        page.on("console", check_console)
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(url)
        if wait:
            settle(page)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
