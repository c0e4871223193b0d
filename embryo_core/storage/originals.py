"""Files as they came, stored once under their content's hash."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from embryo_core.common import limits
from embryo_core.common.files import File
from embryo_core.storage.workspace import Workspace

ORIGINALS = "originals"
SMALL_FILE = 16 * limits.MEGABYTE


def path_of(workspace: Workspace, digest: str) -> Path:
    return workspace.path / ORIGINALS / digest[:2] / digest


def original(workspace: Workspace, digest: str, name: str) -> File:
    return File(name, lambda: path_of(workspace, digest).open("rb"))


def keep(
    workspace: Workspace, file: File, limit: int = limits.PICTURE_BYTES, write: bool = True
) -> str:
    """Store the file and return its digest. The caller holds the lock on originals."""
    hasher = hashlib.sha256()
    # In one pass, so that a file still being written cannot differ from its digest.
    with tempfile.SpooledTemporaryFile(SMALL_FILE, dir=str(workspace.path)) as draft:
        for chunk in file.chunks(limit):
            hasher.update(chunk)
            draft.write(chunk if write else b"")
        path = path_of(workspace, hasher.hexdigest())
        if write and not path.exists():
            workspace.folder(ORIGINALS)
            path.parent.mkdir(0o700, exist_ok=True)
            draft.seek(0)
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as copy:
                shutil.copyfileobj(draft, copy)
                copy.flush()
                os.fsync(copy.fileno())
            Path(copy.name).replace(path)
    return path.name


def digests_in_use(workspace: Workspace) -> set[str]:
    digests = set(workspace.column("SELECT digest FROM pictures"))
    for video, frames in workspace.db.execute(
        "SELECT video, frames FROM time_lapses UNION ALL SELECT video, frames FROM"
        " replaced_time_lapses"
    ):
        digests |= {video, *(digest for *_, digest in json.loads(frames))}
    return digests - {""}


def stored_files(workspace: Workspace) -> Iterator[Path]:
    return (workspace.path / ORIGINALS).glob("*/*")


def sweep(workspace: Workspace) -> None:
    """Delete the files and embeddings that no embryo has.

    The caller holds the lock on originals.
    """
    used = digests_in_use(workspace)
    with workspace.writing() as db:
        cached = set(workspace.column("SELECT DISTINCT digest FROM embeddings"))
        db.executemany("DELETE FROM embeddings WHERE digest = ?", [(d,) for d in cached - used])
    for path in stored_files(workspace):
        if path.name not in used:
            path.unlink()
