import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from embryo_core.simulation import clinic
from embryo_core.storage.workspace import Workspace
from tests.helpers import ROOT, store_embryos, train

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"In CI a skip fails: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("EMBRYO_TEST_DATA", ROOT.parent / "shared/data")).resolve()
    if not folder.is_dir():
        pytest.skip("The public data is not here. Set EMBRYO_TEST_DATA.")
    return folder


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's own workspace."""
    monkeypatch.setenv("EMBRYO_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def workspace(home):
    return Workspace(home)


@pytest.fixture(scope="session")
def trained_clinic(tmp_path_factory):
    """A simulated clinic with a five-moment model, built once.

    Tests that write take `clinic_copy`.
    """
    workspace = Workspace(tmp_path_factory.mktemp("clinic"))
    store_embryos(workspace, clinic.past_transfers(130, seed=5), "past")
    store_embryos(workspace, clinic.open_cohort("SIM-A", 5, seed=1), "now")
    train(workspace, "past", name="five")
    workspace.empty_log()
    return workspace


@pytest.fixture
def clinic_copy(trained_clinic, home):
    shutil.copytree(trained_clinic.path, home)
    return Workspace(home)
