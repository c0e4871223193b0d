"""A fresh install, with real pictures."""

from playwright.sync_api import expect

from tests.helpers import sheet_of_outcomes, store
from tests.serving import go_to, in_memory, open_tab, pick, press, serving, upload

JOB_MILLISECONDS = 180_000
SHEET = "patient,cycle,embryo,age,day,gardner\nP,1,1,33,,\nP,1,2,33,,\nP,1,3,33,5,4AA"


def test_a_cohort_is_ranked_plotted_corrected_and_recalibrated(visit, workspace, data):
    store(workspace, [], sheet_of_outcomes(120), dataset="past")
    cleaving = next((data / "nantes/embryo_dataset/AAL839-6").glob("*RUN245.*"))
    files = {
        "1.jpg": cleaving.read_bytes(),
        "2.jpg": (data / "stork_a/images/image 9.jpg").read_bytes(),
        "sheet.csv": SHEET.encode(),
    }
    with serving() as server:
        page = visit(server.url)
        upload(page, in_memory(files))
        press(page, "Save and rank")
        expect(page.get_by_text("Embryo 3 ranks first.")).to_be_visible()
        cards = page.locator(".ec-cards .ec-card")
        expect(cards.last).to_contain_text("Looks like a cleaving embryo")

        expect(page.get_by_text("Blastocyst against overall")).to_be_visible()
        expect(page.locator(".js-plotly-plot").get_by_text("Top quality")).to_be_visible()

        open_tab(page, "Correct a mistake")
        pick(page, "Embryo", "Embryo 1")
        pick(page, "This picture's stage", "Morula")
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.locator(".ec-note").get_by_text("but was scored as a morula")).to_be_visible()

        go_to(page, "Evaluate")
        expect(page.get_by_text("ROC, with AUC")).to_be_visible()
        open_tab(page, "Buckets")
        expect(page.locator(".js-plotly-plot").first).to_be_visible()

        page.goto(f"{server.url}/models?model=clinical-estimate")
        press(page, "Recalibrate on 120 outcomes")
        expect(page.get_by_text("Compare shows its chances")).to_be_visible(
            timeout=JOB_MILLISECONDS
        )
        go_to(page, "Compare")
        expect(page.get_by_text("Recalibrated estimate of live birth")).to_be_visible()
        expect(page.get_by_text("Chance of at least one birth")).to_be_visible()
