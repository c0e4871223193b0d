"""Files as they came, stored once under their content's hash."""

import hashlib
import json
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

from embryo_core.common import limits, private
from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.files import File, digest_of_file
from embryo_core.records.embryo import Key
from embryo_core.storage.home import ORIGINALS
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list

HELD_IN_MEMORY = 16 * limits.MEGABYTE


class Holder(NamedTuple):
    """An embryo's picture or time-lapse, which has some of the originals that were asked about."""

    key: Key
    name: str
    files: int
    digest: str
    """Of the first."""


def lock(workspace: Workspace) -> AbstractContextManager[Any]:
    """Held while originals are added, deleted or copied, so that none is lost in between."""
    return workspace.lock(ORIGINALS)


def name_of(digest: str) -> str:
    """Its path inside a workspace or a backup."""
    return f"{ORIGINALS}/{digest[:2]}/{digest}"


def path_of(workspace: Workspace, digest: str) -> Path:
    return workspace.path / name_of(digest)


def is_whole(folder: Path, digest: str) -> bool:
    """In a workspace's folder, or one of backups."""
    try:
        return digest_of_file(folder / name_of(digest)) == digest
    except OSError:
        return False


def copy_if_whole(file: File, digest: str, target: Path) -> bool:
    hasher = hashlib.sha256()
    try:
        with private.whole_file(target) as copy:
            for chunk in file.chunks(limits.VIDEO_BYTES):
                hasher.update(chunk)
                copy.write(chunk)
            if hasher.hexdigest() != digest:
                raise UnusablePictureError
    except UnusablePictureError:
        return False
    return True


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


def keep(workspace: Workspace, written: set[str], file: File, limit: int) -> str:
    """Store a file of at most `limit` bytes, and return its digest. The caller holds the lock.

    If it is new, or takes the place of a damaged copy, its digest is added to `written`.
    """
    hasher = hashlib.sha256()
    # In one pass, so that a file still being written cannot differ from its digest.
    with tempfile.SpooledTemporaryFile(HELD_IN_MEMORY, dir=str(workspace.path)) as draft:
        for chunk in file.chunks(limit):
            hasher.update(chunk)
            draft.write(chunk)
        digest = hasher.hexdigest()
        if not is_whole(workspace.path, digest):
            draft.seek(0)
            private.write_whole(draft, path_of(workspace, digest))
            written.add(digest)
    return digest


def digests_in_use(workspace: Workspace) -> set[str]:
    """Those of every picture, video and frame, also of recordings that an undo may bring back."""
    digests = set(workspace.column("SELECT digest FROM pictures"))
    for _embryo, of_recording in _of_recordings(workspace):
        digests |= of_recording
    return digests - {""}


def holders(workspace: Workspace, digests: Collection[str]) -> list[Holder]:
    """The pictures and time-lapses that have any of these, and have not been removed."""
    if not digests:
        return []
    query = f"SELECT embryo, name, 1, digest FROM pictures WHERE digest {IN_LIST} AND NOT removed"
    found = list(map(tuple, workspace.db.execute(query, (as_list(digests),))))
    by_embryo: dict[int, set[str]] = defaultdict(set)
    for embryo, of_recording in _of_recordings(workspace):
        by_embryo[embryo] |= of_recording.intersection(digests)
    for embryo, held in by_embryo.items():
        if held:
            name = workspace.value("SELECT name FROM time_lapses WHERE embryo = ?", embryo)
            found.append((embryo, name or "its time-lapse", len(held), min(held)))
    query = (
        "SELECT coalesce(patient_id, ''), cycle_id, embryo_id FROM embryos e"
        " JOIN cycles c ON c.id = cycle LEFT JOIN patients p ON p.id = patient"
        " WHERE e.id = ? AND gone IS NULL"
    )
    return [
        Holder(Key(*ids), *rest)
        for embryo, *rest in sorted(found)
        for ids in workspace.db.execute(query, (embryo,))
    ]


def _of_recordings(workspace: Workspace) -> Iterator[tuple[int, set[str]]]:
    query = (
        "SELECT embryo, frames FROM time_lapses UNION ALL SELECT embryo, old FROM changes"
        " WHERE in_table = 'time_lapses' AND field = 'frames' AND new IS NOT NULL"
        " AND act IN (SELECT id FROM standing_acts)"
    )
    for embryo, frames in workspace.db.execute(query):
        yield embryo, {file[0] for _number, _hours, *files in json.loads(frames) for file in files}


def stored_files(workspace: Workspace) -> Iterator[Path]:
    return (workspace.path / ORIGINALS).glob("??/*")
