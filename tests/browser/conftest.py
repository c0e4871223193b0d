import pytest
from playwright.sync_api import expect, sync_playwright

from tests.serving import CHROMIUM, QUIET, settle

expect.set_options(timeout=30_000)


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
    contexts, faults = [], []

    def open_page(url, wait=True):
        contexts.append(browser.new_context(viewport={"width": 1366, "height": 900}))
        page = contexts[-1].new_page()
        page.set_default_timeout(40_000)
        page.on(
            "request",
            lambda r: (
                r.url.startswith(("http://127.0.0.1", "data:", "blob:")) or faults.append(r.url)
            ),
        )
        page.on(
            "console",
            lambda message: (
                "Content Security Policy" in message.text and faults.append(message.text)
            ),
        )
        page.on("pageerror", faults.append)
        page.goto(url)
        if wait:
            settle(page)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
