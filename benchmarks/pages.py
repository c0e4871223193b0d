"""Pages in Chromium, from the click until the answer is in the page, small and large."""

import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.harness import DATA, percentile_95, scratch, table
from embryo_core.intake.batches import read_batch
from embryo_core.records.embryo import Batch, Embryo, Key
from embryo_core.services import cohorts, imports, jobs, research
from embryo_core.simulation import clinic
from embryo_core.storage.workspace import Workspace
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings
from tests.helpers import drawn
from tests.serving import CHROMIUM, QUIET, go_to, serving, settle

COHORTS, VISITORS = 20, 10
STILLS = sorted((DATA / "stork_a/images").iterdir())
ANSWERS = {
    "Home": "Most recently changed",
    "Upload": "Recent uploads",
    "Compare": "Morphology score, from 0 to 1",
    "Time-lapse": "This cohort has no time-lapse",
    "Outcomes": "Transfers that are waiting",
    "Train": "Will be used",
    "Evaluate": "ROC, with AUC",
    "Models": "Learned from",
    "Admin": "Who did what",
}
# Timed inside the page, so that driving the browser is not counted.
TIMER = """text => {
    window.answered = new Promise(resolve => {
        let started;
        for (const kind of ['click', 'keydown'])
            addEventListener(kind, () => started ??= performance.now(), true);
        new MutationObserver((_, observer) => {
            const main = document.querySelector('[data-testid=stMain]');
            if (!started || !main?.textContent.includes(text)) return;
            observer.disconnect();
            resolve((performance.now() - started) / 1000);
        }).observe(document.body, {childList: true, subtree: true, characterData: true});
    });
}"""


def answer(page: Page, action: Callable[[], object], text: str) -> float:
    page.evaluate(TIMER, text)
    action()
    seconds = float(page.evaluate("window.answered"))
    settle(page)
    return seconds


def fill(workspace: Workspace) -> None:
    imports.store(workspace, Batch(clinic.past_transfers(120)), "past")
    research.train(
        workspace, "past", Settings(name="m", backbone="mobilenetv2"), TrainingProgress()
    )
    for number in range(COHORTS):
        batch = read_batch([STILLS[(number + i) % len(STILLS)] for i in range(8)])
        for embryo in batch.embryos:
            embryo.key, embryo.facts = (
                embryo.key._replace(patient_id=f"REAL-{number:02}", cycle_id="1"),
                {"age": 35},
            )
        (cohort,) = imports.store(workspace, batch, "real").cohorts
        cohorts.ranked(workspace, cohorts.embryos_of(workspace, cohorts.find(workspace, cohort)))


def grow(workspace: Workspace) -> None:
    """To 100,000 embryos with a picture's row each, and 10,000 made-up predictions for the
    model."""
    rng = np.random.default_rng(0)
    facts = clinic.past_transfers(1)[0].facts
    for start in range(0, 100_000, 10_000):
        batch = [
            Embryo(
                Key(f"N{i // 14}", str(i // 7 % 2), str(i % 7)),
                facts=facts | {"age": 25 + i // 14 % 20},
            )
            for i in range(start, start + 10_000)
        ]
        imports.store(workspace, Batch(batch), f"year {start // 10_000}")
    workspace.db.execute(
        "INSERT INTO pictures (embryo, digest, name, name_key, moment, stated, from_time_lapse)"
        " SELECT id, hex(randomblob(32)), id, id, 'blastocyst', 1, 0 FROM embryos WHERE id NOT IN"
        " (SELECT embryo FROM pictures)"
    )
    ids = workspace.column("SELECT embryo FROM dataset_embryos WHERE dataset = 'year 0'")
    slots, labels = (
        workspace.column("SELECT DISTINCT slot FROM predictions"),
        (rng.random(len(ids)) < 0.33).tolist(),
    )
    made = [
        (slot, id_, id_ // 2, label, float(1 / (1 + np.exp(1 - 0.5 * label - rng.normal(0, 0.7)))))
        for slot in slots
        for id_, label in zip(ids, labels, strict=True)
    ]
    research.save_predictions(workspace, "m", "", made)


def one_user(browser: Browser, plane: int) -> dict[str, float]:
    started = time.perf_counter()
    with serving(stdout=subprocess.DEVNULL) as server:
        page = browser.new_page()
        page.goto(server.url)
        page.get_by_text(ANSWERS["Home"]).wait_for()
        found = {"First page, from starting the server": time.perf_counter() - started}
        time.sleep(5)
        times: dict[str, list[float]] = {}

        def visit(title: str) -> None:
            link = page.get_by_test_id("stTopNavLink").filter(has_text=title).first
            times.setdefault(title, []).append(answer(page, link.click, ANSWERS[title]))

        for number in range(COHORTS):
            page.get_by_role("searchbox").fill(f"AL-{number:02}")
            times.setdefault("Search", []).append(
                answer(page, lambda: page.keyboard.press("Enter"), "The latest matches")
            )
            button = page.get_by_role("button", name=f"REAL-{number:02}")
            times.setdefault("Compare", []).append(answer(page, button.click, ANSWERS["Compare"]))
            visit("Home")
        for title in [own for own in ANSWERS if own not in ("Home", "Compare")] * 3:
            visit(title)
        go_to(page, "Upload")
        page.locator("input[type=file]").set_input_files(
            sorted((DATA / "stork").rglob(f"*_{plane}_*.jpg"))[:12]
        )
        page.get_by_role("textbox", name="Patient").fill(f"NEW-{time.time()}")
        page.keyboard.press("Enter")
        settle(page)
        found["Save 12 new stills, to their ranking"] = answer(
            page, page.get_by_role("button", name="Save and rank").click, ANSWERS["Compare"]
        )
        page.close()
    return {name: percentile_95(own) for name, own in times.items()} | found


def many_users(browser: Browser, workspace: Workspace) -> Iterator[list[object]]:
    """Each step is started in all ten sessions before any is waited for."""
    with serving(stdout=subprocess.DEVNULL) as server:
        pages = [browser.new_page() for _ in range(VISITORS)]
        for page in pages:
            page.set_default_timeout(120_000)
            page.goto(f"{server.url}/upload")
            settle(page)
        slow = Settings(name="slow", recipe="dl", repeats=200)
        job = jobs.start(workspace, "train", "Training", dataset="past", settings=asdict(slow))
        for n, page in enumerate(pages):
            files = [
                {
                    "name": f"P{n}_C9_E{i}.jpg",
                    "mimeType": "image/jpeg",
                    "buffer": drawn(1000 + 10 * n + i),
                }
                for i in range(6)
            ]
            page.locator("input[type=file]").set_input_files(files)
        foreign = 0
        for n, page in enumerate(pages):
            page.get_by_text("6 new embryos").wait_for()
            foreign += sum(
                f"P{other}_C9" in page.content() for other in range(VISITORS) if other != n
            )
        for page in pages:
            page.get_by_role("button", name="Save and rank").click()
        times = []
        for page in pages:
            page.get_by_text(ANSWERS["Compare"]).wait_for()
        for _ in range(2):
            for page in pages:
                go_to(page, "Home")
                page.evaluate(TIMER, ANSWERS["Compare"])
            for page in pages:
                page.get_by_test_id("stTopNavLink").filter(has_text="Compare").first.click()
            times += [float(page.evaluate("window.answered")) for page in pages]
        yield ["Training was still running", jobs.get(workspace, job).is_live]
        yield [
            "Errors on pages",
            sum(page.locator(".ec-error, [data-testid=stException]").count() for page in pages),
        ]
        yield ["Sightings of another's upload", foreign]
        yield ["Compare, 95th percentile, s", percentile_95(times)]
        jobs.cancel(workspace, jobs.get(workspace, job))
        while jobs.get(workspace, job).is_live:
            time.sleep(0.2)


def main() -> None:
    with scratch(), sync_playwright() as playwright:
        browser, workspace = (
            playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET),
            Workspace(),
        )
        fill(workspace)
        small = one_user(browser, plane=0)
        grow(workspace)
        large = one_user(browser, plane=15)
        table(
            ["Seconds", "300 embryos", "100,000 embryos"],
            ([name, small[name], large[name]] for name in small),
        )
        table([f"{VISITORS} sessions at once, during training", ""], many_users(browser, workspace))
