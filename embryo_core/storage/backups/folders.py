"""A folder of backups, in which each file is kept once, under its digest.

Each backup is a small ZIP, of the database and a list of the files that go with it.
"""

import json
import zipfile
from collections.abc import Collection
from datetime import datetime
from pathlib import Path

from embryo_core.common import private
from embryo_core.common.files import UNREADABLE, digest_of
from embryo_core.common.progress import Progress
from embryo_core.storage import originals, removals
from embryo_core.storage.backups import snapshots, zip_files
from embryo_core.storage.backups.snapshots import Snapshot
from embryo_core.storage.home import DATABASE, ORIGINALS
from embryo_core.storage.workspace import Workspace

FOLDER = "embryo-core-backups"
"""Inside the one that was chosen, so that nothing of anybody else's is ever deleted."""
CONTENTS = "contents.json"
DAYS_KEPT = 14


def write(workspace: Workspace, folder: Path, progress: Progress) -> tuple[Path, set[str]]:
    """Returns the new backup, and the digests of the workspace's originals that are damaged."""
    with snapshots.lock(workspace):
        zip_files.clear_unfinished(workspace)
        # Most is copied before anybody has to wait, since the first time may take hours.
        _copy_originals(workspace, originals.digests_in_use(workspace), folder, progress)
        with snapshots.taken(workspace, with_cache=False) as snapshot:
            damaged = _copy_originals(workspace, snapshot.digests, folder, progress)
            written = _write_zip(snapshot, folder)
        removals.write(folder, [*(removals.mirrored(folder) or ()), *removals.listed(workspace)])
        _thin_out(folder, written)
    return written, damaged


def backups_in(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted(folder.glob("????-??-??-??????.zip"))


def contents_of(archive: zipfile.ZipFile) -> dict[str, str]:
    """Each file's digest, by its path inside the workspace."""
    listed = json.loads(archive.read(CONTENTS))
    return {originals.name_of(digest): digest for digest in listed["originals"]} | listed["files"]


def _copy_originals(
    workspace: Workspace, digests: Collection[str], folder: Path, progress: Progress
) -> set[str]:
    """Those that are new. A copy of the right size is trusted, and a good one never replaced."""
    damaged = set()
    for done, digest in enumerate(sorted(digests), 1):
        progress("Backing up", done, len(digests))
        size = originals.size_of(workspace, digest)
        copy = folder / originals.name_of(digest)
        is_copied = copy.is_file() and copy.stat().st_size == size
        stored = originals.original(workspace, digest, digest)
        if not (is_copied or originals.copy_if_whole(stored, digest, copy)):
            damaged.add(digest)
    return damaged


def _write_zip(snapshot: Snapshot, folder: Path) -> Path:
    files = {}
    for name, path in snapshot.files.items():
        data = path.read_bytes()
        files[name] = digest = digest_of(data)
        if not originals.is_whole(folder, digest):
            with private.whole_file(folder / originals.name_of(digest)) as copy:
                copy.write(data)
    target = folder / f"{datetime.now():%Y-%m-%d-%H%M%S}.zip"
    with (
        private.whole_file(target) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.write(snapshot.database, DATABASE)
        listed = {"originals": sorted(snapshot.digests), "files": files}
        archive.writestr(CONTENTS, json.dumps(listed))
    return target


def _thin_out(folder: Path, newest: Path) -> None:
    """Keep the last of each of the latest days, and the files that those name."""
    last_of_day = {path.name[: len("2027-01-31")]: path for path in backups_in(folder)}
    kept = {newest, *list(last_of_day.values())[-DAYS_KEPT:]}
    for path in [*backups_in(folder), *folder.glob(f"*{private.UNFINISHED}")]:
        if path not in kept:
            path.unlink()
    spare = {path.name: path for path in (folder / ORIGINALS).glob("*/*") if path.is_file()}
    for path in sorted(kept, reverse=True):
        try:
            with zipfile.ZipFile(path) as archive:
                for digest in contents_of(archive).values():
                    spare.pop(digest, None)
        except (*UNREADABLE, KeyError):
            # It may only be locked, and nobody can tell which files it needs.
            return
        if not spare:
            return
    for path in spare.values():
        path.unlink()
