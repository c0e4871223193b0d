"""Damage is told truly, and can be mended."""

import os
import shutil
import stat
from pathlib import Path

import numpy as np
import psutil
import pytest

import embryo_core
from embryo_core.common import private
from embryo_core.common.errors import DamagedDatabaseError, UserError
from embryo_core.common.files import digest_of
from embryo_core.intake.media.pictures import decode
from embryo_core.records.roles import OWNER, Role, User
from embryo_core.services import backups, correcting, registry, restoring, upkeep, verifying
from embryo_core.simulation import clinic
from embryo_core.storage import originals
from embryo_core.storage.workspace import Workspace
from tests.disks import on_a_disk_of_its_own
from tests.helpers import (
    drawn,
    embryo,
    export_as_csv,
    ranked,
    sheet_of_outcomes,
    store,
    stored,
    train,
    write_video,
)
from tests.serving import serving

PICTURES = {"P1_C1_E1.jpg": drawn(1), "P1_C1_E2.jpg": drawn(2)}


def cut_in_half(path):
    os.truncate(path, path.stat().st_size // 2)


def empty(path):
    os.truncate(path, 0)


DAMAGES = pytest.mark.parametrize("damage", [cut_in_half, empty, Path.unlink])


def scores(workspace, patient="P1"):
    return {each.embryo.key: each.score and each.score.value for each in ranked(workspace, patient)}


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    """With a file of every kind: stills, a video, the frames cut from it, and an active model."""
    folder = tmp_path_factory.mktemp("full")
    workspace = Workspace(folder / "home")
    (filmed,) = clinic.open_cohort("FILM", 1, seed=4, every=2)
    frames = [decode(frame.middle.original.file.read(), None) for frame in filmed.time_lapse.frames]
    video = write_video(folder / "film.mp4", frames)
    store(workspace, PICTURES | {"P2_C1_E1.mp4": video.read_bytes()}, dataset="now")
    store(workspace, [], sheet_of_outcomes(90))
    train(workspace, "d", recipe="clinical")
    registry.activate(workspace, OWNER, "m")
    assert all(scores(workspace).values()) and all(scores(workspace, "P2").values())
    workspace.close()
    return workspace.path


@pytest.fixture
def lab(full, home):
    return Workspace(shutil.copytree(full, home))


@pytest.mark.slow
@DAMAGES
def test_any_one_file_is_named_or_rebuilt_and_a_backup_restores_the_rest(full, tmp_path, damage):
    files = {path.relative_to(full) for path in full.rglob("*") if path.is_file()}
    assert {path.parts[0] for path in files} >= {"originals", "models", "frames", "removals.json"}
    whole = Workspace(shutil.copytree(full, tmp_path / "whole"))
    for number, file in enumerate(sorted(files - {Path("embryo.db")})):
        place = tmp_path / str(number)
        lab = Workspace(shutil.copytree(full, place / "home"))
        damage(lab.path / file)
        faults = verifying.verify(lab, OWNER)
        if file.parts[0] in ("originals", "models"):
            assert len(faults) == 1 and file.name in faults[0], file
        else:
            assert faults == [] and scores(lab, "P2") == scores(whole, "P2"), file
            assert (
                file.parts[0] == "locks"
                or (lab.path / file).read_bytes() == (full / file).read_bytes()
            )

        assert backups.back_up(lab, OWNER, place / "b.zip").faults == faults
        assert len(restoring.restore(place / "new", OWNER, place / "b.zip").faults) == len(faults)
        assert export_as_csv(Workspace(place / "new")) == export_as_csv(whole)
        for other in files:
            is_lost_with_it = other == file or file.parts[0] == other.parts[0] == "models"
            if other.parts[0] in ("originals", "models") and not is_lost_with_it:
                assert (place / "new" / other).read_bytes() == (full / other).read_bytes(), file


@DAMAGES
def test_a_lost_database_is_named_and_costs_no_original(lab, tmp_path, damage):
    backups.back_up(lab, OWNER, tmp_path / "b.zip")
    before = sorted(originals.stored_files(lab))
    lab.close()
    damage(lab.path / "embryo.db")
    assert "embryo.db is" in embryo("verify", status=1).stdout
    (tmp_path / "new.jpg").write_bytes(b"no picture")
    with pytest.raises(DamagedDatabaseError):
        embryo_core.import_batch(tmp_path / "new.jpg", "d")
    assert sorted(originals.stored_files(lab)) == before
    restoring.restore(lab.path, OWNER, tmp_path / "b.zip", replace=True)
    assert verifying.verify(lab, OWNER) == [] and len(stored(lab, "now")) == 3


def test_a_lost_database_of_sheets_alone_does_not_open_as_a_new_workspace(workspace):
    workspace.close()
    (workspace.path / "embryo.db").unlink()
    with pytest.raises(DamagedDatabaseError, match="missing or empty"):
        Workspace.at_home()


def test_a_database_that_is_damaged_inside_is_not_backed_up(lab, tmp_path):
    page = lab.value("SELECT rootpage FROM sqlite_master WHERE name = 'embryos_by_key'")
    lab.close()
    with (lab.path / "embryo.db").open("r+b") as database:
        database.seek((page - 1) * 4096)
        database.write(bytes(4096))
    assert "embryo.db is damaged" in embryo("verify", status=1).stdout
    assert "is damaged" in embryo("backup", tmp_path / "b.zip", status=2).stderr
    assert list(tmp_path.glob("b.zip*")) == []
    assert "--replace" in embryo("restore", tmp_path, "--only-damaged", status=2).stderr


@DAMAGES
def test_importing_a_file_again_repairs_it(lab, damage):
    before = scores(lab)
    lab.db.execute("DELETE FROM embeddings")
    damage(originals.path_of(lab, digest_of(PICTURES["P1_C1_E2.jpg"])))
    assert list(scores(lab).values()).count(None) == 1
    assert verifying.verify(lab, OWNER)[0].startswith(
        "Embryo P1_C1_E2, patient P1, cycle C1: P1_C1_E2"
    )
    assert store(lab, PICTURES, dataset="now").added == 0
    assert (verifying.verify(lab, OWNER), scores(lab)) == ([], before)


def test_a_backup_mends_files_and_models_and_leaves_the_record(lab, tmp_path):
    backups.back_up(lab, OWNER, tmp_path)
    for path in [*originals.stored_files(lab), lab.path / "models/m/card.json"]:
        cut_in_half(path)
    store(lab, ["later.jpg"], dataset="later")
    assert len(backups.back_up(lab, OWNER, tmp_path).faults) == 4
    embryo("restore", tmp_path, "--only-damaged")
    assert verifying.verify(lab, OWNER) == [] and len(stored(lab, "later")) == 1


def test_what_cannot_be_mended_can_be_given_up(lab):
    lost = stored(lab, "now")["P1|C1|P1_C1_E2"]
    originals.path_of(lab, lost.pictures[0].digest).unlink()
    (lab.path / "models/m/card.json").unlink()
    assert len(verifying.verify(lab, OWNER)) == 2
    correcting.remove_embryo(lab, OWNER, lost)
    registry.switch_off(lab, OWNER, "m")
    assert verifying.verify(lab, OWNER) == []


def test_a_dashboard_whose_database_is_lost_says_so(lab):
    lab.close()
    with serving() as server:
        (lab.path / "embryo.db").unlink()
        reply = server.ask("/")
    assert reply.status == 503 and b"embryo verify" in reply.body


@pytest.mark.parametrize(
    "data",
    ["x''", "'text'", "coalesce(substr(data, 1, 200) || zeroblob(length(data) - 200), data)"],
)
def test_a_damaged_embedding_is_computed_again(lab, data):
    before = scores(lab)
    lab.db.execute(f"UPDATE embeddings SET data = {data}")
    assert scores(lab) == before and np.isfinite(list(before.values())).all()


@pytest.mark.parametrize("file", ["card.json", "clinical.onnx"])
def test_a_missing_model_is_named_and_passed_over(lab, tmp_path, file):
    (lab.path / "models/m" / file).unlink()
    assert all(scores(lab).values())
    assert "The model m is damaged" in upkeep.worries(lab, User("c", Role.CLINICIAN))[0]
    (tmp_path / "e.jpg").write_bytes(drawn(3))
    with pytest.warns(UserWarning, match="The model m is damaged"):
        embryo_core.score(tmp_path / "e.jpg")
    with pytest.raises(UserError, match="already a model"):
        registry.check_name_is_free(lab, "M")
    registry.switch_off(lab, OWNER, "M")
    assert registry.passed_over(lab) == []


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        ("cat /dev/zero > $EMBRYO_HOME/filler 2> /dev/null", "disk is full"),
        ("mount -o remount,ro $EMBRYO_HOME", "read-only"),
    ],
)
def test_a_full_or_read_only_disk_is_not_called_damage(full, tmp_path, spoil, said):
    script = f"cp -r {full}/. $EMBRYO_HOME; {spoil}; embryo verify; embryo models roll-back"
    messages = on_a_disk_of_its_own(tmp_path / "disk", script).stderr.splitlines()
    assert len(messages) == 2 and all(said in each and "estore" not in each for each in messages)


@pytest.mark.parametrize(
    ("system", "is_refused"), [("nfs4", True), ("fuse.sshfs", True), ("xfs", False)]
)
def test_a_workspace_on_a_network_drive_is_refused(tmp_path, monkeypatch, system, is_refused):
    """Through the system's own table of mounts, in a copy of /proc."""
    for folder in ("proc/self", "lab share"):
        (tmp_path / folder).mkdir(parents=True)
    share = str(tmp_path / "lab share").replace(" ", r"\040")
    mounts = f"/dev/a / ext4 rw 0 0\nauto {share} autofs rw 0 0\nlab:/x {share} {system} rw 0 0\n"
    (tmp_path / "proc/self/mounts").write_text(mounts)
    monkeypatch.setattr(psutil, "PROCFS_PATH", str(tmp_path / "proc"))
    (tmp_path / "link").symlink_to(tmp_path / "lab share")
    if is_refused:
        with pytest.raises(UserError, match="network drive"):
            Workspace(tmp_path / "link/home")
    else:
        Workspace(tmp_path / "link/home")
    assert (tmp_path / "lab share/home").exists() != is_refused
    Workspace(tmp_path / "lab share two")


@pytest.mark.parametrize("is_windows", [False, True])
def test_folders_are_the_owners_but_on_windows_inherit(home, monkeypatch, is_windows):
    """There, any mode but 0o700 leaves a folder its parent's permissions."""
    monkeypatch.setattr(private, "IS_WINDOWS", is_windows)
    workspace = Workspace(home)
    store(workspace, ["a.jpg"], dataset="now")
    store(workspace, [], sheet_of_outcomes(90))
    train(workspace, "d", recipe="clinical")
    modes = {stat.S_IMODE(path.stat().st_mode) for path in home.glob("**/")}
    assert [mode == 0o700 for mode in modes] == [not is_windows]
