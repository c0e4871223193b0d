import re

import pytest
from playwright.sync_api import expect

from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.roles import OWNER, Role
from embryo_core.services import (
    accounts,
    datasets,
    demo_workspace,
    jobs,
    registry,
    restoring,
)
from embryo_core.services.job_requests import EventsJob
from embryo_core.simulation import clinic, drawing
from embryo_core.storage.workspace import Workspace
from tests.helpers import ROOT, rows, sheet_of_outcomes, store, store_embryos, train, wait_until
from tests.serving import open_tab, pick, press, serving

pytestmark = pytest.mark.browser

PASSWORD = "correct horse"
JOB_MILLISECONDS = 180_000


def store_unopened_time_lapses(workspace, count):
    """Every other one is of good quality. Their events have not been looked for."""
    embryos = []
    for number in range(count):
        is_good = number % 2 == 1
        traits = drawing.Traits(number, drawing.TIMINGS, 2 if is_good else -2)
        recording = clinic.recording("e", traits, [104, 110, 116])
        facts = {"quality": "good" if is_good else "poor"}
        embryos.append(Embryo(Key(f"P{number}", "1", "1"), facts=facts, time_lapse=recording))
    store_embryos(workspace, embryos, find_events=False)


def log_in(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.get_by_test_id("stTopNavLink").first.wait_for()


def errors(page):
    return page.locator(".ec-error, [data-testid=stException]")


def test_a_researcher_trains_on_time_lapses_that_nobody_has_opened(visit, workspace):
    store_unopened_time_lapses(workspace, 12)
    accounts.add(workspace, OWNER, "rob", Role.RESEARCHER, PASSWORD)
    with serving() as server:
        page = visit(server.url, wait=False)
        log_in(page, "rob")
        page.goto(f"{server.url}/train")
        expect(page.get_by_text("Reading the time-lapses")).to_be_visible()
        expect(page.get_by_role("button", name="Start training")).to_have_count(0)

        counted = page.get_by_text("12 human embryos of 12 patients: 6 positive and 6 negative")
        expect(counted).to_be_visible(timeout=JOB_MILLISECONDS)
        open_tab(page, "Research")
        page.get_by_text("Options").click()
        pick(page, re.compile("^Moments"), "Blastocyst")
        pick(page, "Frozen network", "MobileNetV2")
        press(page, "Start training")
        expect(page.get_by_text("is trained.")).to_be_visible(timeout=JOB_MILLISECONDS)
    (bundle,) = registry.lab_models(workspace)
    assert bundle.card.head().figures.n == 12
    assert datasets.quick_members(workspace, OWNER, "d").events_to_find == 0
    assert len(jobs.recent(workspace, EventsJob)) == 1


def test_train_refuses_too_little_and_counts_again_after_an_import(visit, workspace):
    store(workspace, ["a.jpg", "b.jpg", "c.jpg"], "embryo,live_birth\na,yes\nb,no\nc,")
    with serving() as server:
        page = visit(f"{server.url}/train")
        expect(page.get_by_text("1: never transferred")).to_be_visible()
        expect(errors(page)).to_contain_text("Too little to train on")
        expect(errors(page)).not_to_contain_text("Left out")
        expect(page.get_by_role("button", name="Start training")).to_be_disabled()

        store(workspace, ["e.jpg"], "embryo,live_birth\ne,yes")
        open_tab(page, "Research")
        open_tab(page, "A model")
        expect(page.get_by_text("2 positive and 1 negative")).to_be_visible()


def test_a_model_is_filtered_and_its_rows_and_report_are_saved(visit, clinic_copy, tmp_path):
    with serving() as server:
        page = visit(f"{server.url}/evaluate?model=five")
        open_tab(page, "Choosing")
        pick(page, "Only", "Age under 35")
        expect(page.get_by_text("only Age under 35").first).to_be_visible()
        expect(page.get_by_text("how often the right one came first")).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("button", name="Embryo by embryo").click()
        ages = [float(row["age"]) for row in rows(download.value.path().read_text("utf-8-sig"))]
        assert ages and max(ages) < 35
        with page.expect_download() as download:
            page.get_by_role("button", name="Report").click()
        download.value.save_as(tmp_path / "report.html")
        page.goto("about:blank")
        page.set_content((tmp_path / "report.html").read_text("utf-8"))
        expect(page.locator(".js-plotly-plot")).to_have_count(4)


def test_another_model_is_laid_over_and_saved_embryo_by_embryo(visit, workspace):
    store(workspace, [], sheet_of_outcomes(120))
    train(workspace, "d", recipe="clinical")
    # The name of the first model's own score, too.
    train(workspace, "d", recipe="recalibrated", name="clinical")
    with serving() as server:
        page = visit(f"{server.url}/evaluate?model=m")
        pick(page, "Laid over", "Model: clinical")
        with page.expect_download() as download:
            page.get_by_role("button", name="Each embryo's scores").click()
    saved = rows(download.value.path().read_text("utf-8-sig"))
    assert len(saved) == 120 and all(row["Model: clinical"] != row["clinical"] for row in saved)


def test_every_tab_of_a_released_model_draws(visit, home):
    restoring.restore(home, OWNER, ROOT / "tests/fixtures/format_1/workspace.zip")
    # Its embryos are simulated, so the dashboard would first fill it with the demo's clinic.
    demo_workspace.mark_built(Workspace(home))
    with serving() as server:
        page = visit(f"{server.url}/evaluate?model=kept")
        expect(page.get_by_role("tab", name="Recipes")).to_be_visible()
        titles = set()
        for name in page.get_by_role("tab").all_inner_texts():
            open_tab(page, name)
            expect(errors(page)).to_have_count(0)
            charts = page.get_by_test_id("stPlotlyChart")
            wait_until(lambda drawn=charts: drawn.locator(".gtitle").count() == drawn.count())
            titles.update(charts.locator(".gtitle").all_text_contents())
        assert {"Calibration", "AUC by training size", "Balanced accuracy"} <= titles

        pick(page, "Judged on", "later")
        open_tab(page, "ROC")
        expect(page.get_by_text("not trained on, n = 4").first).to_be_visible()
        expect(errors(page)).to_have_count(0)
