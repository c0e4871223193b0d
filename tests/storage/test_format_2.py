"""A lab's week, as release 0.1.0 stored it, in format 2.

The datasets "past" and "week" come with that release's export and ranking. "muddled" holds a
contradiction for each patient.
"""

import signal
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing

import pytest

from embryo_core.common.errors import UserError
from embryo_core.records.acts import Kind
from embryo_core.records.roles import OWNER, Role
from embryo_core.records.words import Fate
from embryo_core.services import (
    cohorts,
    correcting,
    erasure,
    history,
    logins,
    profiles,
    restoring,
    verifying,
)
from embryo_core.storage import migrating
from embryo_core.storage.workspace import Workspace
from tests.helpers import ROOT, awaited, embryo, export_as_csv, exported, rows, store, stored

FIXTURE = ROOT / "tests/fixtures/week_in_format_1"
KILLED_AT_STATEMENT = """
import os, signal, sqlite3, sys
from embryo_core.storage import workspace

def connect(path, left=[int(sys.argv[1])], connect=workspace.connect):
    def count(_statement):
        left[0] -= 1
        if not left[0]:
            os.kill(os.getpid(), signal.SIGKILL)
    db = connect(path)
    # So that pages reach the disk before the commit, as they do in a large workspace.
    db.execute("PRAGMA cache_size = 5")
    db.set_trace_callback(count)
    return db

workspace.connect = connect
workspace.Workspace.at_home()
"""


def assert_as_released(export, dataset):
    """In the columns that the release had."""
    released = rows((FIXTURE / f"{dataset}_export.csv").read_text())
    assert [{name: row[name] for name in released[0]} for row in rows(export)] == released


@pytest.fixture
def old(home):
    with zipfile.ZipFile(FIXTURE / "workspace.zip") as archive:
        archive.extractall(home)
    return home


@pytest.fixture
def week(old):
    return Workspace(old)


def dump(home):
    with closing(sqlite3.connect(home / "embryo.db")) as db:
        return list(db.iterdump())


def acts_of(workspace, patient):
    return history.of_cohorts(workspace, OWNER, cohorts.search(workspace, OWNER, patient))


@pytest.mark.parametrize("dataset", ["past", "week"])
def test_the_export_and_the_scores_are_the_same(old, dataset):
    scores = ["embryo_id", "score", "score_blastocyst", "chance_of_live_birth"]
    then = rows((FIXTURE / f"{dataset}_ranking.csv").read_text())
    now = rows(embryo("score", "--dataset", dataset).stdout)
    assert len(now) == len(then)
    for row, before in zip(now, then, strict=True):
        assert row["embryo_id"] == before["embryo_id"]
        numbers = [[float(each[name] or -1) for name in scores[1:]] for each in (row, before)]
        assert numbers[0] == pytest.approx(numbers[1], abs=0.002)
    export = embryo("export", "--dataset", dataset).stdout
    assert_as_released(export, dataset)


def test_its_backup_restores_with_its_accounts_and_its_one_double_transfer(home):
    restoring.restore(home, OWNER, FIXTURE / "workspace.zip")
    week = Workspace(home)
    assert (
        logins.user_of(week, logins.log_in(week, "lab", "correct horse")).role is Role.EMBRYOLOGIST
    )
    first, second, *_ = stored(week, "week").values()
    assert (first.transfer is second.transfer, first.transfer.outcome.babies_born) == (True, 2)
    assert [embryos[0].key.patient_id for embryos in awaited(week, "P").values()] == ["P03"]


def test_contradictions_are_listed_with_both_values(old):
    doubts = {}
    for row in rows(embryo("doubts").stdout):
        doubts[row["patient_id"]] = doubts.get(row["patient_id"], "") + row["doubt"]
    expected = {
        "M1": ["2 and 0"],
        "M2": ["recorded as transferred", "gave it as frozen"],
        "M3": ["frozen", "Live birth: yes"],
        "M4": ["Babies born: 0", "Live birth: yes"],
        "P05": ["P05_C2_E1 and E1"],
        "0042": ["42 and 0042"],
    }
    assert doubts.keys() == expected.keys()
    for patient, parts in expected.items():
        assert all(part in doubts[patient] for part in parts), doubts[patient]
    assert "`embryo doubts`" in embryo("verify").stderr


def test_a_decision_that_an_import_overwrote_stands(week):
    assert stored(week, "muddled")["M2|1|1"].fate is Fate.TRANSFERRED


def test_an_embryo_that_was_stored_twice_can_be_merged(week):
    muddled = stored(week, "muddled")
    correcting.merge_embryos(week, OWNER, muddled["P05|C2|E1"], muddled["P05|C2|P05_C2_E1"])
    assert ("P05_C2_E1.jpg", "aneuploid") in exported(week, "image", "pgt", dataset="muddled")


@pytest.mark.parametrize("dataset", ["past", "week"])
def test_its_export_imports_without_a_change(week, dataset):
    imported = store(week, [], export_as_csv(week, dataset), dataset)
    assert (imported.added, imported.changes, imported.kept_back) == (0, [], [])


def test_its_decisions_can_be_withdrawn_unless_they_have_an_outcome(week):
    (decided,) = [act for act in acts_of(week, "P03") if act.decisions]
    history.undo(week, OWNER, decided.id)
    assert stored(week, "week")["P03|C1|1"].fate is None
    (double,) = [act for act in acts_of(week, "P01") if act.kind is Kind.TRANSFER]
    assert (len(double.decisions), double.may_be_undone) == (2, False)


def test_its_uploads_can_be_undone_unless_they_were_built_on(week):
    sheet, pictures = acts_of(week, "P04")
    history.undo(week, OWNER, sheet.id)
    assert stored(week, "week")["P04|C1|1"].facts == {}
    history.undo(week, OWNER, pictures.id)
    history.undo(week, OWNER, acts_of(week, "P02")[0].id)
    assert len(stored(week, "week")["P02|C1|1"].time_lapse.frames) == 6
    with pytest.raises(UserError, match="cannot be undone"):
        history.undo(week, OWNER, acts_of(week, "P01")[-1].id)
    assert (cohorts.search(week, OWNER, "P04"), verifying.verify(week, OWNER)) == ([], [])


def test_an_erased_embryos_number_is_not_given_out_again(old):
    with closing(sqlite3.connect(old / "embryo.db")) as db, db:
        db.execute("UPDATE sqlite_sequence SET seq = 900 WHERE name = 'embryos'")
    week = Workspace(old)
    store(week, [], "patient,embryo\nNEW,1")
    assert stored(week)["NEW||1"].id == 901


def test_a_transfer_that_was_taken_back_by_editing_its_fate_stays_so(old):
    with closing(sqlite3.connect(old / "embryo.db")) as db, db:
        (number,) = db.execute("SELECT id FROM embryos WHERE facts LIKE '%\"D4\"%'").fetchone()
        db.execute("UPDATE embryos SET facts = json_remove(facts, '$.fate') WHERE id = ?", [number])
        db.execute(
            "INSERT INTO trail VALUES (99, '9999', 'u', 'edited', ?)", [f"embryo {number}: fate"]
        )
    taken_back = stored(Workspace(old), "week")["P03|C1|1"]
    assert (taken_back.fate, "D4" in taken_back.doubts[0].text) == (None, True)


def test_erasure_takes_her_id_out_of_another_patients_doubt(week):
    erasure.erase(week, OWNER, stored(week, "muddled")["42|1|1"].cohort)
    assert stored(week, "muddled")["0042|1|2"].doubts == []


def test_a_failed_migration_leaves_format_1(old, monkeypatch):
    before = dump(old)
    monkeypatch.setitem(migrating.STEPS, 2, [*migrating.STEPS[2], lambda _: 1 / 0])
    with pytest.raises(ZeroDivisionError):
        Workspace(old)
    assert dump(old) == before


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="It needs POSIX signals.")
def test_a_kill_at_any_point_of_the_migration_leaves_format_1(old):
    before, kills = dump(old), 0
    while True:
        command = [sys.executable, "-c", KILLED_AT_STATEMENT, str(3 + 29 * kills)]
        status = subprocess.run(command).returncode
        if status != -signal.SIGKILL or dump(old) != before:
            break
        kills += 1
    assert kills >= 10
    week = Workspace(old)
    assert_as_released(export_as_csv(week, "past"), "past")
    assert verifying.verify(week, OWNER) == []


def test_its_mapped_headers_and_its_unused_pgt_results_come_along(old):
    with closing(sqlite3.connect(old / "embryo.db")) as db, db:
        db.execute("""REPLACE INTO preferences VALUES ('columns', '{"Edad": "age"}')""")
        db.execute(
            "UPDATE embryos SET facts = json_set(facts, '$.Result', 'Aneuploid') WHERE id = 1"
        )
    workspace = Workspace(old)
    assert list(profiles.profile_of(workspace)) == [("column", "Edad", "age")]
    doubts = [doubt.text for each in history.in_doubt(workspace, OWNER) for doubt in each.doubts]
    assert any('"Result" says "Aneuploid"' in doubt for doubt in doubts)
