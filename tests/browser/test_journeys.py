import pypdf
from playwright.sync_api import expect

import embryo_core
from embryo_core.records.roles import Role
from embryo_core.services import accounts, datasets, demo
from embryo_core.training.progress import TrainingProgress
from tests.helpers import drawn, frames_of, ranked, rows, store, zipped
from tests.serving import go_to, open_tab, pick, press, serving, settle, upload

MARKUP = "<img src=x> ![a](http://127.0.0.1:9/a) **b** :smile: www.example.com $x$"


def cards(page):
    return page.locator(".ec-cards .ec-name")


def in_memory(files):
    return [
        {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        for name, content in files.items()
    ]


def downloaded(page, label):
    if not page.get_by_role("button", name=label).is_visible():
        press(page, "Print or export")
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    return download.value.path()


def test_upload_rank_restart_and_find_it_again(visit, data):
    files = [data / f"stork_a/images/image {n}.jpg" for n in (2, 7, 12)]
    expected = embryo_core.score(files)
    with serving() as server:
        page = visit(server.url)
        expect(page.get_by_text("Start by uploading one cohort")).to_be_visible()
        upload(page, files)
        expect(visit(f"{server.url}/upload").get_by_text("image 7.jpg")).to_have_count(0)
        page.get_by_role("textbox", name="Patient").fill("0042")
        page.keyboard.press("Enter")
        settle(page)
        press(page, "Save and rank")
        expect(cards(page)).to_have_text(list(expected["embryo_id"]))
        table = rows(downloaded(page, "Ranking as CSV").read_text("utf-8-sig"))
        assert [float(row["score"]) for row in table] == list(expected["score"])
    with serving() as server:
        page = visit(server.url)
        page.get_by_role("searchbox").fill("42")
        page.keyboard.press("Enter")
        press(page, "0042")
        expect(cards(page)).to_have_text(list(expected["embryo_id"]))


def test_from_pictures_and_a_sheet_to_a_decision_and_a_pdf(visit, data, workspace):
    sheet = "Lab 2\nPatient ID;Cycle;Embryo ID;File;Age;AMH;PGT\n" + "\n".join(
        f"Иванова;1;{n};image {n};34;14,28;{pgt}"
        for n, pgt in ((7, "aneuploid"), (11, "euploid"), (2, "euploid"))
    )
    files = {
        f"image {n}.jpg": (data / f"stork_a/images/image {n}.jpg").read_bytes() for n in (2, 7, 11)
    }
    with serving() as server:
        page = visit(server.url)
        upload(page, in_memory(files | {"sheet.csv": sheet.encode("utf-16")}))
        expect(page.get_by_text("is AMH in ng/mL or pmol/L?")).to_be_visible()
        pick(page, "AMH", "pmol")
        press(page, "Save and rank")
        expect(cards(page)).to_have_text(["Embryo 11", "Embryo 2", "Embryo 7"])
        expect(page.locator(".ec-cards")).to_contain_text("Set apart: aneuploid")
        open_tab(page, "Details")
        page.get_by_role("textbox", name="BMI").fill("23,5")
        press(page, "Save details")
        pick(page, "Record a decision on", "Embryo 11")
        page.get_by_role("textbox", name="Note").fill("As agreed")
        press(page, "Transfer")
        expect(page.get_by_text("Embryo 2 is the only one in the choice.")).to_be_visible()
        text = pypdf.PdfReader(downloaded(page, "Report for the notes")).pages[0].extract_text()
        assert all(part in text for part in ("Иванова", "embryo 11 transferred", "As agreed"))
        go_to(page, "Outcomes")
        press(page, "One baby")
    facts = datasets.members(workspace, "Clinic")[1].facts
    assert (facts["amh_ng_ml"], facts["bmi"], facts["babies_born"]) == (2, 23.5, 1)
    assert workspace.preference("columns") == {"AMH": "amh_pmol_l"}


def test_train_close_the_tab_come_back_evaluate_activate_and_rescore(visit, clinic_copy):
    with serving() as server:
        page = visit(f"{server.url}/train")
        page.get_by_text("Options").click()
        pick(page, "Frozen network", "MobileNetV2")
        page.get_by_role("textbox", name="Name of the model").fill("mine")
        page.keyboard.press("Enter")
        settle(page)
        page.get_by_role("button", name="Start training").click()
        expect(page.get_by_text("the fold now in training")).to_be_visible()
        page.context.close()

        page = visit(f"{server.url}/compare", wait=False)
        expect(page.get_by_text("by the model human-morphology")).to_be_visible()
        page.goto(f"{server.url}/train")
        page.get_by_role("link", name="Evaluate it").click(timeout=180_000)
        expect(page.get_by_text("ROC, with AUC and its 95% interval")).to_be_visible()
        page.get_by_role("link", name="Its card").click()
        press(page, "Activate")
        go_to(page, "Compare")
        expect(page.get_by_text("by the model mine").first).to_be_visible()


def test_a_time_lapse_is_uploaded_played_and_corrected(visit, data, workspace):
    frames = {
        f"AA83-7/{path.name}": path.read_bytes()
        for path in frames_of(data / "nantes/embryo_dataset/AA83-7")
    }
    with serving() as server:
        page = visit(server.url)
        upload(page, in_memory({"dish.zip": zipped(frames)}))
        page.get_by_role("button", name="Save and rank").click()
        expect(cards(page)).to_have_count(1)
        go_to(page, "Time-lapse")
        page.get_by_role("spinbutton", name="First frame").fill("1.4")
        page.get_by_role("spinbutton", name="Minutes between").fill("15")
        page.get_by_role("button", name="Set the clock").click()
        expect(page.get_by_text("Hours come from the start and interval given")).to_be_visible()
        page.get_by_role("slider", name="Time").fill("104")
        expect(page.get_by_text("Frame 105 ·")).to_be_visible()
        row = page.get_by_role("row").filter(has_text="Two cells")
        row.get_by_role("button", name="Move here").click()
        expect(row).to_contain_text("confirmed")
        settle(page)
        page.locator(".holder img").first.click(position={"x": 100, "y": 100})
        settle(page)
        page.get_by_role("button", name="Play").click()
        expect(page.get_by_text("Frame 285")).to_be_visible()
    (result,) = ranked(workspace)
    assert result.shown["two_cell"].picture.frame == 105
    assert result.shown["pn"].picture.circle[0] == result.shown["pn"].picture.circle[1]


def test_a_users_text_stays_text(visit, workspace):
    store(
        workspace, {"a.jpg": drawn(1)}, f"patient,cycle,embryo,image,age\n{MARKUP},1,{MARKUP},a,35"
    )
    with serving() as server:
        page = visit(server.url)
        label = page.get_by_role("button", name="cycle 1")
        assert label.inner_text().replace("\u2060", "") == f"{MARKUP}, cycle 1"
        expect(label.locator("a, img, .katex")).to_have_count(0)
        label.click()
        expect(cards(page)).to_have_text([f"Embryo {MARKUP}"])
        open_tab(page, "Factors")
        expect(page.locator(".js-plotly-plot")).to_contain_text("<img src=x>")


def test_a_login_gives_its_roles_pages_until_it_is_ended(visit, workspace):
    store(workspace, ["a.jpg"], "patient,embryo\nSECRET,a")
    accounts.add(workspace, "rob", Role.RESEARCHER, "correct horse")
    with serving() as server:
        page = visit(f"{server.url}/compare", wait=False)
        page.get_by_label("Name").fill("rob")
        page.get_by_label("Password").fill("correct horse")
        press(page, "Log in")
        expect(page.get_by_test_id("stTopNavLink")).to_have_text(
            ["Home", "Train", "Evaluate", "Models"]
        )
        page.goto(f"{server.url}/compare?cohort=1")
        expect(page.get_by_text("Your role sees no patient identifiers")).to_be_visible()
        assert "SECRET" not in page.content()
        page.goto(server.url)
        settle(page)
        accounts.end_logins(workspace, "rob")
        expect(page.get_by_role("button", name="Log in")).to_be_visible()


def test_every_page_and_tab_of_the_demo_is_full_and_marked(visit, workspace):
    demo.build(demo.open_demo(workspace), TrainingProgress(), transfers=90)
    with serving() as server:
        page = visit(server.url)
        press(page, "Open the simulated clinic")
        charts = 0
        for title in (
            "Compare",
            "Time-lapse",
            "Outcomes",
            "Upload",
            "Train",
            "Evaluate",
            "Models",
            "Admin",
        ):
            go_to(page, title)
            if title == "Time-lapse":
                press(page, "SIM-D")
            for name in page.get_by_role("tab").all_inner_texts() or [None]:
                if name:
                    open_tab(page, name)
                expect(page.get_by_text("Simulated clinic: every embryo")).to_be_visible()
                expect(page.get_by_text("Not a medical device")).to_have_count(1)
                assert (
                    page.locator(".ec-error, [data-testid=stException]").all_inner_texts() == []
                ), (title, name)
                charts += page.get_by_test_id("stPlotlyChart").count()
        assert charts > 20
        press(page, "Leave the demo")
        go_to(page, "Home")
        expect(page.get_by_text("Start by uploading one cohort")).to_be_visible()
    assert datasets.sizes(workspace) == {}
