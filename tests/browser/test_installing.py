import os
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.helpers import ROOT, drawn, rows
from tests.serving import go_to, serving

pytestmark = pytest.mark.slow


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


def from_wheel(folder):
    pip("wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    (wheel,) = folder.glob("*.whl")
    return wheel


def from_git(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [from_wheel, from_git])
def test_it_installs_and_runs_outside_the_checkout(source, tmp_path, visit):
    target = tmp_path / "installed"
    pip("install", "--no-deps", "--target", target, source(tmp_path))
    command = shutil.which("embryo", path=target / "bin")
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(target)}}

    def output_of(*arguments):
        return subprocess.check_output(arguments, text=True, **outside)

    code = "from embryo_core.common.paths import shipped; print(shipped('app.py'))"
    assert output_of(sys.executable, "-c", code).startswith(str(target))
    (tmp_path / "e.jpg").write_bytes(drawn(1))
    assert rows(output_of(command, "score", "e.jpg"))[0]["rank"] == "1"
    with serving(command, "serve", "--port", **outside) as server:
        page = visit(server.url)
        go_to(page, "Models")
        expect(page.get_by_text("14 from STORK")).to_be_visible()
