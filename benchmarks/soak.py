"""Whether a server that is left running keeps its open files and its memory flat."""

import subprocess
from collections.abc import Iterator

import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.harness import Row, scratch, table
from embryo_core.storage.workspace import Workspace
from tests.helpers import drawn, store
from tests.serving import CHROMIUM, ERRORS, QUIET, in_memory, link_to, new_page, serving

UPLOADS = 200
VISITS_AN_UPLOAD = 10
EMBRYOS = 4
REPORTED = (10, 50, 100, 150, 200)


def main() -> None:
    with scratch():
        table(["Uploads", "Cohort visits", "Open files", "MB"], soak())


def soak() -> Iterator[Row]:
    """Each visit is to another cohort. The page is loaded anew before each upload."""
    lines = [
        f"OLD-{patient:04},1,{embryo},35,5,4AB"
        for patient in range(UPLOADS * VISITS_AN_UPLOAD)
        for embryo in range(EMBRYOS)
    ]
    with Workspace.at_home() as workspace:
        store(workspace, [], "\n".join(["patient,cycle,embryo,age,day,gardner", *lines]))
    with sync_playwright() as playwright, serving(stdout=subprocess.DEVNULL) as server:
        page = new_page(playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET))
        process = psutil.Process(server.pid)
        for done in range(1, UPLOADS + 1):
            page.goto(f"{server.url}/upload")
            _upload(page, done)
            for patient in range((done - 1) * VISITS_AN_UPLOAD, done * VISITS_AN_UPLOAD):
                _visit(page, f"OLD-{patient:04}")
            if page.locator(ERRORS).count():
                raise RuntimeError(page.locator(ERRORS).first.inner_text())
            if done in REPORTED:
                megabytes = process.memory_info().rss // 2**20
                yield [done, done * VISITS_AN_UPLOAD, process.num_fds(), megabytes]


def _upload(page: Page, number: int) -> None:
    files = {f"P{number}_C1_E{each}.jpg": drawn(EMBRYOS * number + each) for each in range(EMBRYOS)}
    page.locator("input[type=file]").set_input_files(in_memory(files))
    page.get_by_text(f"{EMBRYOS} new embryos").wait_for()
    page.get_by_role("button", name="Save and rank").click()
    page.locator(".ec-card").first.wait_for()


def _visit(page: Page, patient: str) -> None:
    link_to(page, "Home").click()
    page.get_by_role("searchbox").fill(patient)
    page.keyboard.press("Enter")
    page.get_by_text("1 cohort found").wait_for()
    page.get_by_role("link", name=patient).click()
    page.locator(".ec-card").first.wait_for()
