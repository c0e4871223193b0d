"""Import a large sheet, and then again, while somebody logs in and opens a cohort."""

import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.harness import Row, embryo, scratch, table, timed
from embryo_core.records.roles import OWNER, Role
from embryo_core.services import accounts
from embryo_core.storage.workspace import Workspace
from tests.helpers import ranked, store
from tests.serving import CHROMIUM, QUIET, new_page, serving

SIZES = (20_000, 200_000)
EMBRYOS_A_CYCLE = 7
PASSWORD = "correct horse"
HEADER = "patient,cycle,embryo,age,amh_ng_ml,gardner,pgt,fate,transfer_date,live_birth,Operator"


def main() -> None:
    header = ["Rows", "Import", "Seconds", "Peak MB", "Slowest login and Compare meanwhile, s"]
    table(header, (row for size in SIZES for row in measure(size)))


def measure(size: int) -> list[Row]:
    with scratch() as folder, sync_playwright() as playwright:
        with Workspace.at_home() as workspace:
            store(workspace, ["P1/C1/1.jpg", "P1/C1/2.jpg"])
            ranked(workspace)
            accounts.add(workspace, OWNER, "lab", Role.CLINICIAN, PASSWORD)
        sheets = {
            "First": write_sheet(folder / "first.csv", size, with_pgt=False),
            "The same again": folder / "first.csv",
            "With a PGT result for each": write_sheet(folder / "later.csv", size, with_pgt=True),
        }
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        with serving(stdout=subprocess.DEVNULL) as server:
            page = new_page(browser)
            visit(page, server.url)
            return [
                [f"{size:,}", name, *while_visiting(sheet, page, server.url)]
                for name, sheet in sheets.items()
            ]


def write_sheet(path: Path, size: int, with_pgt: bool) -> Path:
    """Two cycles a patient. The first embryo of each is transferred, and the next two frozen."""
    rng = random.Random(0)
    lines = [HEADER]
    for number in range(size):
        cycles_before, position = divmod(number, EMBRYOS_A_CYCLE)
        patient, cycle = divmod(cycles_before, 2)
        fate = ["transferred", "frozen", "frozen"][position] if position < 3 else "discarded"
        grade = rng.choice(["4AA", "4AB", "3BB", "5BC"])
        cells = [f"N{patient}", cycle + 1, f"E{position + 1}", 25 + patient % 20, 2.5, grade]
        cells += ["euploid" if with_pgt else "", fate]
        # As labs do, every row repeats its cycle's transfer.
        cells += [f"202{cycle}-03-04", "no" if cycles_before % 3 else "yes", f"op{number % 9}"]
        lines.append(",".join(map(str, cells)))
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def while_visiting(sheet: Path, page: Page, url: str) -> list[float]:
    with ThreadPoolExecutor(1) as pool:
        importing = pool.submit(embryo, "import", sheet, "--dataset", "archive")
        slowest = 0.0
        while not importing.done():
            slowest = max(slowest, timed(visit, page, url))
            time.sleep(1)
        run = importing.result()
    return [run.seconds, run.megabytes, slowest]


def visit(page: Page, url: str) -> None:
    """Log in afresh, which writes, and load Compare in a new session."""
    # A page that is still open would see its login go, and leave for the login form.
    page.goto("about:blank")
    page.context.clear_cookies()
    page.context.request.post(f"{url}/login", form={"name": "lab", "password": PASSWORD})
    page.goto(f"{url}/compare?cohort=1")
    page.get_by_text("Published estimate of live birth").wait_for(timeout=300_000)
