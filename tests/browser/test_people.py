import pytest
from playwright.sync_api import expect

from embryo_core.records.roles import OWNER, Role
from embryo_core.services import accounts, logins
from tests.helpers import rows, store
from tests.serving import (
    confirm_decision,
    enter,
    in_dialog,
    open_tab,
    pick,
    press,
    serving,
    settle,
)

PASSWORD = "correct horse"
NEW = "battery staple"
# As in a tab that the browser has frozen: nothing tells it that its login has ended.
NEVER_TOLD = "window.Worker = window.BroadcastChannel = class { postMessage() {} }"


@pytest.fixture
def server(workspace):
    store(workspace, [], "patient,embryo\nSECRET,a")
    with serving() as running:
        yield running


def log_in(page, name, password=PASSWORD):
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Password").fill(password)
    press(page, "Log in")


def wait_for_form(page):
    expect(page.get_by_role("button", name="Log in")).to_be_visible()
    assert "SECRET" not in page.content()


def test_an_admin_keeps_accounts_and_reads_the_trail(visit, workspace, server):
    page = visit(f"{server.url}/admin")
    open_tab(page, "Accounts")
    page.get_by_role("textbox", name="Name").fill("eve")
    page.get_by_role("textbox", name="Password").fill(PASSWORD)
    page.get_by_role("button", name="Add").click()
    wait_for_form(page)
    log_in(page, "eve")

    page.get_by_role("link", name="Change password").click()
    for label, typed in {"Present": PASSWORD, "New password": NEW, "again": NEW}.items():
        page.get_by_label(label).fill(typed)
    page.get_by_role("button", name="Change password").click()
    expect(page.get_by_text("Your password has been changed")).to_be_visible()
    assert logins.log_in(workspace, "eve", NEW)

    accounts.add(workspace, OWNER, "ann", Role.CLINICIAN, PASSWORD)
    page.goto(f"{server.url}/admin")
    open_tab(page, "Accounts")
    press(page, "Change role")
    in_dialog(page).get_by_text("researcher").click()
    confirm_decision(page)
    expect(page.get_by_text("ann · researcher")).to_be_visible()
    press(page, "Set password")
    in_dialog(page).get_by_role("textbox").fill(NEW)
    confirm_decision(page)
    expect(page.get_by_text("The password has been set")).to_be_visible()
    assert logins.log_in(workspace, "ann", NEW)
    press(page, "Remove")
    assert len(accounts.listed(workspace, OWNER)) == 2
    confirm_decision(page)
    expect(page.get_by_text("ann · researcher")).to_have_count(0)

    open_tab(page, "Audit trail")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the whole trail").click()
    saved = rows(download.value.path().read_text(encoding="utf-8-sig"))
    assert [row["action"] for row in saved[:2]] == ["exported", "removed user"]
    enter(page, "Patient", "secret", role="searchbox")
    expect(page.locator(".st-key-trail td:nth-child(3)")).to_have_text(["imported"])
    pick(page, "Who", "eve")
    expect(page.get_by_text("No entries")).to_be_visible()


def test_a_tab_lets_go_of_its_patient_with_its_login_or_role(visit, workspace, server):
    for name in ("ann", "bob"):
        accounts.add(workspace, OWNER, name, Role.CLINICIAN, PASSWORD)
    address = f"{server.url}/compare?cohort=1"
    anns = visit(address, wait=False)
    log_in(anns, "ann")
    expect(anns.get_by_role("heading", name="SECRET")).to_be_visible()
    frozen = anns.context.new_page()
    frozen.add_init_script(NEVER_TOLD)
    frozen.goto(address)
    settle(frozen)

    bobs = anns.context.new_page()
    bobs.goto(f"{server.url}/login?next=/compare")
    log_in(bobs, "bob")
    wait_for_form(anns)
    frozen.get_by_role("button", name="Freeze").first.click()
    wait_for_form(frozen)

    expect(bobs.get_by_role("heading", name="SECRET")).to_be_visible()
    accounts.set_role(workspace, OWNER, "bob", Role.RESEARCHER)
    expect(bobs.get_by_text("Your role sees no patient identifiers")).to_be_visible()
    assert "SECRET" not in bobs.content()

    accounts.set_role(workspace, OWNER, "bob", Role.CLINICIAN)
    expect(bobs.get_by_text("SECRET").first).to_be_visible()
    bobs.get_by_role("link", name="Log out").click()
    wait_for_form(bobs)
    bobs.go_back()
    wait_for_form(bobs)
