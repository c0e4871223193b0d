"""A workspace as one ZIP file, and back."""

import os
import re
import shutil
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

from embryo_core.common.errors import UserError
from embryo_core.common.files import UNREADABLE
from embryo_core.common.progress import Progress
from embryo_core.storage import bundles, jobs, originals
from embryo_core.storage.workspace import DATABASE, Workspace

# Nothing else in a backup is unpacked, so no entry can land outside the folder.
ENTRY = re.compile(
    r"embryo\.db"
    r"|originals/[0-9a-f]{2}/[0-9a-f]{64}"
    r"|models/[A-Za-z0-9][A-Za-z0-9._-]*/(card\.json|[a-z_]+\.onnx)"
)


def write(workspace: Workspace, target: Path, progress: Progress, comment: str = "") -> None:
    """One ZIP of a single instant. Imports and erasures wait meanwhile, and all else goes on."""
    with (
        originals.lock(workspace),
        tempfile.TemporaryDirectory(dir=target.parent, prefix=".backup-") as scratch,
    ):
        folder = Path(scratch)
        files = _snapshot(workspace, folder)
        draft = folder / "backup.zip"
        draft.touch(0o600)
        with draft.open("wb") as stream:
            with zipfile.ZipFile(stream, "w", strict_timestamps=False) as archive:
                archive.comment = comment.encode()
                archive.write(folder / DATABASE, DATABASE)
                for done, file in enumerate(files, 1):
                    if not file.exists():
                        raise UserError("A stored file is missing. `embryo verify` says which.")
                    archive.write(file, file.relative_to(workspace.path))
                    progress("Backing up", done, len(files))
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)


@contextmanager
def unpacked_beside(backup: Path, home: Path) -> Iterator[Path]:
    """The backup as a folder next to `home`, which is deleted unless it has been swapped in."""
    home.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=home.parent, prefix=".restore-"))
    try:
        _unpack(backup, draft)
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def is_occupied(home: Path) -> bool:
    return home.is_dir() and any(home.iterdir())


def swap_in(draft: Path, home: Path) -> Path | None:
    """Make the folder the workspace. Returns where the one before went, if there was one."""
    aside = None
    if is_occupied(home):
        aside = home.rename(home.with_name(f"{home.name}-replaced-{datetime.now():%Y%m%d-%H%M%S}"))
    elif home.is_dir():
        home.rmdir()
    draft.rename(home)
    return aside


def _snapshot(workspace: Workspace, folder: Path) -> list[Path]:
    """Copy the database, without its logins, and return the files that the copy names."""
    with closing(sqlite3.connect(folder / DATABASE)) as copy:
        workspace.db.backup(copy)
    with Workspace(folder) as snapshot:
        snapshot.db.execute("DELETE FROM logins")
        jobs.cancel_all(snapshot)
        digests = sorted(originals.digests_in_use(snapshot))
        files = [originals.path_of(workspace, digest) for digest in digests]
        for name in bundles.names(snapshot):
            files += (workspace.path / bundles.MODELS / name).iterdir()
    return files


def _unpack(backup: Path, folder: Path) -> None:
    try:
        archive = zipfile.ZipFile(backup)
    except UNREADABLE as error:
        raise UserError(f"{backup} is not a readable backup.") from error
    with archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        names = [entry.filename for entry in entries]
        if DATABASE not in names or not all(map(ENTRY.fullmatch, names)):
            raise UserError(f"{backup} is not a backup of a workspace.")
        if sum(entry.file_size for entry in entries) > shutil.disk_usage(folder).free:
            raise UserError("There is not enough free space to restore this backup.")
        try:
            archive.extractall(folder, entries)
        except (zipfile.BadZipFile, EOFError, RuntimeError) as error:
            raise UserError("The backup is damaged, so nothing was restored.") from error
    for path in folder.rglob("*"):
        path.chmod(0o700 if path.is_dir() else 0o600)
