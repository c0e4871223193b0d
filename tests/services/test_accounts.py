import time
from contextlib import suppress

import pytest
from argon2 import PasswordHasher

from embryo_core.common.errors import UserError
from embryo_core.common.files import digest_of
from embryo_core.records.roles import OWNER, Role, User
from embryo_core.services import accounts, lockout, logins
from tests.helpers import embryo, trail_of

PASSWORD = "correct horse"
NEW = "battery staple"
ANN = User("ann", Role.CLINICIAN)
MINUTE, HOUR, YEAR = 60, 3600, 365 * 24 * 3600


class Clocks:
    def __init__(self):
        self.clock, self.uptime = time.time(), 5.0 * HOUR

    def let_pass(self, seconds):
        self.clock += seconds
        self.uptime += seconds


@pytest.fixture
def clocks(monkeypatch, token):
    clocks = Clocks()
    monkeypatch.setattr(time, "time", lambda: clocks.clock)
    monkeypatch.setattr(time, "monotonic", lambda: clocks.uptime)
    return clocks


@pytest.fixture
def token(workspace, monkeypatch):
    monkeypatch.setattr(logins, "_hasher", PasswordHasher(1, 8, 1))
    monkeypatch.setattr(logins, "_decoy_hash", lambda: logins.hash_password("no such user"))
    accounts.add(workspace, OWNER, "ann", Role.CLINICIAN, PASSWORD)
    return logins.log_in(workspace, "Ann", PASSWORD)


def guess(workspace, name="ann"):
    with pytest.raises(UserError, match="Wrong name or password"):
        logins.log_in(workspace, name, "guess")


def lock_out_for_longest(workspace, clocks):
    for _ in range(15):
        clocks.let_pass(lockout.LONGEST_WAIT_SECONDS + 1)
        guess(workspace)


def noted(workspace, action):
    entries = trail_of(workspace)
    return [(each.user, each.subject) for each in entries if each.action == action]


def test_neither_password_nor_token_is_stored(workspace, token):
    dump = "".join(workspace.db.iterdump())
    assert "$argon2id$" in dump and PASSWORD not in dump and token not in dump
    assert logins.user_of(workspace, token) == ANN


@pytest.mark.parametrize("name", ["ann", "nobody"])
def test_guessing_is_slowed_whether_or_not_the_name_has_an_account(workspace, clocks, name):
    for _ in range(lockout.FREE_TRIES):
        guess(workspace, name)
    with pytest.raises(UserError, match="Wait 5 seconds"):
        logins.log_in(workspace, name, PASSWORD)


@pytest.mark.parametrize("set_back", [10 * MINUTE, YEAR])
@pytest.mark.parametrize("has_restarted", [False, True])
def test_a_clock_set_back_neither_lifts_nor_lengthens_the_wait(
    workspace, clocks, set_back, has_restarted
):
    lock_out_for_longest(workspace, clocks)
    clocks.clock -= set_back
    if has_restarted:
        clocks.uptime = 0
    clocks.let_pass(14 * MINUTE)
    with pytest.raises(UserError, match=r"Wait 6[01] seconds"):
        logins.log_in(workspace, "ann", PASSWORD)
    clocks.let_pass(MINUTE + 1)
    assert logins.log_in(workspace, "ann", PASSWORD)


def test_a_wait_that_began_under_a_wrong_date_passes_in_sleep_too(workspace, clocks):
    clocks.clock += YEAR
    lock_out_for_longest(workspace, clocks)
    clocks.clock -= YEAR
    with pytest.raises(UserError, match="Wait 900 seconds"):
        logins.log_in(workspace, "ann", PASSWORD)
    clocks.clock += lockout.LONGEST_WAIT_SECONDS + 1
    assert logins.log_in(workspace, "ann", PASSWORD)


@pytest.mark.parametrize("set_back", [0, 30 * MINUTE, YEAR])
def test_an_unused_login_expires(workspace, clocks, set_back):
    token = logins.log_in(workspace, "ann", PASSWORD)
    clocks.clock -= set_back
    clocks.let_pass(logins.IDLE_SECONDS + 1)
    assert logins.user_of(workspace, token) is None


def test_a_login_in_use_ends_after_twelve_hours_although_the_clock_stands_still(workspace, clocks):
    token = logins.log_in(workspace, "ann", PASSWORD)
    holds = []
    for _ in range(15):
        clocks.uptime += 50 * MINUTE
        holds.append(logins.user_of(workspace, token, active=True) == ANN)
    assert holds == [True] * 14 + [False]


def test_a_login_from_a_future_date_has_ended_after_a_restart(workspace, clocks):
    clocks.clock += YEAR
    token = logins.log_in(workspace, "ann", PASSWORD)
    clocks.clock, clocks.uptime = clocks.clock - YEAR, MINUTE
    assert logins.user_of(workspace, token) is None


def test_a_login_that_a_wrong_date_ended_does_not_come_back(workspace, clocks):
    token = logins.log_in(workspace, "ann", PASSWORD)
    clocks.clock += YEAR
    logins.end_expired(workspace)
    clocks.clock -= YEAR
    assert logins.user_of(workspace, token) is None


def test_users_change_their_own_password_and_keep_only_this_login(workspace, token):
    elsewhere = logins.log_in(workspace, "ann", PASSWORD)
    logins.change_password(workspace, token, PASSWORD, NEW)
    assert (logins.user_of(workspace, token), logins.user_of(workspace, elsewhere)) == (ANN, None)
    assert noted(workspace, "set password") == [("ann", "ann")]
    assert logins.log_in(workspace, "ann", NEW)
    with pytest.raises(UserError, match="Wrong name"):
        logins.log_in(workspace, "ann", PASSWORD)


def test_guessing_the_present_password_locks_out_until_an_admin_sets_one(workspace, token, clocks):
    token = logins.log_in(workspace, "ann", PASSWORD)
    for _ in range(lockout.FREE_TRIES):
        with pytest.raises(UserError, match="not your present"):
            logins.change_password(workspace, token, "guess", NEW)
    with pytest.raises(UserError, match="Too many tries"):
        logins.change_password(workspace, token, PASSWORD, NEW)
    with pytest.raises(UserError, match="Too many tries"):
        logins.log_in(workspace, "ann", PASSWORD)
    accounts.set_password(workspace, OWNER, "ANN", NEW)
    assert logins.user_of(workspace, token) is None
    assert logins.log_in(workspace, "ann", NEW)


def test_a_browser_holds_one_login(workspace, token):
    accounts.add(workspace, OWNER, "rob", Role.RESEARCHER, PASSWORD)
    assert logins.log_in(workspace, "ann", PASSWORD, held=token) == token
    assert logins.log_in(workspace, "rob", PASSWORD, held=token) != token
    assert logins.user_of(workspace, token) is None
    assert logins.log_in(workspace, "rob", PASSWORD, held="made up") != "made up"


def test_a_login_can_be_ended_and_the_last_account_stays(workspace, token):
    accounts.end_logins(workspace, OWNER, "ANN")
    assert logins.user_of(workspace, token) is None
    with pytest.raises(UserError, match="last account"):
        accounts.remove(workspace, OWNER, "ann")
    assert accounts.exist(workspace)


def test_the_last_admin_is_neither_removed_nor_given_another_role(workspace, token):
    accounts.add(workspace, OWNER, "eve", Role.ADMIN, PASSWORD)
    with pytest.raises(UserError, match="eve is the last admin"):
        accounts.remove(workspace, OWNER, "EVE")
    with pytest.raises(UserError, match="eve is the last admin"):
        accounts.set_role(workspace, OWNER, "eve", Role.CLINICIAN)
    with pytest.raises(UserError, match="Your role"):
        accounts.set_role(workspace, ANN, "ann", Role.ADMIN)
    embryo("users", "role", "Ann", "admin")
    assert logins.user_of(workspace, token) == User("ann", Role.ADMIN)
    assert noted(workspace, "changed role") == [(OWNER.name, "ann from clinician to admin")]
    embryo("users", "remove", "eve", input="")
    assert [each.name for each in accounts.listed(workspace, OWNER)] == ["ann"]


def test_the_trail_names_who_logged_in_logged_out_or_failed(workspace, token):
    guess(workspace, "ANN")
    logins.log_out(workspace, token)
    logins.log_out(workspace, token)
    latest = trail_of(workspace)[:3]
    assert [each.action for each in latest] == ["logged out", "failed login", "logged in"]
    assert {each.user for each in latest} == {"ann"}


def test_a_password_in_the_name_box_is_not_stored(workspace, token):
    guess(workspace, PASSWORD)
    dump = "".join(workspace.db.iterdump())
    assert PASSWORD not in dump and digest_of(PASSWORD.encode()) not in dump
    assert noted(workspace, "failed login") == [("unknown name", "no such account")]


def test_failures_take_little_room(workspace, clocks, monkeypatch):
    monkeypatch.setattr(lockout, "UNKNOWN_DIGITS", 1)
    for second in range(0, HOUR, 20):
        clocks.let_pass(20)
        for name in ("ann", f"made-up-{second}"):
            with suppress(UserError):
                logins.log_in(workspace, name, "guess")
    failed = [user for user, _ in noted(workspace, "failed login")]
    assert failed.count("unknown name") <= 4 and 0 < failed.count("ann") < 16
    assert workspace.value("SELECT COUNT(*) FROM failed_logins") <= 16 + 2


def test_a_name_is_the_same_in_any_letter_case_of_any_alphabet(workspace):
    accounts.add(workspace, OWNER, "Élodie", Role.ADMIN, PASSWORD)
    with pytest.raises(UserError, match="already"):
        accounts.add(workspace, OWNER, "élodie", Role.CLINICIAN, PASSWORD)
    token = logins.log_in(workspace, "élodie", PASSWORD)
    with pytest.raises(UserError, match="must differ"):
        logins.change_password(workspace, token, PASSWORD, PASSWORD)
