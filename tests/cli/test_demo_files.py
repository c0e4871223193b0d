import zipfile

import pytest

from embryo_core.services import demo_workspace
from embryo_core.simulation import clinic
from tests.helpers import embryo, rows, store_embryos

pytestmark = pytest.mark.slow


def test_what_commands_write_from_the_demo_says_simulated(workspace, monkeypatch, tmp_path):
    simulated = demo_workspace.open_demo(workspace)
    store_embryos(simulated, clinic.past_transfers(1))
    monkeypatch.setenv("EMBRYO_HOME", str(simulated.path))
    out = tmp_path / "out"
    out.mkdir()
    assert "simulated" in rows(embryo("export", "--dataset", "d").stdout)[0]
    said = embryo("export", "--dataset", "d", "--output", out / "d.csv").stderr
    embryo("backup", out / "backup.zip")
    embryo("models", "export", "human-morphology", cwd=out)

    assert "simulated-d.csv" in said
    assert b"Simulated clinic" in (out / "simulated-d.csv").read_bytes()
    for name in ("simulated-backup.zip", "simulated-human-morphology.zip"):
        with zipfile.ZipFile(out / name) as archive:
            assert b"simulated clinic" in archive.comment and archive.testzip() is None
    assert len(list(out.iterdir())) == 3
