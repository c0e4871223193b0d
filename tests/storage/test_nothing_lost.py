import itertools
import os
import random
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from embryo_core.common.errors import UserError
from embryo_core.records.roles import OWNER
from embryo_core.reports.tables import ranking_row
from embryo_core.services import (
    backups,
    datasets,
    registry,
)
from embryo_core.services.exporting import export_dataset
from embryo_core.storage import bundles, originals
from embryo_core.storage.workspace import Workspace
from tests.helpers import (
    BIN,
    drawn,
    embryo,
    ranked,
    store,
    wait_until,
    zipped,
)

posix_only = pytest.mark.skipif(os.name == "nt", reason="It needs POSIX limits or signals.")


def write_batch(folder, start, count=24):
    folder.mkdir()
    for number in range(start, start + count):
        (folder / ("good", "poor")[number % 2]).mkdir(exist_ok=True)
        (folder / ("good", "poor")[number % 2] / f"e{number}.jpg").write_bytes(
            drawn(number, 1 - number % 2)
        )
    return folder


@pytest.mark.slow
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
        (training, 12, bundles.names),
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
            assert backups.verify(workspace, OWNER) == []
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
        assert (list(workspace.db.iterdump()), backups.verify(workspace, OWNER)) == (before, [])


def test_a_newer_workspace_is_refused_untouched(workspace):
    workspace.db.execute("PRAGMA user_version = 99")
    workspace.db.close()
    before = (workspace.path / "embryo.db").read_bytes()
    assert "newer" in embryo("export", "--dataset", "d", status=2).stderr
    assert (workspace.path / "embryo.db").read_bytes() == before


def test_a_backup_made_during_imports_restores_data_models_and_scores(clinic_copy, tmp_path):
    registry.activate(clinic_copy, OWNER, "five")
    backed_up = threading.Event()

    def import_until_backed_up():
        workspace = clinic_copy.again()
        for number in itertools.count():
            is_last = backed_up.is_set()
            store(workspace, [f"{number}a.jpg", f"{number}b.jpg"], dataset=f"x{number}")
            if is_last:
                return

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(import_until_backed_up)
        try:
            wait_until(lambda: writer.done() or "x0" in datasets.sizes(clinic_copy))
            backups.back_up(clinic_copy, OWNER, tmp_path / "b.zip")
        finally:
            backed_up.set()
        writer.result()

    backups.restore(tmp_path / "restored", OWNER, tmp_path / "b.zip")
    restored = Workspace(tmp_path / "restored")
    assert datasets.sizes(restored)["x0"] == 2
    assert datasets.sizes(restored).items() < datasets.sizes(clinic_copy).items()

    def contents(workspace):
        export = export_dataset(workspace, OWNER, "past")
        return list(export.rows), list(map(ranking_row, ranked(workspace, "SIM-A")))

    assert contents(restored) == contents(clinic_copy)


def test_restore_overwrites_nothing(workspace, tmp_path):
    embryo("backup", tmp_path / "b.zip")
    store(workspace, ["a.jpg"])
    workspace.db.close()
    assert "--replace" in embryo("restore", tmp_path / "b.zip", status=2).stderr
    aside = backups.restore(workspace.path, OWNER, tmp_path / "b.zip", replace=True)
    assert (datasets.sizes(Workspace(aside)), datasets.sizes(Workspace.at_home())) == ({"d": 1}, {})


def test_a_backup_cannot_write_outside_its_folder(tmp_path):
    (tmp_path / "b.zip").write_bytes(zipped({"embryo.db": b"", "../stray": b"x"}))
    with pytest.raises(UserError, match="not a backup"):
        backups.restore(tmp_path / "new", OWNER, tmp_path / "b.zip")
    assert [path.name for path in tmp_path.iterdir()] == ["b.zip"]


def test_verify_finds_a_changed_original_and_a_changed_model(clinic_copy):
    next(originals.stored_files(clinic_copy)).write_bytes(b"x")
    (clinic_copy.path / "models/five/pn.onnx").write_bytes(b"x")
    assert len(embryo("verify", status=1).stdout.splitlines()) == 2
