"""A real, small file system, which only one shell sees."""

import os
import shutil
import subprocess

import pytest

from tests.helpers import BIN

UNSHARE = ["unshare", "--mount", "--map-root-user"]


def on_a_disk_of_its_own(folder, script, size="20m"):
    """Run the script, with the workspace at the disk's mount point."""
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"]).returncode:
        pytest.skip("It needs Linux's mount namespaces.")
    folder.mkdir()
    variables = {"EMBRYO_HOME": str(folder), "PATH": f"{BIN}:{os.environ['PATH']}"}
    mounted = f"mount -t tmpfs -o size={size} disk $EMBRYO_HOME || exit; {script}"
    return subprocess.run(
        [*UNSHARE, "sh", "-c", mounted], env=os.environ | variables, capture_output=True, text=True
    )
