"""A dashboard that is left running."""

import psutil
from playwright.sync_api import expect

from embryo_core.records.roles import OWNER, Role
from embryo_core.services import accounts, backups, restoring
from embryo_core.storage import originals
from tests.helpers import store, wait_until
from tests.serving import go_to, open_tab, press, serving, settle


def test_cohorts_that_were_viewed_keep_no_file_open(visit, workspace):
    lines = [f"P{number},1,1,35,5,4AA" for number in range(6)]
    imported = store(workspace, [], "\n".join(["patient,cycle,embryo,age,day,gardner", *lines]))
    with serving() as server:
        page = visit(server.url)
        for cohort in imported.cohorts:
            page.goto(f"{server.url}/compare?cohort={cohort}")
            settle(page)
        process = psutil.Process(server.pid)
        wait_until(lambda: not any("embryo.db" in file.path for file in process.open_files()), 10)


def test_daily_backups_are_switched_on_and_name_what_is_damaged(visit, workspace, tmp_path):
    store(workspace, ["P1_C1_E1.jpg", "P1_C1_E2.jpg"])
    next(originals.stored_files(workspace)).write_bytes(b"cut")
    with serving() as server:
        page = visit(f"{server.url}/admin")
        open_tab(page, "Backups")
        page.get_by_label("Folder").fill(str(tmp_path / "nowhere"))
        press(page, "Start daily backups")
        expect(page.get_by_text("Give the whole path of a folder")).to_be_visible()
        page.get_by_label("Folder").fill(str(tmp_path))
        press(page, "Start daily backups")
        expect(page.get_by_text("is missing or damaged")).to_be_visible()
        expect(page.get_by_text(backups.last_good(workspace).path)).to_be_visible()
        go_to(page, "Home")
        expect(page.get_by_text("The last backup found damaged files")).to_be_visible()
    assert len(restoring.restore(tmp_path / "new", OWNER, tmp_path).faults) == 1


def test_a_researcher_is_not_shown_a_dataset_that_is_named_after_a_patient(visit, workspace):
    store(workspace, [], "patient,embryo,age\nP1,1,35", dataset="Quillfeather")
    store(workspace, [], "patient,embryo,age\nP2,1,35\nP3,1,35", dataset="Past")
    store(
        workspace, [], "patient,embryo,age\nP1,2,35\nP1,3,35", dataset="Quillfeather", embryo="add"
    )
    accounts.add(workspace, OWNER, "rob", Role.RESEARCHER, "correct horse")
    with serving() as server:
        page = visit(server.url, wait=False)
        page.get_by_label("Name").fill("rob")
        page.get_by_label("Password").fill("correct horse")
        press(page, "Log in")
        go_to(page, "Train")
        page.get_by_role("combobox", name="Dataset").click()
        expect(page.get_by_role("option")).to_have_text(["Past (2 embryos)"])
