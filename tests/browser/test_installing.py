import os
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.helpers import ROOT, drawn, rows
from tests.serving import go_to, serving


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs_and_runs_outside_the_checkout(source, tmp_path, visit):
    pip, target = [sys.executable, "-m", "pip", "--quiet"], tmp_path / "installed"
    what = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
        (what,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", "--no-deps", "--target", target, what], check=True)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(target)}}
    command = shutil.which("embryo", path=target / "bin")

    code = "from embryo_core.common.paths import shipped; print(shipped('app.py'))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True, **options).startswith(
        str(target)
    )
    (tmp_path / "e.jpg").write_bytes(drawn(1))
    assert (
        rows(subprocess.check_output([command, "score", "e.jpg"], text=True, **options))[0]["rank"]
        == "1"
    )
    with serving(command, "serve", "--port", **options) as server:
        page = visit(server.url)
        go_to(page, "Models")
        expect(page.get_by_text("14 from STORK")).to_be_visible()
