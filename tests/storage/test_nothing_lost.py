import os
import random
import subprocess
import time

import pytest

from embryo_core.records.roles import OWNER
from embryo_core.services import (
    datasets,
    verifying,
)
from embryo_core.storage import bundles
from tests.helpers import (
    BIN,
    drawn,
    embryo,
    store,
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
            assert verifying.verify(workspace, OWNER) == []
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
        assert (list(workspace.db.iterdump()), verifying.verify(workspace, OWNER)) == (before, [])


def test_a_newer_workspace_is_refused_untouched(workspace):
    workspace.db.execute("PRAGMA user_version = 99")
    workspace.close()
    before = (workspace.path / "embryo.db").read_bytes()
    assert "newer" in embryo("export", "--dataset", "d", status=2).stderr
    assert (workspace.path / "embryo.db").read_bytes() == before
