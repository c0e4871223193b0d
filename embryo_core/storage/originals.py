"""Files as they came, stored once under their content's hash."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any

from embryo_core.common import limits
from embryo_core.common.files import File
from embryo_core.storage.workspace import Workspace

ORIGINALS = "originals"
HELD_IN_MEMORY = 16 * limits.MEGABYTE


def lock(workspace: Workspace) -> AbstractContextManager[Any]:
    """Held while originals are added, deleted or copied, so that none is lost in between."""
    return workspace.lock(ORIGINALS)


def path_of(workspace: Workspace, digest: str) -> Path:
    return workspace.path.joinpath(ORIGINALS, digest[:2], digest)


def size_of(workspace: Workspace, digest: str) -> int | None:
    """None if the file is not there."""
    try:
        return path_of(workspace, digest).stat().st_size
    except OSError:
        return None


def original(workspace: Workspace, digest: str, name: str) -> File:
    """The stored file, under the name that the user knows it by."""
    return File(name, lambda: path_of(workspace, digest).open("rb"))


def digest_only(file: File, limit: int) -> str:
    """The digest that `keep` would give."""
    hasher = hashlib.sha256()
    for chunk in file.chunks(limit):
        hasher.update(chunk)
    return hasher.hexdigest()


def keep(workspace: Workspace, file: File, limit: int) -> str:
    """Store a file of at most `limit` bytes, and return its digest. The caller holds the lock."""
    hasher = hashlib.sha256()
    # In one pass, so that a file still being written cannot differ from its digest.
    with tempfile.SpooledTemporaryFile(HELD_IN_MEMORY, dir=str(workspace.path)) as draft:
        for chunk in file.chunks(limit):
            hasher.update(chunk)
            draft.write(chunk)
        path = path_of(workspace, hasher.hexdigest())
        if not path.exists():
            workspace.folder(ORIGINALS)
            draft.seek(0)
            write_whole(draft, path)
    return path.name


def write_whole(source: IO[bytes], path: Path) -> None:
    """Write a file that only the owner can read, so that it is whole or absent."""
    path.parent.mkdir(0o700, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as copy:
        shutil.copyfileobj(source, copy)
        copy.flush()
        os.fsync(copy.fileno())
    Path(copy.name).replace(path)


def digests_in_use(workspace: Workspace) -> set[str]:
    """Those of every picture, video and frame, also of recordings that an undo may bring back."""
    digests = set(workspace.column("SELECT digest FROM pictures"))
    query = (
        "SELECT frames FROM time_lapses UNION ALL SELECT old FROM changes"
        " WHERE in_table = 'time_lapses' AND field = 'frames' AND new IS NOT NULL"
        " AND act IN (SELECT id FROM standing_acts)"
    )
    for (frames,) in workspace.db.execute(query):
        digests.update(file[0] for _number, _hours, *files in json.loads(frames) for file in files)
    return digests - {""}


def stored_files(workspace: Workspace) -> Iterator[Path]:
    return (workspace.path / ORIGINALS).glob("*/*")
