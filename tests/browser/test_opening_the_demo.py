"""Opening the demo, and telling its side of the dashboard from the lab's."""

import pytest
from playwright.sync_api import expect

from embryo_core.records.roles import OWNER, Role
from embryo_core.reports.tables import ranking_row
from embryo_core.services import accounts, demo, demo_workspace, jobs
from embryo_core.services.job_requests import DemoJob
from tests.helpers import BIN, store, wait_until
from tests.serving import ERRORS, follow_link, go_to, link_to, press, serving, settle

pytestmark = pytest.mark.slow

SERVE_DEMO = (BIN / "embryo", "serve", "--demo", "--port")


def stop_filling(simulated):
    def has_stopped():
        live = [job for job, _ in jobs.recent(simulated, DemoJob) if job.is_live]
        for job in live:
            jobs.cancel(simulated, OWNER, job)
        return not live

    wait_until(has_stopped)


@pytest.fixture
def simulated(workspace):
    opened = demo_workspace.open_demo(workspace)
    yield opened
    stop_filling(opened)


def side_of(page):
    """Which it shows, once that has been checked against its address."""
    settle(page)
    is_marked = page.get_by_text("Simulated clinic: every embryo").is_visible()
    assert is_marked == ("demo=1" in page.url)
    expect(page.get_by_text("REAL-1" if is_marked else "SIM-A")).to_have_count(0)
    return "demo" if is_marked else "lab"


def test_the_first_cohort_shows_before_the_rest_and_after_a_login(visit, workspace, simulated):
    accounts.add(workspace, OWNER, "ann", Role.ADMIN, "correct horse")
    with serving() as server:
        page = visit(f"{server.url}/compare?demo=1", wait=False)
        page.get_by_label("Name").fill("ann")
        page.get_by_label("Password").fill("correct horse")
        press(page, "Log in")
        go_to(page, "Compare")
        expect(page.locator(".ec-card")).to_have_count(5)
        expect(page.get_by_text("Filling in the clinic, step")).to_be_visible()
        go_to(page, "Evaluate")
        expect(page.get_by_text("have not come yet")).to_be_visible()

        stop_filling(simulated)
        expect(page.get_by_role("combobox", name="Model")).to_be_visible()
        press(page, "Go on")
        expect(page.get_by_text("Filling in the clinic, step")).to_be_visible()
        assert page.locator(ERRORS).all_inner_texts() == []


def test_a_new_tab_back_forward_and_reload_keep_to_the_address(visit, workspace, simulated):
    store(workspace, ["1.jpg"], "patient,cycle,embryo,image\nREAL-1,1,1,1.jpg")
    demo.begin(simulated, OWNER, ranking_row)
    demo_workspace.mark_built(simulated)
    with serving(*SERVE_DEMO) as server:
        page = visit(server.url)
        expect(page.locator(".ec-card")).to_have_count(5)
        go_to(page, "Home")
        with page.context.expect_page() as opened:
            link_to(page, "Compare").click(button="middle")
        assert side_of(opened.value) == "demo"
        opened.value.close()

        follow_link(page, "Leave the demo")
        go_to(page, "Outcomes")
        go_to(page, "Home")
        page.reload()
        assert side_of(page) == "lab"
        expect(page.get_by_text("REAL-1")).to_be_visible()

        sides = []
        for move in [page.go_back] * 4 + [page.reload] + [page.go_forward] * 2:
            move()
            sides.append(side_of(page))
        assert sides == ["lab", "lab", "demo", "demo", "demo", "demo", "lab"]
