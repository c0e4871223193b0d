import json
import os
import random
import shutil
import sqlite3
import subprocess
import threading
import time
from pathlib import Path

import pytest

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.reports.tables import row_of
from embryo_core.services import backups, datasets, decisions, jobs, registry, sharing
from embryo_core.storage import database, originals
from embryo_core.storage.workspace import Workspace
from tests.helpers import BIN, drawn, embryo, ranked, store, wait_until, zipped

FIXTURES = Path(__file__).parents[1] / "fixtures"
posix_only = pytest.mark.skipif(os.name == "nt", reason="It needs POSIX limits or signals.")


def write_batch(folder, start, count=24):
    folder.mkdir()
    for number in range(start, start + count):
        (folder / ("good", "poor")[number % 2]).mkdir(exist_ok=True)
        (folder / ("good", "poor")[number % 2] / f"e{number}.jpg").write_bytes(
            drawn(number, 1 - number % 2)
        )
    return folder


def test_fifty_kills_lose_nothing_that_was_acknowledged(tmp_path, workspace):
    def importing(n):
        return ["import", write_batch(tmp_path / f"b{n}", 100 * n), "--dataset", f"n{n}"]

    def training(n):
        return [
            "train",
            "viability",
            "--dataset",
            "n0",
            "--target",
            "quality",
            "--name",
            f"n{n}",
            "--backbone",
            "mobilenetv2",
            "--repeats",
            "4",
            "--folds",
            "2",
        ]

    rng, number = random.Random(0), 0
    for command, kills, stored in (
        (importing, 38, datasets.sizes),
        (training, 12, lambda w: [b.name for b in registry.own_models(w)]),
    ):
        arguments, started = command(number), time.monotonic()
        embryo(*arguments)
        usual, acknowledged = time.monotonic() - started, {f"n{number}"}
        while kills:
            number += 1
            process = subprocess.Popen(
                [BIN / "embryo", *command(number)],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            try:
                # The first half is mostly start-up, when nothing is being written.
                assert process.wait(usual * rng.uniform(0.5, 1)) == 0
                acknowledged.add(f"n{number}")
                usual *= 0.95
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
                kills -= 1
            assert backups.verify(workspace) == []
            assert acknowledged <= set(stored(workspace))
            assert set(datasets.sizes(workspace).values()) == {24}
        number += 1


@posix_only
def test_a_full_disk_leaves_the_state_before(tmp_path, workspace):
    import resource

    store(workspace, ["a.jpg"])
    before = list(workspace.db.iterdump())
    folder = write_batch(tmp_path / "b", 0, 200)
    for size in (4_000, 40_000):
        full = embryo(
            "import",
            folder,
            "--dataset",
            "d",
            status=2,
            preexec_fn=lambda s=size: resource.setrlimit(resource.RLIMIT_FSIZE, (s, s)),
        )
        assert "disk is full" in full.stderr
        assert (list(workspace.db.iterdump()), backups.verify(workspace)) == (before, [])


def test_a_failed_migration_leaves_the_version_before(workspace, tmp_path):
    path, step = workspace.path / "embryo.db", tmp_path / "002.sql"
    step.write_text("DROP TABLE preferences; SELECT nothing FROM nowhere;")
    with pytest.raises(sqlite3.OperationalError):
        database.connect(path, [*database.MIGRATIONS, step])
    assert Workspace().preference("x", "still there") == "still there"


def test_a_newer_workspace_is_refused_untouched(workspace):
    workspace.db.execute("PRAGMA user_version = 99")
    workspace.db.close()
    before = (workspace.path / "embryo.db").read_bytes()
    assert "newer" in embryo("export", "--dataset", "d", status=2).stderr
    assert (workspace.path / "embryo.db").read_bytes() == before


def test_a_backup_made_during_imports_restores_data_models_and_scores(clinic_copy, tmp_path):
    registry.activate(clinic_copy, "five")
    writer = threading.Thread(
        target=lambda: [
            store(Workspace(), [f"{n}a.jpg", f"{n}b.jpg"], dataset=f"x{n}") for n in range(15)
        ]
    )
    writer.start()
    backups.back_up(clinic_copy, tmp_path / "b.zip")
    writer.join()
    backups.restore(tmp_path / "b.zip", tmp_path / "restored")
    restored = Workspace(tmp_path / "restored")
    assert datasets.sizes(restored).items() <= datasets.sizes(clinic_copy).items()
    assert list(datasets.export(restored, "past")[1]) == list(
        datasets.export(clinic_copy, "past")[1]
    )
    assert list(map(row_of, ranked(restored, "SIM-A"))) == list(
        map(row_of, ranked(clinic_copy, "SIM-A"))
    )


def test_restore_overwrites_nothing(workspace, tmp_path):
    embryo("backup", tmp_path / "b.zip")
    store(workspace, ["a.jpg"])
    workspace.db.close()
    assert "--replace" in embryo("restore", tmp_path / "b.zip", status=2).stderr
    aside = backups.restore(tmp_path / "b.zip", workspace.path, replace=True)
    assert (datasets.sizes(Workspace(aside)), datasets.sizes(Workspace())) == ({"d": 1}, {})


def test_a_backup_cannot_write_outside_its_folder(tmp_path):
    (tmp_path / "b.zip").write_bytes(zipped({"embryo.db": b"", "../stray": b"x"}))
    with pytest.raises(UserError, match="not a backup"):
        backups.restore(tmp_path / "b.zip", tmp_path / "new")
    assert [path.name for path in tmp_path.iterdir()] == ["b.zip"]


def test_verify_finds_a_changed_original_and_a_changed_model(clinic_copy):
    next(originals.stored_files(clinic_copy)).write_bytes(b"x")
    (clinic_copy.path / "models/five/pn.onnx").write_bytes(b"x")
    assert len(embryo("verify", status=1).stdout.splitlines()) == 2


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("format_*")), ids=lambda path: path.name)
def test_what_each_release_stored_still_opens(folder, home, tmp_path):
    backups.restore(folder / "workspace.zip", home)
    workspace, expected = Workspace(), json.loads((folder / "expected.json").read_text())
    results = ranked(workspace, "SIM-A")
    assert {r.embryo.key.embryo_id: r.score.value for r in results} == pytest.approx(
        expected["scores"], abs=0.002
    )
    exported = datasets.export(workspace, "now")[1]
    filled = [{name: cell for name, cell in row.items() if cell} for row in exported]
    assert filled == expected["export"]
    assert decisions.history(workspace, [result.embryo for result in results])[0].note == "Kept."
    assert any(result.embryo.time_lapse for result in results)
    (bundle,), _ = sharing.import_model(workspace, File.on_disk(folder / "bundle.zip"), "again")
    assert bundle.card.heads == results[0].score.model.card.heads


def start_training(workspace):
    settings = {"name": "slow", "backbone": "mobilenetv2", "repeats": 200, "folds": 20}
    number = jobs.start(workspace, "train", "Training", dataset="past", settings=settings)
    wait_until(lambda: jobs.get(workspace, number).curve)
    return number


def ended(workspace, number):
    wait_until(lambda: not jobs.get(workspace, number).is_live)
    assert [path.name for path in (workspace.path / "models").iterdir()] == ["five"]
    return jobs.get(workspace, number).state


def test_a_cancelled_job_keeps_nothing(clinic_copy):
    jobs.cancel(clinic_copy, jobs.get(clinic_copy, number := start_training(clinic_copy)))
    assert ended(clinic_copy, number) == "cancelled"


def test_a_killed_job_shows_as_failed_and_leaves_no_half_bundle(clinic_copy, monkeypatch):
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(popen(*a, **k)))
    number = start_training(clinic_copy)
    shutil.copytree(clinic_copy.path / "models/five", clinic_copy.path / "models/.unfinished-x")
    started[0].kill()
    assert ended(clinic_copy, number) == "failed"
