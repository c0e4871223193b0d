"""The audit trail with a million entries, of 100,000 embryos, in Chromium."""

import statistics
import subprocess
import time
from collections import defaultdict
from functools import partial

from playwright.sync_api import Page, sync_playwright

from benchmarks.harness import scratch, table
from benchmarks.pages import EMBRYOS_A_CYCLE, WARM_UP_SECONDS, seconds_until
from embryo_core.records.embryo import Embryo, Key
from embryo_core.storage.workspace import Workspace
from tests.helpers import store_embryos
from tests.serving import CHROMIUM, QUIET, go_to, link_to, new_page, serving, settle

EMBRYOS = 100_000
IMPORTS = 10
ENTRIES = 1_000_000
VISITS = 5
# Over ten years, by 20 users. Three in ten are edits, each with its act and its change.
MAKE_UP = f"""
    CREATE TEMP TABLE made_up AS
    WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT {ENTRIES})
    SELECT n, strftime('%Y-%m-%dT%H:%M:%f+00:00', '2016-01-01', (n * 315) || ' seconds') AS at,
        'user' || (n / 7 % 20) AS user, iif(n % 10 < 3, n + {IMPORTS}, NULL) AS act,
        n * 7 / 10 % {EMBRYOS} + 1 AS embryo FROM numbers;
    INSERT INTO acts (id, at, user, dataset, kind)
    SELECT act, at, user, '', 'edit' FROM made_up WHERE act;
    INSERT INTO changes (act, in_table, row, field, old, new, embryo)
    SELECT act, 'embryos', embryo, 'icm', 'A', 'B', embryo FROM made_up WHERE act;
    INSERT INTO trail (at, user, action, subject, act)
    SELECT at, user, iif(act, 'edited', 'logged in'),
        iif(act, 'embryo ' || embryo || ': icm', user), act FROM made_up;
"""


def main() -> None:
    with scratch(), sync_playwright() as playwright:
        fill(Workspace.at_home())
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        with serving(stdout=subprocess.DEVNULL) as server:
            page = new_page(browser)
            page.goto(server.url)
            settle(page)
            time.sleep(WARM_UP_SECONDS)
            rows = [[name, statistics.median(times)] for name, times in browse(page).items()]
            table(["Step", "Seconds"], [*rows, download(page)])


def fill(workspace: Workspace) -> None:
    size = EMBRYOS // IMPORTS
    for start in range(0, EMBRYOS, size):
        places = (divmod(number, EMBRYOS_A_CYCLE) for number in range(size))
        keys = (Key(f"N{start + cycle}-", "1", str(position)) for cycle, position in places)
        store_embryos(workspace, [Embryo(key) for key in keys])
    workspace.db.executescript(f"BEGIN; {MAKE_UP} COMMIT")
    workspace.empty_log()


def browse(page: Page) -> dict[str, list[float]]:
    times = defaultdict(list)
    enter = partial(page.keyboard.press, "Enter")
    for visit in range(VISITS):
        go_to(page, "Home")
        times["Open Admin"].append(seconds_until(page, link_to(page, "Admin").click, "Inner cell"))
        page.get_by_role("spinbutton", name="year, From").click()
        page.keyboard.type("20160101")
        leave_box = page.get_by_text("Who did what").click
        times["All ten years, by date"].append(seconds_until(page, leave_box, "all that match"))
        page.get_by_role("combobox", name="Action").fill("imported")
        choose = page.get_by_role("option", name="imported").click
        times["The ten imports"].append(seconds_until(page, choose, "embryos added"))
        page.get_by_role("searchbox").fill(f"N{100 + visit}-")
        times["One patient"].append(seconds_until(page, enter, "Found"))
    return times


def download(page: Page) -> list[object]:
    go_to(page, "Home")
    go_to(page, "Admin")
    started = time.perf_counter()
    with page.expect_download(timeout=0) as saving:
        page.get_by_role("button", name="Download the whole trail").click()
    megabytes = saving.value.path().stat().st_size / 1e6
    return [f"Download it whole, {megabytes:.0f} MB", time.perf_counter() - started]
