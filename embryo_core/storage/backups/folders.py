"""A folder of backups, in which each file is kept once, under its digest.

Each backup is a small ZIP, of the database and a list of the files that go with it.
"""

import json
import zipfile
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path
from typing import Any

from embryo_core.common import private
from embryo_core.common.errors import UserError
from embryo_core.common.files import UNREADABLE, digest_of
from embryo_core.common.progress import Progress
from embryo_core.storage import originals, removals, trail
from embryo_core.storage.backups import snapshots
from embryo_core.storage.backups.snapshots import Snapshot
from embryo_core.storage.home import DATABASE, MODELS, ORIGINALS
from embryo_core.storage.workspace import Workspace

FOLDER = "embryo-core-backups"
"""Inside the one that was chosen, so that nothing of anybody else's is ever deleted."""
CONTENTS = "contents.json"
DAY_LENGTH = len("2027-01-31")
DAYS_KEPT = 14
# Reading every file each day would take a large lab hours, so they take turns.
DAYS_BETWEEN_CHECKS = 30


def check_is_ours(workspace: Workspace, folder: Path, takes_over: bool) -> None:
    """Our backups would push out another workspace's, and a trial's erasures pass for the lab's.

    A workspace that was moved or restored elsewhere may take over from where it was.
    """
    latest, ours = _latest_listing(folder), _writer(workspace)
    if latest.get("origin") and latest["origin"] != ours["origin"]:
        raise UserError(
            f"{folder} holds the backups of another workspace. Choose another folder or, to go on"
            " from those, stop the dashboard and use `embryo restore`."
        )
    if latest.get("home", ours["home"]) != ours["home"] and not takes_over:
        raise UserError(
            f"{folder} holds the backups of {latest['home']}. Choose another folder or, if this"
            " workspace has taken the place of that one, start daily backups there on Admin."
        )


def write(
    workspace: Workspace, folder: Path, suspects: Collection[str], progress: Progress
) -> tuple[Path, set[str]]:
    """Returns the new backup, and the digests of the workspace's originals that are damaged.

    `suspects` are read, besides those that are new or whose turn it is.
    """
    with snapshots.lock(workspace):
        snapshots.clear_unfinished(workspace)
        # Most is copied before anybody has to wait, since the first time may take hours.
        digests = originals.digests_in_use(workspace)
        due = {*suspects, *filter(_is_due_for_check, digests)}
        damaged = _copy_originals(workspace, digests, due, folder, progress)
        with snapshots.taken(workspace, with_cache=False) as snapshot:
            damaged = _copy_originals(workspace, snapshot.digests, damaged, folder, progress)
            written = _write_zip(snapshot, folder, _writer(workspace))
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


def _writer(workspace: Workspace) -> dict[str, str]:
    return {"origin": trail.origin(workspace), "home": str(workspace.path.resolve())}


def _latest_listing(folder: Path) -> dict[str, Any]:
    """That of the latest backup that can be read. It is empty if there is none."""
    for path in reversed(backups_in(folder)):
        with suppress(*UNREADABLE, KeyError, ValueError), zipfile.ZipFile(path) as archive:
            return dict(json.loads(archive.read(CONTENTS)))
    return {}


def _is_due_for_check(digest: str) -> bool:
    return int(digest, 16) % DAYS_BETWEEN_CHECKS == date.today().toordinal() % DAYS_BETWEEN_CHECKS


def _copy_originals(
    workspace: Workspace, digests: set[str], due: set[str], folder: Path, progress: Progress
) -> set[str]:
    """A copy of the right size is trusted unless it is due, and a good one is never replaced."""
    damaged = set()
    for done, digest in enumerate(sorted(digests), 1):
        progress("Backing up", done, len(digests))
        copy = folder / originals.name_of(digest)
        is_well = copy.is_file() and copy.stat().st_size == originals.size_of(workspace, digest)
        if is_well and digest in due:
            is_well = all(originals.is_whole(side, digest) for side in (folder, workspace.path))
        stored = originals.original(workspace, digest, digest)
        if not (is_well or originals.copy_if_whole(stored, digest, copy)):
            damaged.add(digest)
    return damaged


def _write_zip(snapshot: Snapshot, folder: Path, writer: dict[str, str]) -> Path:
    # A model that is damaged now keeps the files that it had when it was whole.
    damaged = tuple(f"{MODELS}/{name}/" for name in snapshot.damaged_models)
    before = _latest_listing(folder).get("files", {})
    files = {name: digest for name, digest in before.items() if name.startswith(damaged)}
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
        listed = writer | {"originals": sorted(snapshot.digests), "files": files}
        archive.writestr(CONTENTS, json.dumps(listed))
    return target


def _thin_out(folder: Path, newest: Path) -> None:
    """Keep all of today, the last of each of the latest days, and the files that those name."""
    last_of_day = {path.name[:DAY_LENGTH]: path for path in backups_in(folder)}
    todays = folder.glob(f"{newest.name[:DAY_LENGTH]}-??????.zip")
    kept = {*todays, *list(last_of_day.values())[-DAYS_KEPT:]}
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
