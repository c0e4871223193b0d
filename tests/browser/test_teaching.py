"""A lab teaches Upload its own files once."""

import json
import mmap
import re
from itertools import pairwise
from pathlib import Path
from statistics import median

import pytest
from playwright.sync_api import expect

from embryo_core.records.profile import Lesson, Topic
from embryo_core.records.roles import OWNER
from embryo_core.services import profiles
from tests.helpers import drawn, exported, store, stored
from tests.serving import ERRORS, answer, go_to, in_memory, pick, press, serving, settle, upload

pytestmark = pytest.mark.slow

HEADER = "Potilas;Alkio;Ikä;Tulos;Kohtalo"
# Of the review, in pixels.
ROW_HEIGHT = 56
HEADER_HEIGHT = 36


def morning(date, patient, *results):
    """A camera's pictures, and the lab's sheet about them in Finnish."""
    files = {
        f"IMG_{date}_{patient}-{number}_{400 + number:04}.jpg": drawn(patient + number, 1 - number)
        for number in range(1, len(results) + 1)
    }
    lines = [f"{patient};{number};34;{result}" for number, result in enumerate(results, 1)]
    return in_memory(files | {"alkiot.csv": "\n".join([HEADER, *lines]).encode()})


def save_button(page):
    return page.get_by_role("button", name="Save and rank")


def cards(page):
    return page.locator(".ec-cards .ec-card")


def review(page):
    return page.get_by_test_id("stDataFrame").first


def type_into_review(page, row, column, text):
    """The table is a canvas, so the cell is reached by keys from the first."""
    review(page).click(position={"x": 30, "y": HEADER_HEIGHT + ROW_HEIGHT * (row + 0.5)})
    for _ in range(column):
        page.wait_for_timeout(100)
        page.keyboard.press("ArrowRight")
    page.wait_for_timeout(100)
    page.keyboard.press("Enter")
    page.locator("#portal textarea").fill(text)
    page.keyboard.press("Enter")
    settle(page)


def test_a_foreign_sheet_and_a_cameras_names_are_taught_once(visit, workspace):
    with serving() as server:
        page = visit(server.url)
        upload(page, morning(20260105, 4471, "poikkeava;hylätty", "normaali;pakastettu"))
        expect(save_button(page)).to_be_disabled()
        pick(page, "Potilas", "Patient")
        pick(page, "Alkio", "Embryo")
        pick(page, "Ikä", "Age of egg provider")
        answer(page, "PGT result", "Tulos holds")
        answer(page, "Fate", "Kohtalo holds")
        meanings = {"poikkeava": "aneuploid", "normaali": "euploid", "hylätty": "discarded"}
        for word, meaning in (meanings | {"pakastettu": "frozen"}).items():
            answer(page, meaning, f"what does {word} mean")
        expect(page.get_by_text("No row matches").first).to_be_visible()
        expect(save_button(page)).to_be_disabled()
        pick(page, "4471", "Patient")
        pick(page, re.compile(r"(^|\. )1$"), "Embryo or well")
        press(page, "Read names like this")
        press(page, "Save and rank")
        expect(cards(page)).to_have_count(2)

        tomorrow = visit(server.url)
        results = ("poikkeava;pakastettu", "normaali;pakastettu", "normaali;hylätty")
        upload(tomorrow, morning(20260106, 988, *results))
        expect(tomorrow.get_by_role("radiogroup")).to_have_count(0)
        save_button(tomorrow).click()
        expect(cards(tomorrow).first).to_contain_text("Embryo 2")
        expect(cards(tomorrow).nth(1)).to_contain_text(re.compile("Set apart.*Aneuploid"))
        expect(tomorrow.locator(ERRORS)).to_have_count(0)
    assert exported(workspace, "patient_id", "age", "pgt", dataset="Clinic")[2] == (
        "988",
        34,
        "aneuploid",
    )


def test_a_correction_outlasts_another_file_and_another_mapping(visit, workspace):
    store(workspace, ["P1_C1_E1.jpg"], dataset="Clinic")
    with serving() as server:
        page = visit(server.url)
        upload(page, in_memory({"P1_C1_E1_day6.jpg": drawn(2), "P1_C1_E2.jpg": drawn(3)}))
        expect(review(page)).to_contain_text("Joins embryo P1_C1_E1")
        type_into_review(page, row=1, column=5, text="7")
        more = {"P1_C1_E3.jpg": drawn(4), "s.csv": b"patient,cycle,embryo,Edad\nP1,C1,3,31"}
        page.locator("input[type=file]").set_input_files(in_memory(more))
        page.get_by_text("not used: Edad").click()
        pick(page, "Edad", "Age of egg provider")
        press(page, "Save and rank")
        expect(cards(page)).to_have_count(3)
        go_to(page, "Upload")
        expect(page.get_by_text("Patient P1 · s.csv, ")).to_be_visible()
    embryos = stored(workspace, "Clinic")
    assert (embryos["P1|C1|7"].file_names, embryos["P1|C1|7"].facts) == (
        ["P1_C1_E2.jpg"],
        {"age": 31},
    )


def test_a_sheet_that_cannot_be_read_is_not_passed_over_unasked(visit):
    with serving() as server:
        page = visit(server.url)
        upload(page, in_memory({"1.jpg": drawn(1), "pgt.xlsx": b"PK\x03\x04 cut short"}))
        expect(save_button(page)).to_be_disabled()
        press(page, "Leave this sheet out")
        expect(save_button(page)).to_be_enabled()


def test_saved_uploads_leave_memory(visit, tmp_path):
    def bytes_held():
        pages = Path(f"/proc/{server.pid}/statm").read_text().split()[1]
        return int(pages) * mmap.PAGESIZE

    # So large that the memory goes straight back to the system.
    size = 45_000_000
    held = []
    with serving() as server:
        page = visit(server.url)
        for number in range(8):
            picture = tmp_path / f"P{number}_E1.jpg"
            picture.write_bytes(drawn(number) + bytes(size))
            upload(page, picture)
            press(page, "Save and rank")
            expect(cards(page)).to_have_count(1)
            go_to(page, "Home")
            held.append(bytes_held())
    # The first uploads also warm the server up, but one that is kept would add its size each time.
    assert median(after - before for before, after in pairwise(held)) < size / 2


def test_the_profile_is_seen_corrected_and_exported_and_the_settings_are_kept(visit, workspace):
    lessons = [Lesson(Topic.COLUMN, "<b>Edad</b>", "bmi"), Lesson(Topic.VALUE, "fate:x", "frozen")]
    profiles.teach(workspace, OWNER, lessons)
    with serving() as server:
        page = visit(f"{server.url}/upload")
        page.get_by_text("The lab's profile").click()
        expect(page.get_by_text("The column “<b>Edad</b>”").first).to_be_visible()
        pick(page, "Edad", "Age of egg provider")
        page.get_by_role("button", name="Forget").last.click()
        settle(page)
        with page.expect_download() as download:
            page.get_by_role("button", name="Export the profile").click()
        assert json.loads(download.value.path().read_bytes()) == {"column": {"<b>Edad</b>": "age"}}
        press(page, "Settings")
        page.get_by_role("textbox", name="Dataset").fill("Herd")
        press(page, "Keep for all uploads")
        another = visit(server.url)
        upload(another, in_memory({"1.jpg": drawn(1)}))
        expect(another.get_by_text("Dataset: Herd.")).to_be_visible()


def test_save_does_nothing_that_its_tab_has_not_shown(visit, workspace):
    sheet = "patient,cycle,embryo,gardner\nP1,C1,1,{}"
    with serving() as server:
        page = visit(server.url)
        upload(page, in_memory({"s.csv": sheet.format("4AA").encode()}))
        store(workspace, [], sheet.format("3BB"), dataset="Clinic")
        press(page, "Save and rank")
        expect(page.get_by_text("has just changed")).to_be_visible()
        assert exported(workspace, "gardner", dataset="Clinic") == [("3BB",)]
        press(page, "Save and rank")
        expect(cards(page)).to_have_count(1)
