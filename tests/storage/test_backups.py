"""Backups of whole and of damaged workspaces, and what a restore must not undo."""

import itertools
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import partial
from unittest.mock import Mock

import pytest

from embryo_core.common.errors import UserError
from embryo_core.records.roles import OWNER, Role
from embryo_core.reports.tables import ranking_row
from embryo_core.services import (
    accounts,
    backups,
    datasets,
    erasure,
    jobs,
    logins,
    registry,
    restoring,
    upkeep,
    verifying,
)
from embryo_core.services.exporting import export_dataset
from embryo_core.services.job_requests import BackupJob
from embryo_core.storage import originals
from embryo_core.storage.backups import folders
from embryo_core.storage.workspace import Workspace
from tests.disks import on_a_disk_of_its_own
from tests.helpers import BIN, embryo, ranked, store, stored, wait_until, zipped
from tests.serving import serving

PASSWORD = "correct horse"
SHEET = "\n".join(
    ["patient,cycle,embryo,file", "ANNA,1,1,a.jpg", "ANNA,1,2,b.jpg", "BERTA,1,1,c.jpg"]
)


@pytest.fixture
def lab(workspace):
    store(workspace, ["a.jpg", "b.jpg", "c.jpg"], SHEET)
    return workspace


@pytest.fixture(params=["file", "folder"])
def target(request, tmp_path):
    (tmp_path / "disk").mkdir()
    return tmp_path / ("disk/b.zip" if request.param == "file" else "disk")


def file_of(workspace, key):
    return originals.path_of(workspace, stored(workspace)[key].pictures[0].digest)


def replace_with(workspace, backup):
    workspace.close()
    return restoring.restore(workspace.path, OWNER, backup, replace=True)


def all_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_a_backup_made_during_imports_restores_data_models_and_scores(
    clinic_copy, target, tmp_path
):
    registry.activate(clinic_copy, OWNER, "five")
    backed_up = threading.Event()

    def import_until_backed_up():
        for number in itertools.count():
            is_last = backed_up.is_set()
            store(clinic_copy, [f"{number}a.jpg", f"{number}b.jpg"], dataset=f"x{number}")
            if is_last:
                return

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(import_until_backed_up)
        try:
            wait_until(lambda: writer.done() or "x0" in datasets.sizes(clinic_copy))
            backups.back_up(clinic_copy, OWNER, target)
        finally:
            backed_up.set()
        writer.result()

    assert restoring.restore(tmp_path / "restored", OWNER, target).faults == []
    restored = Workspace(tmp_path / "restored")
    assert datasets.sizes(restored)["x0"] == 2
    assert datasets.sizes(restored).items() < datasets.sizes(clinic_copy).items()

    def contents(workspace):
        export = export_dataset(workspace, OWNER, "past")
        return list(export.rows), list(map(ranking_row, ranked(workspace, "SIM-A")))

    assert contents(restored) == contents(clinic_copy)


def test_what_a_restore_replaces_is_whole_and_can_be_restored(lab, tmp_path):
    embryo("backup", tmp_path / "b.zip")
    store(lab, ["later.jpg"], dataset="later")
    assert "--replace" in embryo("restore", tmp_path / "b.zip", status=2).stderr
    aside = replace_with(lab, tmp_path / "b.zip").aside
    assert datasets.sizes(lab) == {"d": 3} and verifying.verify(Workspace(aside), OWNER) == []
    assert replace_with(lab, aside).faults == []
    assert datasets.sizes(lab) == {"d": 3, "later": 1}


def test_stray_entries_are_passed_over_and_a_broken_original_is_named(lab, tmp_path):
    backups.back_up(lab, OWNER, tmp_path / "good.zip")
    with zipfile.ZipFile(tmp_path / "good.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    files[file_of(lab, "ANNA|1|2").relative_to(lab.path).as_posix()] = b"cut"
    (tmp_path / "b.zip").write_bytes(
        zipped(files | {"../../stray": b"x", "models/m/.DS_Store": b"x"})
    )
    (fault,) = restoring.restore(tmp_path / "new", OWNER, tmp_path / "b.zip").faults
    assert fault.startswith("Embryo 2, patient ANNA, cycle 1: b.jpg")
    assert not list(tmp_path.rglob("stray")) and len(stored(Workspace(tmp_path / "new"))) == 3


@pytest.mark.parametrize("database", [b"", b"SQLite format 3\0" + bytes(5000)])
def test_a_backup_with_no_whole_database_replaces_nothing(lab, tmp_path, database):
    (tmp_path / "b.zip").write_bytes(zipped({"embryo.db": database}))
    with pytest.raises(UserError, match=r"not a backup|nothing was restored"):
        replace_with(lab, tmp_path / "b.zip")
    assert len(stored(lab)) == 3 and not (lab.path / "scratch").exists()


def test_a_labs_own_language_is_backed_up(lab, target, tmp_path):
    (lab.folder("languages") / "pt-BR.toml").write_text("name = 'Português'", "utf-8")
    backups.back_up(lab, OWNER, target)
    restoring.restore(tmp_path / "new", OWNER, target)
    assert "Português" in (tmp_path / "new/languages/pt-BR.toml").read_text("utf-8")


@pytest.mark.parametrize("is_database_lost", [False, True])
def test_a_restore_brings_back_nobody_who_was_erased_or_removed(lab, target, is_database_lost):
    for name in ("maria", "leaver"):
        accounts.add(lab, OWNER, name, Role.ADMIN, PASSWORD)
    backups.back_up(lab, OWNER, target)
    hers = file_of(lab, "BERTA|1|1")
    erasure.erase(lab, OWNER, stored(lab)["BERTA|1|1"].cohort)
    accounts.remove(lab, OWNER, "leaver")
    lab.close()
    if is_database_lost:
        (lab.path / "embryo.db").unlink()
    said = embryo("restore", target, "--replace").stderr
    assert "Erased again: 1 patient" in said and "Removed again: leaver" in said
    assert set(stored(lab)) == {"ANNA|1|1", "ANNA|1|2"} and not hers.exists()
    assert [account.name for account in accounts.listed(lab, OWNER)] == ["maria"]
    assert b"BERTA" not in all_bytes(lab.path)


def test_a_restore_keeps_todays_passwords_and_users(lab, target):
    accounts.add(lab, OWNER, "maria", Role.ADMIN, PASSWORD)
    backups.back_up(lab, OWNER, target)
    accounts.set_password(lab, OWNER, "maria", "a new password")
    accounts.add(lab, OWNER, "newcomer", Role.CLINICIAN, PASSWORD)
    replace_with(lab, target)
    assert logins.log_in(lab, "maria", "a new password") and logins.log_in(
        lab, "newcomer", PASSWORD
    )


def test_a_patient_who_got_an_erased_ones_number_is_not_erased(lab, tmp_path):
    backups.back_up(lab, OWNER, tmp_path / "before.zip")
    store(lab, [], "patient,cycle,embryo,age\nCLARA,1,1,30")
    number = stored(lab)["CLARA|1|1"].cohort
    erasure.erase(lab, OWNER, number)
    replace_with(lab, tmp_path / "before.zip")
    store(lab, [], "patient,cycle,embryo,age\nDORA,1,1,30")
    backups.back_up(lab, OWNER, tmp_path / "after.zip")
    assert replace_with(lab, tmp_path / "after.zip").erased_again.patients == 0
    assert stored(lab)["DORA|1|1"].cohort == number


def test_on_another_computer_it_is_said_that_erasures_are_unknown(lab, target, monkeypatch):
    embryo("backup", target)
    monkeypatch.setenv("EMBRYO_HOME", str(lab.path.with_name("new")))
    assert "Any such patient or user is back" in embryo("restore", target).stderr


def test_with_a_lost_database_old_accounts_are_named_and_the_login_stays_on(lab, target):
    accounts.add(lab, OWNER, "maria", Role.ADMIN, PASSWORD)
    backups.back_up(lab, OWNER, target)

    def lose_and_restore():
        lab.close()
        os.truncate(lab.path / "embryo.db", 0)
        return embryo("restore", target, "--replace").stderr

    said = lose_and_restore()
    assert "passwords are those of the backup" in said and "go back" not in said
    with pytest.raises(UserError, match="is empty"):
        replace_with(lab, next(lab.path.glob("replaced/*")))
    accounts.add(lab, OWNER, "nina", Role.ADMIN, PASSWORD)
    accounts.remove(lab, OWNER, "maria")
    assert "`embryo users password admin`" in lose_and_restore()
    assert [account.name for account in accounts.listed(lab, OWNER)] == ["admin"]


def test_a_restore_that_was_killed_while_moving_files_goes_on(lab, target, monkeypatch):
    for name in ("maria", "tom"):
        accounts.add(lab, OWNER, name, Role.ADMIN, PASSWORD)
    backups.back_up(lab, OWNER, target)
    store(lab, ["later.jpg"], dataset="later")
    accounts.set_role(lab, OWNER, "tom", Role.RESEARCHER)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(shutil, "move", lambda *_: sys.exit())
        replace_with(lab, target)
    aside = replace_with(lab, target).aside
    assert list(lab.path.glob("replaced/*")) == [aside]
    assert verifying.verify(Workspace(aside), OWNER) == [] and stored(Workspace(aside), "later")
    assert accounts.listed(lab, OWNER)[1].role is Role.RESEARCHER


def test_a_folder_is_refused_to_another_workspace_until_that_is_restored_from_it(lab, tmp_path):
    backups.back_up(lab, OWNER, tmp_path)
    new = Workspace(tmp_path / "new computer")
    with pytest.raises(UserError, match="backups of another workspace"):
        backups.start_daily(new, OWNER, str(tmp_path))
    replace_with(new, tmp_path)
    backups.start_daily(new, OWNER, str(tmp_path))
    assert backups.back_up(new, OWNER, tmp_path).faults == [] and len(stored(new)) == 3


def test_a_trial_writes_to_the_labs_folder_only_once_it_has_taken_over(lab, tmp_path):
    backups.back_up(lab, OWNER, tmp_path)
    restoring.restore(tmp_path / "trial", OWNER, tmp_path)
    trial = Workspace(tmp_path / "trial")
    erasure.erase(trial, OWNER, stored(trial)["BERTA|1|1"].cohort)
    with pytest.raises(UserError, match="taken the place of that one"):
        backups.back_up(trial, OWNER, tmp_path)
    assert replace_with(lab, tmp_path).erased_again.patients == 0
    backups.start_daily(trial, OWNER, str(tmp_path))
    backups.back_up_daily(trial, OWNER)
    with pytest.raises(UserError, match="taken the place of that one"):
        backups.back_up(lab, OWNER, tmp_path)


def test_the_folder_is_still_the_labs_after_a_backup_from_before_it_is_restored(lab, tmp_path):
    embryo("backup", tmp_path / "monday.zip")
    assert f"Backed up to {tmp_path / folders.FOLDER}." in embryo("backup", tmp_path).stderr
    lab.close()
    (lab.path / "embryo.db").unlink()
    assert "Daily backups are off" in embryo("restore", tmp_path / "monday.zip", "--replace").stderr
    assert backups.back_up(lab, OWNER, tmp_path).faults == []


def test_the_right_backup_after_too_old_a_one_brings_its_accounts_and_erasures(lab, tmp_path):
    for name in ("maria", "leaver", "tom"):
        accounts.add(lab, OWNER, name, Role.ADMIN, PASSWORD)
    backups.back_up(lab, OWNER, tmp_path / "monday.zip")
    accounts.remove(lab, OWNER, "leaver")
    accounts.set_role(lab, OWNER, "tom", Role.RESEARCHER)
    erasure.erase(lab, OWNER, stored(lab)["BERTA|1|1"].cohort)
    backups.back_up(lab, OWNER, tmp_path / "friday.zip")
    restoring.restore(tmp_path / "new", OWNER, tmp_path / "monday.zip")
    new = Workspace(tmp_path / "new")
    accounts.set_password(new, OWNER, "maria", "a new password")
    assert replace_with(new, tmp_path / "friday.zip").removed_again == ["leaver"]
    assert accounts.listed(new, OWNER) == accounts.listed(lab, OWNER)
    assert logins.log_in(new, "maria", "a new password") and b"BERTA" not in all_bytes(new.path)


def test_going_back_from_another_workspaces_backup_leaves_none_of_its_users(lab, tmp_path):
    other = Workspace(tmp_path / "other")
    accounts.add(other, OWNER, "student", Role.ADMIN, PASSWORD)
    store(other, ["x.jpg"])
    backups.back_up(other, OWNER, tmp_path / "other.zip")
    accounts.add(lab, OWNER, "maria", Role.ADMIN, PASSWORD)
    backups.start_daily(lab, OWNER, str(tmp_path))
    mistake = replace_with(lab, tmp_path / "other.zip")
    assert mistake.has_old_accounts and not mistake.has_daily_backups
    replace_with(lab, mistake.aside)
    assert [account.name for account in accounts.listed(lab, OWNER)] == ["maria"]


def test_only_the_labs_own_workspace_goes_on_with_daily_backups(lab, tmp_path):
    backups.start_daily(lab, OWNER, str(tmp_path))
    backups.back_up_daily(lab, OWNER)
    assert not restoring.restore(tmp_path / "trial", OWNER, tmp_path).has_daily_backups
    assert backups.daily_folder(Workspace(tmp_path / "trial")) is None
    lab.close()
    (lab.path / "embryo.db").unlink()
    assert replace_with(lab, tmp_path).has_daily_backups and backups.daily_folder(lab)
    backups.stop_daily(lab, OWNER)
    replace_with(lab, tmp_path)
    assert backups.daily_folder(lab) is None


def test_within_a_month_a_spoilt_copy_is_replaced_and_a_spoilt_original_named(
    lab, tmp_path, monkeypatch
):
    folder = backups.back_up(lab, OWNER, tmp_path).path.parent
    copy = folder / file_of(lab, "ANNA|1|1").relative_to(lab.path)
    for path in (copy, file_of(lab, "BERTA|1|1")):
        path.write_bytes(bytes(path.stat().st_size))
    for day in range(1, 31):
        monkeypatch.setattr(folders, "date", Mock(today=partial(date, 2027, 1, day)))
        faults = backups.back_up(lab, OWNER, tmp_path).faults
    assert len(faults) == 1 and "BERTA" in faults[0]
    assert restoring.restore(tmp_path / "new", OWNER, tmp_path).faults == []


def test_an_erasure_reaches_the_workspace_that_a_restore_set_aside(lab, target):
    backups.back_up(lab, OWNER, target)
    replace_with(lab, target)
    assert erasure.erase(lab, OWNER, stored(lab)["BERTA|1|1"].cohort) == ""
    assert b"BERTA" not in all_bytes(lab.path)
    assert len(list(lab.path.rglob("originals/*/*"))) == 4


def test_a_restore_is_refused_while_the_dashboard_or_another_program_has_the_workspace(
    lab, tmp_path
):
    backups.back_up(lab, OWNER, tmp_path / "b.zip")
    assert "in use" in embryo("restore", tmp_path / "b.zip", "--replace", status=2).stderr
    lab.close()
    with serving(), pytest.raises(UserError, match="Stop the dashboard"):
        replace_with(lab, tmp_path / "b.zip")
    assert replace_with(lab, tmp_path / "b.zip").aside


def test_a_restore_stays_on_linked_volumes(lab, tmp_path):
    backups.back_up(lab, OWNER, tmp_path / "b.zip")
    lab.close()
    for place, volume in ((lab.path / "originals", "pictures"), (lab.path, "volume")):
        place.rename(tmp_path / volume)
        place.symlink_to(tmp_path / volume)
    next((tmp_path / "pictures").glob("*/*")).unlink()
    replace_with(lab, tmp_path / "b.zip")
    assert lab.path.is_symlink() and len(list((tmp_path / "pictures").glob("*/*"))) == 3
    assert verifying.verify(lab, OWNER) == []


def test_a_restore_works_on_a_mount_point(lab, tmp_path):
    backups.back_up(lab, OWNER, tmp_path / "b.zip")
    restore = f"embryo restore {tmp_path / 'b.zip'}"
    script = f"mkdir $EMBRYO_HOME/lost+found; {restore}; {restore} --replace; embryo verify"
    assert on_a_disk_of_its_own(tmp_path / "disk", script).stdout == "The workspace is whole.\n"


@pytest.mark.slow
@pytest.mark.parametrize("command", ["backup", "restore"])
def test_a_kill_leaves_nothing_hidden_and_the_next_round_clears_it(lab, tmp_path, command):
    store(lab, {"big.jpg": file_of(lab, "ANNA|1|1").read_bytes() + bytes(45_000_000)})
    backups.back_up(lab, OWNER, tmp_path / "b.zip")
    lab.close()
    arguments = {"backup": [tmp_path / "new.zip"], "restore": [tmp_path / "b.zip", "--replace"]}
    litter = {"backup": tmp_path / "new.zip.unfinished", "restore": lab.path / "scratch/embryo.db"}
    with subprocess.Popen([BIN / "embryo", command, *arguments[command]]) as process:
        while not litter[command].exists():
            assert process.poll() is None
        process.kill()
    assert not list(tmp_path.glob(".*"))
    upkeep.do_round(lab)
    assert {path.name for path in tmp_path.iterdir()} == {"home", "b.zip"}
    assert not (lab.path / "scratch").exists() and verifying.verify(lab, OWNER) == []


def test_a_folder_gets_only_what_is_new_and_keeps_a_fortnight(lab, tmp_path):
    def back_up_on(day):
        written = backups.back_up(lab, OWNER, tmp_path).path
        return written.rename(written.with_name(f"2020-01-{day:02}-120000.zip"))

    def copies():
        return {path.name: path.stat().st_mtime_ns for path in tmp_path.glob("*-backups/*/*/*")}

    first, before, hers = back_up_on(1), copies(), file_of(lab, "BERTA|1|1").name
    erasure.erase(lab, OWNER, stored(lab)["BERTA|1|1"].cohort)
    store(lab, ["new.jpg"], dataset="new")
    back_up_on(2)
    assert before.items() < copies().items() and len(copies()) == 4
    assert restoring.restore(tmp_path / "elsewhere", OWNER, first).erased_again.patients == 1
    for day in range(3, 16):
        back_up_on(day)
    assert len(folders.backups_in(first.parent)) == 14 and not first.exists()
    assert hers not in copies() and len(copies()) == 3


@pytest.mark.slow
def test_the_daily_backup_runs_once_a_day_and_says_when_its_disk_is_gone(lab, tmp_path):
    def after_a_round():
        upkeep.do_round(lab)
        wait_until(lambda: not any(job.is_live for job, _ in jobs.recent(lab, BackupJob)))
        return len(jobs.recent(lab, BackupJob))

    assert after_a_round() == 0
    with pytest.raises(UserError, match="inside the workspace"):
        backups.start_daily(lab, OWNER, str(lab.path))
    backups.start_daily(lab, OWNER, f'"{tmp_path}"')
    assert (after_a_round(), after_a_round(), upkeep.worries(lab, OWNER)) == (1, 1, [])
    good = backups.last_good(lab)

    lab.db.execute("UPDATE jobs SET created = created - 24 * 60 * 60")
    shutil.rmtree(tmp_path / folders.FOLDER)
    assert (after_a_round(), after_a_round(), backups.last_good(lab)) == (2, 2, good)
    assert "Is its disk connected?" in upkeep.worries(lab, OWNER)[0]
