"""Home, Compare and Outcomes, with two patients and two tabs."""

import re
import time
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from embryo_core.records.acts import Kind
from embryo_core.records.roles import OWNER
from embryo_core.services import erasure, history, jobs
from embryo_core.services.job_requests import TrainingJob
from embryo_core.storage.jobs import lock as job_lock
from embryo_core.training.settings import Settings
from tests.helpers import exported, ranked, rows, sheet_of_outcomes, store, wait_until
from tests.serving import (
    ERRORS,
    confirm_decision,
    downloaded,
    enter,
    follow_link,
    go_to,
    in_dialog,
    open_tab,
    pick,
    press,
    serving,
    settle,
)

pytestmark = pytest.mark.slow

HEADER = "patient,patient name,dob,cycle,embryo,image,age,day,gardner,pgt"
FIRST = "A1,Tést Fírst,1990-03-12,1"
SECOND = "B2,Test Second,1985-06-01,1"
GRADES = ["4AA,euploid", "4AA,euploid", "4BB,euploid", "3BC,", "4AA,mosaic", "5AA,aneuploid"]
OUR_WORDS = re.compile(r"member|moment|slot|fusion|HQB|clinical-estimate|human-morphology", re.I)
TODAY = date.today()


@pytest.fixture
def patients(workspace, data):
    """Six embryos of the first, which is cohort 1, and two of the second."""

    def cohort(whose, age, numbers, grades):
        images = data / "stork_a/images"
        files = {f"i{n}.jpg": (images / f"image {n}.jpg").read_bytes() for n in numbers}
        lines = [
            f"{whose},{place},{name},{age},5,{grade}"
            for place, (name, grade) in enumerate(zip(files, grades, strict=True), 1)
        ]
        store(workspace, files, "\n".join([HEADER, *lines]), dataset="Clinic")

    cohort(FIRST, 34, range(1, 7), GRADES)
    cohort(SECOND, 40, (7, 8), ["4AA,", "3BB,"])


def facts(workspace, *columns):
    return exported(workspace, *columns, dataset="Clinic")


def card(page, name):
    return page.locator(".ec-cards .ec-card").filter(has_text=name)


def assert_beside(page, answer, button):
    expect(answer).to_be_in_viewport(ratio=1)

    def is_beside():
        """Either may be drawn anew meanwhile."""
        boxes = answer.bounding_box(), button.bounding_box()
        return all(boxes) and abs(boxes[0]["y"] - boxes[1]["y"]) < 120

    page.wait_for_timeout(200)
    wait_until(is_beside, 5)


def test_a_cohort_of_six_is_read_without_scrolling(visit, workspace, patients):
    store(workspace, [], sheet_of_outcomes(60), dataset="past")
    with serving() as server:
        page = visit(server.url)
        page.set_viewport_size({"width": 1280, "height": 800})
        expect(page.locator(".ec-cycle .ec-name")).to_have_text(["Test Second", "Tést Fírst"])
        expect(page.locator(".ec-cycle").last).to_contain_text("Day 5 · 6 embryos")
        page.wait_for_function("[...document.images].every(image => image.naturalWidth)")
        enter(page, "Search", "FIRST test", role="searchbox")
        expect(page.locator(".ec-cycle")).to_have_count(1)
        follow_link(page, "Tést Fírst")

        whose = "Born 12 Mar 1990 · ID A1 · Age 34 at retrieval · Cycle 1"
        in_view = [
            page.get_by_role("heading", name="Tést Fírst"),
            page.get_by_text(whose),
            page.get_by_text("Too close to call", exact=True),
            *page.locator(".ec-cards .ec-card").all(),
        ]
        assert len(in_view) == 9
        for part in in_view:
            expect(part).to_be_in_viewport(ratio=1)
        badges = ["1st", "2nd", "3rd", "4th", "5th", "Set apart"]
        expect(page.locator(".ec-cards .ec-rank")).to_have_text(badges)
        expect(page.locator(".ec-cards").get_by_role("button")).to_have_count(18)
        expect(card(page, "Embryo 5")).to_contain_text("Lower because PGT comes first")

        page.locator(".scatterlayer .point").last.click(force=True)
        clicked, chart = page.locator(".ec-clicked"), page.locator(".js-plotly-plot")
        expect(clicked).to_contain_text("Embryo 6")
        assert abs(clicked.bounding_box()["y"] - chart.bounding_box()["y"]) < 150
        expect(page.get_by_text(whose)).to_be_in_viewport()

        for tab in page.get_by_role("tab").all_inner_texts():
            open_tab(page, tab)
            assert not OUR_WORDS.findall(page.get_by_test_id("stMain").inner_text()), tab
        page.go_back()
        expect(page.get_by_role("heading", name="Today")).to_be_visible()
        assert page.url == f"{server.url}/"


def test_nothing_typed_for_one_patient_reaches_another(visit, workspace, patients):
    def go_to_other(name):
        press(page, "Other cohorts")
        press(page, name)
        expect(page.get_by_role("heading", name=name)).to_be_visible()

    with serving() as server:
        page = visit(f"{server.url}/compare?cohort=1")
        press(page, "Discard Embryo 3")
        in_dialog(page).get_by_role("textbox", name="Note").fill("For the first")
        in_dialog(page).get_by_role("textbox", name="Witness").fill("Her witness")
        press(page, "Cancel")
        open_tab(page, "Details")
        page.get_by_role("textbox", name="BMI").fill("31")
        open_tab(page, "Grade")
        page.get_by_label("Gardner grade of Embryo 2").fill("1")
        press(page, "Transfer Embryo 2")
        expect(in_dialog(page)).to_contain_text("under “Grade” that are not saved")
        press(page, "Cancel")

        go_to_other("Test Second")
        open_tab(page, "Grade")
        expect(page.get_by_label("Gardner grade of Embryo 2")).to_have_value("3BB")
        press(page, "Save grades")
        open_tab(page, "Details")
        expect(page.get_by_role("textbox", name="BMI")).to_have_value("")
        press(page, "Save details")
        press(page, "Freeze Embryo 2")
        expect(in_dialog(page)).to_contain_text("Test Second")
        for name in ("Note", "Witness"):
            expect(in_dialog(page).get_by_role("textbox", name=name)).to_have_value("")

        # The browser's own Back, with the confirmation open.
        page.go_back()
        expect(page.get_by_role("heading", name="Tést Fírst")).to_be_visible()
        expect(in_dialog(page)).to_have_count(0)
    assert set(facts(workspace, "fate", "bmi")) == {(None, None)}
    assert ("1",) not in facts(workspace, "expansion")


def test_a_decision_is_confirmed_once_and_a_stale_tab_is_told(visit, workspace, patients):
    with serving() as server:
        page, other_tab = (visit(f"{server.url}/compare?cohort=1") for _ in range(2))
        open_tab(page, "History")
        page.get_by_role("button", name="Transfer Embryo 1").dblclick()
        dialog = in_dialog(page)
        expect(dialog).to_contain_text("Born 12 Mar 1990")
        dialog.get_by_role("button", name="Embryo 4").click()
        expect(dialog).to_contain_text("2 embryos is more than the usual 1 with a euploid embryo")
        expect(dialog.locator(".ec-card").last).to_contain_text("Untested")
        expect(dialog.locator("img")).to_have_count(2)
        dialog.get_by_role("textbox", name="Witness").fill("W. 17")
        dialog.get_by_test_id("stBaseButton-primary").dblclick()
        expect(page.get_by_text("Recorded as transferred")).to_be_in_viewport()
        settle(page)
        expect(page.locator(".ec-verdict")).to_contain_text(
            "Embryo 1 and Embryo 4 were transferred"
        )
        expect(page.get_by_text("Witness: W. 17.")).to_be_visible()
        expect(dialog).to_have_count(0)
        assert page.locator(ERRORS).all_inner_texts() == []

        table = rows(downloaded(other_tab, "Ranking as CSV").read_text("utf-8-sig"))
        assert [row["fate"] for row in table].count("transferred") == 2
        other_tab.keyboard.press("Escape")
        press(other_tab, "Discard Embryo 4")
        expect(other_tab.get_by_text("Embryo 4 has been transferred meanwhile")).to_be_in_viewport()
        expect(in_dialog(other_tab)).to_have_count(0)
    assert len(history.recent(workspace, OWNER, Kind.TRANSFER)) == 1


def test_a_cohort_is_graded_in_one_grid_and_all_stays_put(visit, workspace, patients):
    with serving() as server:
        page, other_tab = (visit(f"{server.url}/compare?cohort=1") for _ in range(2))
        open_tab(other_tab, "Grade")
        open_tab(page, "Details")
        pick(page, "Embryo", "Embryo 4")
        open_tab(page, "Grade")
        save = page.get_by_role("button", name="Save grades")
        page.get_by_label("Gardner grade of Embryo 3").fill("2")
        page.keyboard.press("Enter")
        page.keyboard.type("9zz")
        save.click()
        assert_beside(page, page.get_by_text("Embryo 4. Gardner grade"), save)
        page.get_by_label("Gardner grade of Embryo 4").fill("5aa")
        page.get_by_label("PGT result of Embryo 4").select_option("Euploid")
        page.get_by_label("Gardner grade of Embryo 1").fill("4aa")
        save.dblclick()
        assert_beside(page, page.get_by_text("Saved.", exact=True), save)
        expect(page.get_by_label("Gardner grade of Embryo 4")).to_have_value("5AA")
        expect(page.get_by_text("Not saved yet")).to_be_hidden()
        open_tab(page, "Details")
        expect(page.get_by_role("combobox", name="Embryo")).to_have_value("Embryo 4")

        other_tab.get_by_label("Day of Embryo 4").fill("6")
        press(other_tab, "Save grades")
        expect(other_tab.get_by_text("Somebody else changed this")).to_be_in_viewport()
        expect(other_tab.get_by_label("Gardner grade of Embryo 4")).to_have_value("5AA")
        expect(other_tab.get_by_label("Day of Embryo 4")).to_have_value("6")
    graded = facts(workspace, "expansion", "icm", "pgt", "day")[2:4]
    assert graded == [("2", None, "euploid", 5), ("5", "A", "euploid", 5)]


def test_the_frozen_view_shows_its_own_decisions(visit, workspace):
    sheet = (
        "patient,cycle,embryo,age,day,gardner,fate\nP,1,1,33,5,4AA,frozen\nP,2,1,35,5,3BB,frozen"
    )
    store(workspace, [], sheet)
    with serving() as server:
        page = visit(f"{server.url}/compare")
        page.get_by_text("Frozen embryos of all cycles").click()
        expect(page.get_by_text("Age 33 and 35 at retrieval · All cycles")).to_be_visible()
        press(page, "Transfer Embryo 1, cycle 1")
        confirm_decision(page)
        page.reload()
        expect(card(page, "Embryo 1, cycle 1")).to_contain_text("Transferred")
        open_tab(page, "History")
        expect(page.get_by_text("Embryo 1 (cycle 1) transferred.")).to_be_visible()


def test_outcomes_stay_put_and_are_undone_paged_found_and_corrected(visit, workspace):
    lines = [f"P{n},1,1,transferred,{TODAY - timedelta(days=40 - n)}" for n in range(30)]
    sheet = "\n".join(["patient,cycle,embryo,fate,transfer_date", *lines])
    store(workspace, [], sheet, dataset="Clinic")
    with serving() as server:
        page, other_tab = visit(f"{server.url}/outcomes"), visit(f"{server.url}/outcomes")
        listed = page.locator(".ec-transfer")
        expect(listed.first).to_contain_text("Pregnancy test due since")
        button = listed.first.get_by_role("button", name="Test negative")
        box = button.bounding_box()
        for _ in range(2):
            page.mouse.dblclick(box["x"] + 5, box["y"] + 5)
            expect(listed.first).to_contain_text("Recorded: test negative")
            settle(page)
        assert button.bounding_box() == box
        assert facts(workspace, "pregnancy_test")[:2] == [("negative",), (None,)]
        assert page.locator(ERRORS).all_inner_texts() == []

        press(other_tab, "Test positive")
        expect(other_tab.get_by_text("Somebody else changed this")).to_be_in_viewport()
        press(page, "Undo")
        expect(listed.first).to_contain_text("No news yet")
        press(page, "One baby")
        page.get_by_test_id("stPagination").get_by_role("button", name="2").click()
        expect(listed.locator(".ec-name")).to_have_text([f"Patient P{n}" for n in range(20, 30)])

        page.get_by_text("Complete", exact=True).click()
        expect(listed).to_have_count(1)
        press(page, "Correct")
        in_dialog(page).get_by_role("textbox", name="Babies born").fill("2")
        confirm_decision(page)
        expect(listed).to_contain_text("2 babies born")

        go_to(page, "Home")
        follow_link(page, "Pregnancy test due")
        expect(listed).to_have_count(1)
        press(page, "Show every patient's")
        expect(listed).to_have_count(20)


def test_quick_clicks_all_count_while_the_database_is_busy(visit, workspace):
    lines = [f"P{n},1,transferred,{TODAY}" for n in range(4)]
    store(workspace, [], "\n".join(["patient,embryo,fate,transfer_date", *lines]), "Clinic")
    with serving() as server:
        page = visit(f"{server.url}/outcomes")
        buttons = page.get_by_role("button", name="Test negative")
        expect(buttons).to_have_count(4)
        with workspace.writing():
            for button in buttons.all():
                button.click()
                page.wait_for_timeout(300)
            page.get_by_role("link", name="Patient P0").click()
        expect(page.get_by_role("heading", name="Patient P0")).to_be_visible()
        assert facts(workspace, "pregnancy_test") == [("negative",)] * 4

        go_to(page, "Outcomes")
        page.get_by_text("Complete", exact=True).click()
        expect(page.get_by_text("Recorded: test negative")).to_have_count(4)
    press_undo = page.get_by_role("button", name="Undo").first
    press_undo.dispatch_event("click")
    expect(page.get_by_text("The dashboard did not answer")).to_be_visible()


def test_a_mistyped_date_is_not_taken_for_today(visit, workspace, patients):
    with serving() as server:
        page = visit(f"{server.url}/compare?cohort=1")
        press(page, "Freeze Embryo 1")
        in_dialog(page).get_by_role("button", name="All the others").click()
        settle(page)
        for typed, said in (
            (f"{TODAY:%Y-%m}-", "no clear date"),
            ("01/02/2020", "no clear date"),
            (f"{TODAY.year + 1}-01-01", "in the future"),
            (f"30 Jan {TODAY.year - 1}", "days before"),
        ):
            enter(page, "Date", typed)
            expect(in_dialog(page).get_by_text(said).first).to_be_visible()
        confirm_decision(page)
        expect(page.locator(".ec-answer")).to_contain_text(str(TODAY.year - 1))
    assert facts(workspace, "fate").count(("frozen",)) == 6


def test_a_download_outlasts_progress_bars_and_says_why_it_fails(visit, workspace, patients):
    store(workspace, [], sheet_of_outcomes(60), dataset="past")
    request = TrainingJob(dataset="past", settings=Settings(name="m", recipe="clinical"))
    with serving() as server, job_lock(workspace, 1):
        job = jobs.start(workspace, OWNER, "Training", request)
        page = visit(f"{server.url}/train", wait=False)
        expect(page.get_by_role("progressbar")).to_be_visible()
        # Long enough for the bar to be drawn again a few times.
        page.route("**/download/*", lambda route: (time.sleep(3), route.continue_()))
        with page.expect_download() as download:
            page.get_by_role("button", name="This dataset as CSV").click()
        assert len(rows(download.value.path().read_text("utf-8-sig"))) == 60
        jobs.cancel(workspace, OWNER, jobs.get(workspace, job))

        page = visit(f"{server.url}/compare?cohort=2")
        erasure.erase(workspace, OWNER, ranked(workspace, "B2")[0].embryo.cohort)
        press(page, "Print or export")
        press(page, "Report for the notes")
        expect(page.get_by_text("That cohort is no longer here.")).to_be_in_viewport()
