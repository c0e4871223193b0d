from playwright.sync_api import expect

from embryo_core.records.roles import OWNER, Role
from embryo_core.records.words import Fate
from embryo_core.services import accounts
from embryo_core.simulation import clinic
from tests.browser.test_research_pages import PASSWORD, errors, log_in
from tests.helpers import decide, ranked, store_embryos
from tests.serving import go_to, open_tab, serving


def test_a_researcher_watches_it_in_use_and_sees_no_id(visit, workspace):
    store_embryos(workspace, clinic.open_cohort("SIM-A", 3, seed=1))
    results = ranked(workspace)
    decide(workspace, results, results[:1], Fate.TRANSFERRED)
    accounts.add(workspace, OWNER, "rob", Role.RESEARCHER, PASSWORD)
    with serving() as server:
        page = visit(server.url, wait=False)
        log_in(page, "rob")
        go_to(page, "In use")
        for tab, words in {
            "Pictures": "Pictures of blastocysts: cannot tell",
            "Scores and refusals": "0 of 3 embryos had no score",
            "Expected and observed": "Published estimate: cannot tell yet",
            "Choices": "This is no trial",
        }.items():
            open_tab(page, tab)
            expect(page.get_by_text(words)).to_be_visible()
            assert "SIM-A" not in page.content()
            expect(errors(page)).to_have_count(0)
