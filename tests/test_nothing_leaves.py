"""No process of ours looks up or contacts anything, or leaves a mark of its own on the computer.

strace sees native code and child processes too. Nothing leaves even when a test here fails:
strace refuses each connection before the system makes it, and the proxy is a mock on this computer.
"""

import os
import re
import shutil
import socket
import subprocess
import sys

import pytest

from embryo_core.common import paths
from embryo_core.models import backbones
from embryo_core.records.roles import OWNER, Role
from embryo_core.services import accounts, cohorts, jobs
from embryo_core.services.watching import folders
from embryo_core.storage.jobs import State
from embryo_core.training.export_backbone import find_weights
from tests.helpers import BIN, ROOT, drawn, ranked, rows, store, wait_until
from tests.serving import serving

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("strace"), reason="strace is not on PATH."),
]

# With --daemonize the command keeps its process id, and can be stopped as ever.
STRACE = [
    "strace",
    "--daemonize",
    "--follow-forks",
    "--seccomp-bpf",
    "--string-limit=100",
    "--trace=execve,connect,sendto,sendmsg,sendmmsg",
    "--inject=connect:error=ENETUNREACH",
]
# A name's lookup shows too, as a call to the name server. An answer to a browser has no address.
CONTACT = re.compile(r"(connect|send\w+)\(.*sa_family=AF_INET")
START_A_JOB = """
from embryo_core.records.roles import OWNER
from embryo_core.services import jobs
from embryo_core.services.job_requests import ScoringJob
from embryo_core.storage.workspace import Workspace

jobs.start(Workspace.at_home(), OWNER, "", ScoringJob(embryos=[1]))
"""


class Observer:
    """Runs commands as a new user, in a bare environment: ONNX Runtime is quiet on a CI server."""

    def __init__(self, folder, proxy_port):
        self.log = folder / "calls.log"
        self.users_folder = folder / "user"
        self.users_folder.mkdir()
        self.command = [*STRACE, f"--output={self.log}"]
        kept = {name: os.environ.get(name, "") for name in ("PATH", "PYTHONPATH", "EMBRYO_HOME")}
        self.environment = kept | {
            "HOME": str(self.users_folder),
            "EMBRYO_CACHE": str(paths.cache()),
            "OMP_NUM_THREADS": "1",
            "all_proxy": f"http://127.0.0.1:{proxy_port}",
        }

    def run(self, *command, status=0):
        """strace holds the error stream open, so this also waits for the command's children."""
        done = subprocess.run(
            [*self.command, *command],
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == status, done.stderr
        return done

    def saw_start(self, module):
        return f'"-m", "{module}"' in self.log.read_text()

    def findings(self):
        contacts = list(filter(CONTACT.search, self.log.read_text().splitlines()))
        return contacts + [path.name for path in self.users_folder.rglob("*") if path.is_file()]


@pytest.fixture
def mock():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield listener


@pytest.fixture
def observer(tmp_path, mock):
    return Observer(tmp_path, mock.getsockname()[1])


@pytest.fixture
def picture(workspace, tmp_path):
    """Ranking one fetches the backbone first, which is the one contact that there is."""
    store(workspace, ["stored.jpg"])
    ranked(workspace)
    path = tmp_path / "inbox/P9/1.jpg"
    path.parent.mkdir(parents=True)
    path.write_bytes(drawn(1))
    return path


def test_a_child_that_calls_out_or_leaves_an_id_is_seen_and_reaches_nobody(observer, mock):
    port = mock.getsockname()[1]
    observer.run("bash", "-c", f"(echo > /dev/tcp/127.0.0.1/{port}); echo 1 > ~/deviceid")
    contact, left = observer.findings()
    assert f"htons({port})" in contact and left == "deviceid"
    with pytest.raises(BlockingIOError):
        mock.accept()


def test_the_command(observer, picture):
    observer.environment["ORT_DISABLE_TELEMETRY"] = "0"
    assert rows(observer.run(BIN / "embryo", "score", picture).stdout)[0]["rank"] == "1"
    assert observer.findings() == []


def test_the_python_api(observer, picture):
    code = "import sys, embryo_core; print(len(embryo_core.score(sys.argv[1])))"
    assert observer.run(sys.executable, "-c", code, picture).stdout == "1\n"
    assert observer.findings() == []


def test_a_job(observer, picture, workspace):
    observer.run(sys.executable, "-c", START_A_JOB)
    assert observer.saw_start("embryo_core.cli.job")
    assert jobs.get(workspace, 1).state is State.DONE
    assert observer.findings() == []


def test_the_exporter(observer, tmp_path):
    backbone = backbones.BACKBONES["mobilenetv2"]
    supplied = tmp_path / backbone.timm_name
    supplied.mkdir()
    shutil.copy(find_weights(backbone), supplied)
    observer.environment |= {"EMBRYO_CACHE": str(tmp_path), "EMBRYO_BACKBONES": str(tmp_path)}
    observer.run(sys.executable, "-m", backbones.EXPORTER, backbone.name)
    assert list(tmp_path.glob("backbones/*.onnx"))
    assert observer.findings() == []


def test_the_server_and_its_watcher(observer, picture, workspace):
    folders.switch_on(workspace, OWNER, str(picture.parents[1]), "d")
    accounts.add(workspace, OWNER, "ann", Role.ADMIN, "correct horse")
    command = [*observer.command, BIN / "embryo", "serve", "--host", "0.0.0.0", "--port"]
    certificate = workspace.path / "tls/certificate.pem"
    with serving(*command, certificate=certificate, env=observer.environment):
        wait_until(lambda: cohorts.search(workspace, OWNER, "P9"))
    assert observer.saw_start("embryo_core.cli.dashboards_watcher")
    assert observer.findings() == []


def test_streamlit_run(observer, picture):
    command = [*observer.command, BIN / "streamlit", "run", ROOT / "app.py", "--server.port"]
    with serving(*command, env=observer.environment) as server:
        assert server.ask("/strip/1").status == 200
    assert observer.findings() == []


def test_streamlit_run_does_not_serve_a_network_without_a_certificate(observer):
    flags = ["--server.address=0.0.0.0", "--server.port=0"]
    done = observer.run(BIN / "streamlit", "run", ROOT / "app.py", *flags, status=2)
    assert "embryo serve --host 0.0.0.0" in done.stderr and "Traceback" not in done.stderr
    assert observer.findings() == []
