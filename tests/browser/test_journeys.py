import re

import pypdf
import pytest
from playwright.sync_api import expect

import embryo_core
from embryo_core.records.roles import OWNER, Role
from embryo_core.records.words import Moment
from embryo_core.reports.tables import ranking_row
from embryo_core.services import accounts, datasets, demo, demo_workspace, jobs, profiles, registry
from embryo_core.services.job_requests import TrainingJob
from embryo_core.storage.jobs import lock as job_lock
from embryo_core.training.progress import TrainingProgress
from tests.helpers import drawn, frames_of, ranked, record_of, rows, store, zipped
from tests.serving import (
    ERRORS,
    answer,
    confirm_decision,
    downloaded,
    enter,
    follow_link,
    go_to,
    in_dialog,
    in_memory,
    open_tab,
    pick,
    press,
    serving,
    settle,
    upload,
    wait_for_marks,
)

pytestmark = pytest.mark.slow

JOB_MILLISECONDS = 300_000
SET_APART = re.compile("Set apart.*Aneuploid")
PAGES = (
    "Compare",
    "Time-lapse",
    "Outcomes",
    "Upload",
    "Train",
    "Evaluate",
    "In use",
    "Models",
    "Admin",
)
SHEET = """Lab 2
Patient ID;Cycle;Embryo ID;File;Age;AMH;PGT
Иванова;1;7;image 7;34;14,28;aneuploid
Иванова;1;11;image 11;34;14,28;euploid
Иванова;1;2;image 2;34;14,28;euploid"""


def cards(page):
    return page.locator(".ec-cards .ec-name")


def stills(data, *numbers):
    return [data / f"stork_a/images/image {number}.jpg" for number in numbers]


def wait_for_text(page, text):
    """Until a job or an action has ended, and the page has been drawn after it."""
    expect(page.get_by_text(text).first).to_be_visible(timeout=JOB_MILLISECONDS)
    settle(page)


def upload_time_lapse(page, data):
    frames = frames_of(data / "nantes/embryo_dataset/AA83-7")
    archive = zipped({f"AA83-7/{frame.name}": frame.read_bytes() for frame in frames})
    upload(page, in_memory({"dish.zip": archive}))


def record_without_jobs(workspace):
    statements, originals = record_of(workspace)
    return [line for line in statements if not line.startswith('INSERT INTO "jobs"')], originals


def test_upload_rank_restart_and_find_it_again(visit, data):
    files = stills(data, 2, 7, 12)
    expected = embryo_core.score(files)
    with serving() as server:
        page = visit(server.url)
        expect(page.get_by_text("Start by uploading one cohort")).to_be_visible()
        upload(page, files)
        another_visitor = visit(f"{server.url}/upload")
        expect(another_visitor.get_by_text("image 7.jpg")).to_have_count(0)
        enter(page, "Patient", "0042")
        press(page, "Save and rank")
        expect(cards(page)).to_have_text(list(expected["embryo_id"]))
        settle(page)
        table = rows(downloaded(page, "Ranking as CSV").read_text("utf-8-sig"))
        assert [float(row["score"]) for row in table] == list(expected["score"])
    with serving() as server:
        page = visit(server.url)
        enter(page, "Search", "42", role="searchbox")
        expect(page.get_by_text("1 cohort found")).to_be_visible()
        follow_link(page, "0042")
        expect(cards(page)).to_have_text(list(expected["embryo_id"]))


def test_from_pictures_and_a_sheet_to_a_decision_and_a_pdf(visit, data, workspace):
    files = {still.name: still.read_bytes() for still in stills(data, 2, 7, 11)}
    with serving() as server:
        page = visit(server.url)
        upload(page, in_memory(files | {"sheet.csv": SHEET.encode("utf-16")}))
        wait_for_text(page, "Is it ng/mL or pmol/L?")
        answer(page, "pmol/L")
        press(page, "Save and rank")
        expect(cards(page)).to_have_text(["Embryo 11", "Embryo 2", "Embryo 7"])
        expect(page.locator(".ec-cards .ec-card").last).to_contain_text(SET_APART)

        open_tab(page, "Details")
        page.get_by_role("textbox", name="BMI").fill("23,5")
        press(page, "Save details")
        wait_for_text(page, "Saved.")
        press(page, "Transfer Embryo 11")
        confirm_decision(page, "As agreed")
        wait_for_text(page, "Embryo 2 is the only one in the choice.")
        report = pypdf.PdfReader(downloaded(page, "Report for the notes")).pages[0].extract_text()
        for part in ("Иванова", "Embryo 11 transferred", "As agreed"):
            assert part in report

        go_to(page, "Outcomes")
        press(page, "One baby")
        wait_for_text(page, "Recorded: 1 baby born")
    facts = datasets.members(workspace, OWNER, "Clinic")[1].facts
    assert (facts["amh_ng_ml"], facts["bmi"], facts["babies_born"]) == (2, 23.5, 1)
    assert list(profiles.profile_of(workspace)) == [("column", "AMH", "amh_pmol_l")]


def test_train_close_the_tab_come_back_evaluate_activate_and_rescore(visit, clinic_copy):
    with serving() as server:
        page = visit(f"{server.url}/train")
        open_tab(page, "Research")
        page.get_by_text("Options").click()
        pick(page, "Frozen network", "MobileNetV2")
        enter(page, "Name of the model", "mine")
        page.get_by_role("button", name="Start training").click()
        # On a busy computer Streamlit briefly keeps the curve's last drawing, hidden, beside the
        # new one. Waiting for a count passes over that, where a strict locator would fail at once.
        curve = page.get_by_test_id("stPlotlyChart").filter(has_text="the fold now in training")
        expect(curve).to_have_count(1, timeout=JOB_MILLISECONDS)
        page.context.close()

        page = visit(f"{server.url}/compare", wait=False)
        expect(page.get_by_text("Published estimate of live birth")).to_be_visible()
        page.goto(f"{server.url}/train")
        page.get_by_role("link", name="Evaluate it").click(timeout=JOB_MILLISECONDS)
        wait_for_text(page, "ROC, with AUC and its 95% interval")
        chosen = page.get_by_role("combobox", name="Model").input_value()
        pick(page, "Model", "bovine-quality")
        go_to(page, "Models")
        expect(page.get_by_role("combobox", name="Model")).to_have_value("bovine-quality")
        go_to(page, "Evaluate")
        pick(page, "Model", chosen)
        follow_link(page, "Its card")
        press(page, "Activate")
        page.get_by_role("cell", name="Present order").wait_for(timeout=JOB_MILLISECONDS)
        assert registry.activations(clinic_copy) == []
        press(page, re.compile("Confirm and activate|Activate anyway"))
        go_to(page, "Compare")
        wait_for_text(page, "by the lab's model")
    assert len(jobs.recent(clinic_copy, TrainingJob)) == 1


def test_a_time_lapse_is_uploaded_played_and_corrected(visit, data, workspace):
    with serving() as server:
        page = visit(server.url)
        upload_time_lapse(page, data)
        page.get_by_role("button", name="Save and rank").click()
        expect(cards(page)).to_have_count(1, timeout=JOB_MILLISECONDS)
        go_to(page, "Time-lapse")
        press(page, "Clock")
        page.get_by_role("spinbutton", name="First frame").fill("1.4")
        page.get_by_role("spinbutton", name="Minutes between").fill("15")
        page.get_by_role("button", name="Set the clock").click()
        wait_for_text(page, "Hours come from the start and interval given")

        page.get_by_role("slider", name="Time").fill("104")
        expect(page.get_by_role("img", name="Frame 105,")).to_be_visible()
        two_cells = page.get_by_role("row").filter(has_text="Two cells")
        two_cells.get_by_role("button", name="Mark t2 here").click()
        expect(two_cells).to_contain_text("confirmed")
        wait_for_marks(page)
        page.locator(".holder img").first.click(position={"x": 100, "y": 100})
        settle(page)
        page.get_by_role("slider", name="Time").fill("270")
        page.get_by_role("button", name="Play").click()
        expect(page.get_by_role("img", name="Frame 285,")).to_be_visible()
    (result,) = ranked(workspace)
    assert result.shown[Moment.TWO_CELL].picture.frame == 105
    clicked = result.shown[Moment.PN].picture.outline
    assert clicked.x == clicked.y


def test_viewing_a_saved_time_lapse_changes_no_record(visit, data, workspace):
    with serving() as server:
        page = visit(server.url)
        upload_time_lapse(page, data)
        # Its job waits for this lock, so the record is read before any event has been found.
        with job_lock(workspace, 1):
            page.get_by_role("button", name="Save and rank").click()
            expect(page.get_by_text("This goes on if you close the tab.")).to_be_visible()
            as_saved = record_without_jobs(workspace)
        expect(cards(page)).to_have_count(1, timeout=JOB_MILLISECONDS)
        go_to(page, "Time-lapse")
        expect(page.get_by_role("row").filter(has_text="Two cells")).to_contain_text("%")
        open_tab(page, "The cohort in step")
        expect(page.locator(".many").get_by_role("img", name="frame 1")).to_be_visible()
    assert record_without_jobs(workspace) == as_saved


def test_a_users_text_stays_text(visit, workspace):
    with serving() as server:
        markup = f"<img src=x> ![a]({server.url}/a) **b** :smile: www.example.com $x$"
        sheet = f"patient,cycle,embryo,image,age\n{markup},1,{markup},a,35"
        store(workspace, {"a.jpg": drawn(1)}, sheet)
        page = visit(server.url)
        link = page.locator(".ec-row .ec-name")
        assert link.inner_text() == f"Patient {markup}"
        link.click()
        expect(cards(page)).to_have_text([f"Embryo {markup}"])
        open_tab(page, "Why this order")
        expect(page.locator(".js-plotly-plot")).to_contain_text("<img src=x>")
        press(page, "Freeze")
        label = in_dialog(page).get_by_test_id("stBaseButton-primary")
        assert label.inner_text().replace("\u2060", "") == f"Freeze Embryo {markup}"
        expect(label.locator("a, img, .katex")).to_have_count(0)
        confirm_decision(page)
        expect(page.locator(".ec-answer")).to_contain_text(markup)


def test_a_login_gives_its_roles_pages_until_it_is_ended(visit, workspace):
    store(workspace, ["a.jpg"], "patient,embryo\nSECRET,a")
    accounts.add(workspace, OWNER, "rob", Role.RESEARCHER, "correct horse")
    with serving() as server:
        page = visit(f"{server.url}/compare", wait=False)
        page.get_by_label("Name").fill("rob")
        page.get_by_label("Password").fill("correct horse")
        press(page, "Log in")
        links = page.get_by_test_id("stTopNavLink")
        expect(links).to_have_text(["Home", "Train", "Evaluate", "In use", "Models"])
        page.goto(f"{server.url}/compare?cohort=1")
        expect(page.get_by_text("Your role sees no patient identifiers")).to_be_visible()
        assert "SECRET" not in page.content()
        page.goto(server.url)
        settle(page)
        accounts.end_logins(workspace, OWNER, "rob")
        expect(page.get_by_role("button", name="Log in")).to_be_visible()


def each_tab(page):
    """Opens each and yields its name. A page with no tabs counts as one."""
    names = page.get_by_role("tab").all_inner_texts()
    if not names:
        yield ""
    for name in names:
        open_tab(page, name)
        yield name
        for inner in page.get_by_role("tab").all_inner_texts()[len(names) :]:
            open_tab(page, inner)
            yield inner


def test_every_page_and_tab_of_the_demo_is_full_and_marked(visit, workspace):
    simulated = demo_workspace.open_demo(workspace)
    demo.build(simulated, OWNER, TrainingProgress(), ranking_row, transfers=90)
    with serving() as server:
        page = visit(server.url)
        follow_link(page, "Open the simulated clinic")
        expect(page.get_by_role("heading", name="Simulated patient A")).to_be_visible()
        go_to(page, "Home")
        waits = page.locator(".ec-cycle .ec-chip").all_inner_texts()
        assert {wait.split()[0] for wait in waits} >= {"Decide", "Pregnancy", "PGT"}
        expect(page.get_by_text("SIM-T")).to_have_count(0)
        charts, words = 0, {}
        for title in PAGES:
            go_to(page, title)
            if title == "Time-lapse":
                press(page, "SIM-D")
            for tab in each_tab(page):
                expect(page.get_by_text("Simulated clinic: every embryo")).to_be_visible()
                expect(page.get_by_text("Not a medical device")).to_have_count(1)
                assert page.locator(ERRORS).all_inner_texts() == [], (title, tab)
                charts += page.get_by_test_id("stPlotlyChart").count()
                words[tab] = page.get_by_test_id("stMain").inner_text()
        assert charts > 20
        assert "Each peak is" in words["Window scan"]
        assert "cannot be told" not in words["Choosing"]
        assert "first" in words["Choices"]
    assert datasets.sizes(workspace) == {}
