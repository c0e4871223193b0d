"""The second day's upload, the decision taken back and the mistake put right, in the browser."""

import zipfile

import pytest
from playwright.sync_api import expect

from embryo_core.storage.workspace import Workspace
from tests.helpers import ROOT, drawn, exported, store
from tests.serving import (
    ERRORS,
    confirm_decision,
    enter,
    go_to,
    in_memory,
    open_tab,
    pick,
    press,
    serving,
    settle,
    upload,
)

pytestmark = pytest.mark.slow

FILES = {f"0042/C1/{number}_day5.jpg": drawn(number, 2 - number) for number in (1, 2, 3)}
SHEET = "patient,cycle,embryo,age,pgt\n0042,C1,1,34,aneuploid\n0042,C1,2,34,\n0042,C1,3,34,"


@pytest.fixture
def cohort(workspace):
    store(workspace, FILES, SHEET, dataset="Clinic")


def cards(page):
    return page.locator(".ec-cards .ec-card")


def facts(workspace, *columns):
    return exported(workspace, *columns, dataset="Clinic")


def answer(page, choice):
    page.get_by_test_id("stRadio").get_by_text(choice).click()
    settle(page)


def fill(page, label, text):
    page.get_by_role("textbox", name=label, exact=True).fill(text)


def test_the_second_days_sheet_asks_and_then_joins(visit, workspace, cohort):
    sheet = b"patient,embryo,pgt\n42,E2,mosaic\n42,third,euploid\n42,E1,untested"
    with serving() as server:
        page = visit(server.url)
        upload(page, in_memory({"pgt.csv": sheet, "broken.jpg": b"nothing"}))
        save = page.get_by_role("button", name="Save and rank")
        expect(save).to_be_disabled()
        expect(page.get_by_text("broken.jpg: The file is not a readable")).to_be_visible()
        answer(page, "She is 0042")
        expect(save).to_be_disabled()
        answer(page, "It is embryo 3")
        expect(page.get_by_role("radio", name="Keep the record")).to_be_checked()
        press(page, "Save and rank")
        expect(cards(page)).to_have_count(3)
    assert facts(workspace, "pgt") == [("aneuploid",), ("mosaic",), ("euploid",)]


def test_a_transfer_needs_its_reason_goes_through_its_stages_and_is_withdrawn(
    visit, workspace, cohort
):
    with serving() as server:
        page, other_tab = visit(f"{server.url}/compare"), visit(f"{server.url}/compare")
        press(other_tab, "Freeze Embryo 1")
        press(page, "Transfer Embryo 1")
        confirm_decision(page)
        expect(page.get_by_text("Give the reason. Nothing was recorded.")).to_be_in_viewport()
        confirm_decision(page, "Counselled twice")
        chips = cards(page).last.locator(".ec-chip")
        expect(chips).to_have_text(["Day 5", "Aneuploid", "Transferred"])
        expect(cards(page).last.locator(".ec-score")).to_have_count(0)

        confirm_decision(other_tab)
        expect(other_tab.get_by_text("Somebody else changed this")).to_be_in_viewport()
        expect(cards(other_tab).last).to_contain_text("Transferred")

        go_to(page, "Outcomes")
        press(page, "Test positive")
        press(page, "One heartbeat")
        expect(page.get_by_text("test positive, 1 heartbeat")).to_be_visible()
        expect(page.get_by_role("button", name="Two babies")).to_be_disabled()

        go_to(page, "Compare")
        open_tab(page, "History")
        press(page, "Withdraw")
        expect(page.get_by_text("builds on this, so nothing was undone")).to_be_visible()
        press(page, "Undo")
        press(page, "Undo")
        press(page, "Withdraw")
        expect(page.get_by_text("Embryo 1 transferred. Counselled twice")).to_be_visible()
        expect(page.get_by_text("Withdrawn on")).to_be_visible()
    assert set(facts(workspace, "fate", "heartbeats")) == {(None, None)}


def test_mistakes_are_put_right_and_undone(visit, workspace, cohort):
    with serving() as server:
        page = visit(f"{server.url}/compare")
        open_tab(page, "Grade")
        fill(page, "Day of Embryo 2", "6")
        press(page, "Save grades")
        expect(cards(page).filter(has_text="Day 6")).to_have_count(1)

        open_tab(page, "Correct a mistake")
        pick(page, "Embryo", "Embryo 3")
        fill(page, "Embryo", "1")
        press(page, "Move only this picture")
        expect(page.get_by_text("already has a picture of that stage")).to_be_visible()
        press(page, "Cancel")
        expect(cards(page)).to_have_count(3)
        press(page, "Move only this picture")
        press(page, "Both pictures are of that embryo")
        expect(cards(page)).to_have_count(2)

        fill(page, "Patient", "0024")
        press(page, "Move the whole cohort")
        expect(page.get_by_role("heading", name="Patient 0024")).to_be_visible()
        assert facts(workspace, "patient_id", "age") == [("0024", 34)] * 2

        open_tab(page, "History")
        press(page, "Undo")
        expect(page.get_by_role("heading", name="Patient 0042")).to_be_visible()
        press(page, "Undo")
        expect(cards(page)).to_have_count(3)

        open_tab(page, "Correct a mistake")
        pick(page, "Embryo", "Embryo 3")
        press(page, "Remove the embryo")
        press(page, "Remove embryo 3")
        expect(cards(page)).to_have_count(2)

        go_to(page, "Upload")
        page.get_by_text("Rename a dataset").click()
        enter(page, "New name", "Lab")
        expect(page.get_by_text("Clinic to Lab")).to_be_visible()
        press(page, "Undo the renaming")
        assert page.locator(ERRORS).all_inner_texts() == []
    assert facts(workspace, "embryo_id", "day") == [("1", 5), ("2", 6)]


def test_what_a_migration_found_is_listed_until_it_is_checked(visit, home):
    with zipfile.ZipFile(ROOT / "tests/fixtures/week_in_format_1/workspace.zip") as archive:
        archive.extractall(home)
    with Workspace(home) as workspace:
        workspace.db.execute("DELETE FROM users")
    with serving() as server:
        page = visit(server.url)
        page.get_by_text("The record of 8 embryos needs checking").click()
        press(page, "Patient M3")
        press(page, "I have checked it")
        go_to(page, "Home")
        expect(page.get_by_text("The record of 7 embryos needs checking")).to_be_visible()
