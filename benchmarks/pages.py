"""Pages in Chromium, from the click until the answer is in the page, small and large."""

import secrets
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright
from scipy.special import expit

from benchmarks.harness import DATA, percentile_95, scratch, table
from embryo_core.common.files import File
from embryo_core.evaluation.predictions import Prediction
from embryo_core.intake.batches import read_batch
from embryo_core.records.columns import Facts
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.roles import OWNER
from embryo_core.records.transfer import TRANSFER_COLUMNS
from embryo_core.services import archiving, datasets, jobs
from embryo_core.services.job_requests import TrainingJob
from embryo_core.simulation import clinic
from embryo_core.storage import embryos, predictions, record_writer, scopes
from embryo_core.storage.predictions import Trial
from embryo_core.storage.record_reader import read_whole
from embryo_core.storage.workspace import Workspace
from embryo_core.training.settings import Settings
from tests.helpers import drawn, ranked, store_batch, store_embryos, train, wait_until
from tests.serving import (
    CHROMIUM,
    ERRORS,
    QUIET,
    enter,
    go_to,
    in_memory,
    link_to,
    new_page,
    serving,
    settle,
)

MODEL = "m"
REAL_COHORTS = 20
STILLS_A_COHORT = 8
OPEN_TRANSFERS = 250
YEARS = 10
EMBRYOS_A_YEAR = 10_000
EMBRYOS_A_CYCLE = 7
CYCLES_A_PATIENT = 2
BIRTH_RATE = 0.33
VISITORS = 10
FILES_A_VISITOR = 6
WARM_UP_SECONDS = 5

# For each page, a text that shows that it has been drawn.
ANSWERS = {
    "Home": "Decide on",
    "Upload": "Recent uploads",
    "Compare": "Published estimate of live birth",
    "Time-lapse": "This cohort has no time-lapse",
    "Outcomes": "Babies born",
    "Train": "Will be used",
    "Evaluate": "ROC, with AUC",
    "In use": "Scores and refusals",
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


def main() -> None:
    with scratch(), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        workspace = Workspace.at_home()
        fill(workspace)
        small = one_user(browser, plane=0)
        grow(workspace)
        large = one_user(browser, plane=15)
        rows = [[name, small[name], large[name]] for name in small]
        table(["Seconds", "550 embryos", "100,000 embryos"], rows)
        table([f"{VISITORS} sessions at once, during training", ""], many_users(browser, workspace))


def fill(workspace: Workspace) -> None:
    """A model trained on simulated transfers, and cohorts of real stills, each ranked once,
    and transfers that wait for their outcomes."""
    store_embryos(workspace, clinic.past_transfers(120), "past")
    train(workspace, "past", name=MODEL, repeats=Settings().repeats)
    stills = sorted((DATA / "stork_a/images").iterdir())
    for number in range(REAL_COHORTS):
        patient = f"REAL-{number:02}"
        positions = range(number, number + STILLS_A_COHORT)
        batch = read_batch([stills[position % len(stills)] for position in positions])
        for embryo in batch.embryos:
            embryo.key = Key(patient, "1", embryo.key.embryo_id)
            embryo.facts = {"age": 35}
        store_batch(workspace, batch, "real")
        ranked(workspace, patient)
    for number in range(OPEN_TRANSFERS):
        transferred = date.today() - timedelta(days=number)
        facts: Facts = {"age": 35, "fate": "transferred", "transfer_date": str(transferred)}
        store_embryos(workspace, [Embryo(Key(f"OPEN-{number}", "1", "1"), facts=facts)], "real")


def grow(workspace: Workspace) -> None:
    """Add years of the clinic's own cycles with a picture's row for each embryo, and the model's
    predictions for one year."""
    facts = clinic.past_transfers(1)[0].facts
    findings = {name: facts[name] for name in facts.keys() - set(TRANSFER_COLUMNS)}
    for year in range(YEARS):
        made_up = []
        for number in range(year * EMBRYOS_A_YEAR, (year + 1) * EMBRYOS_A_YEAR):
            cycles_before, position = divmod(number, EMBRYOS_A_CYCLE)
            patient, cycle = divmod(cycles_before, CYCLES_A_PATIENT)
            own = findings | {"age": 25 + patient % 20, "patient_name": f"Name {patient}"}
            key = Key(f"N{patient}", str(cycle), str(position))
            made_up.append(Embryo(key, facts=own | fate_of(position, cycles_before)))
        # A cycle may run into the next year.
        stored = store_embryos(workspace, made_up, f"year {year}", answers={"embryo": "add"})
        archiving.set_archive(workspace, OWNER, stored.act, False)
        add_picture_rows(workspace, ids_of(workspace, f"year {year}"))
    make_up_predictions(workspace, ids_of(workspace, "year 0"))


def fate_of(position: int, cycle: int) -> Facts:
    """A cycle's first embryo was transferred, the next two are frozen, and the rest discarded."""
    if position:
        return {"fate": "frozen" if position <= 2 else "discarded"}
    transferred = date.today() - timedelta(days=300 + cycle % (365 * YEARS))
    return {"fate": "transferred", "transfer_date": str(transferred), "babies_born": cycle % 3 // 2}


def ids_of(workspace: Workspace, dataset: str) -> list[int]:
    return [id_ for cohort in datasets.ids_by_cohort(workspace, dataset) for id_ in cohort]


def add_picture_rows(workspace: Workspace, embryo_ids: Sequence[int]) -> None:
    """With no files behind them."""
    with workspace.writing():
        cohorts = {embryo.cohort or 0 for embryo in embryos.by_ids(workspace, embryo_ids)}
        reading = read_whole(workspace, scopes.of_ids(workspace, cohorts))
        for number in embryo_ids:
            file = File.in_memory(str(number), b"")
            picture = Picture(file, stated=True, digest=secrets.token_hex(32))
            reading.embryos[number].pictures.append(picture)
        record_writer.write(workspace, record_writer.changes_in(reading), act=None)


def make_up_predictions(workspace: Workspace, embryo_ids: Sequence[int]) -> None:
    rng = np.random.default_rng(0)
    births = (rng.random(len(embryo_ids)) < BIRTH_RATE).astype(int).tolist()
    slots = predictions.table(workspace, Trial(MODEL))["slot"].unique()
    made_up = []
    for slot in slots:
        for id_, birth in zip(embryo_ids, births, strict=True):
            score = float(expit(rng.normal(0.5 * birth - 1, 0.7)))
            made_up.append(Prediction(slot, id_, patient=id_ // 2, label=birth, score=score))
    predictions.replace(workspace, Trial(MODEL), made_up)


def one_user(browser: Browser, plane: int) -> dict[str, float]:
    """Seconds for each step. `plane` picks stills that the workspace has not seen."""
    started = time.perf_counter()
    with serving(stdout=subprocess.DEVNULL) as server:
        page = new_page(browser)
        page.goto(server.url)
        page.get_by_text(ANSWERS["Home"]).first.wait_for()
        first_page = time.perf_counter() - started
        time.sleep(WARM_UP_SECONDS)
        seconds = {name: percentile_95(times) for name, times in browse(page).items()}
        seconds["First page, from starting the server"] = first_page
        seconds["Save 12 new stills, to their ranking"] = save_new_stills(page, plane)
        page.context.close()
    return seconds


def browse(page: Page) -> dict[str, list[float]]:
    """Search for each real cohort and open it, and then go round the other pages three times."""
    times = defaultdict(list)

    def follow_link(title: str) -> None:
        times[title].append(seconds_until(page, link_to(page, title).click, ANSWERS[title]))

    for number in range(REAL_COHORTS):
        page.get_by_role("searchbox").fill(f"AL-{number:02}")
        search = seconds_until(page, lambda: page.keyboard.press("Enter"), "cohort found")
        times["Search"].append(search)
        cohort = page.get_by_role("link", name=f"REAL-{number:02}")
        times["Compare"].append(seconds_until(page, cohort.click, ANSWERS["Compare"]))
        follow_link("Home")
    other_pages = [title for title in ANSWERS if title not in times]
    for title in other_pages * 3:
        follow_link(title)
    return times


def save_new_stills(page: Page, plane: int) -> float:
    go_to(page, "Upload")
    stills = sorted((DATA / "stork").rglob(f"*_{plane}_*.jpg"))[:12]
    page.locator("input[type=file]").set_input_files(stills)
    enter(page, "Patient", f"NEW-{time.time()}")
    save = page.get_by_role("button", name="Save and rank")
    return seconds_until(page, save.click, ANSWERS["Compare"])


def seconds_until(page: Page, action: Callable[[], object], text: str) -> float:
    """From the action's click or key until the text is in the page."""
    page.evaluate(TIMER, text)
    action()
    seconds = float(page.evaluate("window.answered"))
    settle(page)
    return seconds


def many_users(browser: Browser, workspace: Workspace) -> Iterator[list[object]]:
    """Each step is started in all the sessions before any is waited for."""
    with serving(stdout=subprocess.DEVNULL) as server:
        pages = [new_page(browser) for _ in range(VISITORS)]
        for page in pages:
            page.set_default_timeout(120_000)
            page.goto(f"{server.url}/upload")
            settle(page)
        slow = TrainingJob(dataset="past", settings=Settings(name="slow", recipe="dl", repeats=200))
        job = jobs.start(workspace, OWNER, "Training", slow)
        sightings = upload_together(pages)
        save_together(pages)
        times = compare_together(pages) + compare_together(pages)
        yield ["Training was still running", jobs.get(workspace, job).is_live]
        yield ["Errors on pages", sum(page.locator(ERRORS).count() for page in pages)]
        yield ["Sightings of another's upload", sightings]
        yield ["Compare, 95th percentile, s", percentile_95(times)]
        jobs.cancel(workspace, OWNER, jobs.get(workspace, job))
        wait_until(lambda: not jobs.get(workspace, job).is_live, seconds=600)


def upload_together(pages: Sequence[Page]) -> int:
    """Returns how often one visitor's page held a name from another's upload."""
    cohorts = [f"P{visitor}_C9" for visitor in range(len(pages))]
    for visitor, page in enumerate(pages):
        files = {
            f"{cohorts[visitor]}_E{number}.jpg": drawn(1000 + 10 * visitor + number)
            for number in range(FILES_A_VISITOR)
        }
        page.locator("input[type=file]").set_input_files(in_memory(files))
    sightings = 0
    for page, cohort in zip(pages, cohorts, strict=True):
        page.get_by_text(f"{FILES_A_VISITOR} new embryos").wait_for()
        content = page.content()
        sightings += sum(other in content for other in cohorts if other != cohort)
    return sightings


def save_together(pages: Sequence[Page]) -> None:
    for page in pages:
        page.get_by_role("button", name="Save and rank").click()
    for page in pages:
        page.get_by_text(ANSWERS["Compare"]).wait_for()


def compare_together(pages: Sequence[Page]) -> list[float]:
    """Each visitor's seconds from Home to Compare."""
    for page in pages:
        go_to(page, "Home")
        page.evaluate(TIMER, ANSWERS["Compare"])
    for page in pages:
        link_to(page, "Compare").click()
    return [float(page.evaluate("window.answered")) for page in pages]
