"""Back up, restore and verify a workspace."""

import hashlib
import os
import re
import shutil
import sqlite3
import tempfile
import zipfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

from embryo_core.common.errors import UserError
from embryo_core.common.files import UNREADABLE
from embryo_core.common.parallel import in_parallel
from embryo_core.common.progress import Progress, unwatched
from embryo_core.records.roles import Right
from embryo_core.services import registry
from embryo_core.storage import originals
from embryo_core.storage.workspace import DATABASE, Workspace

# Nothing else in a backup is unpacked, so no entry can land outside the folder.
ENTRY = re.compile(
    r"embryo\.db|originals/[0-9a-f]{2}/[0-9a-f]{64}|models/[A-Za-z0-9][A-Za-z0-9._-]*/(card\.json|[a-z_]+\.onnx)"
)
REPLACED = "replaced-"


def back_up(workspace: Workspace, target: Path, progress: Progress = unwatched) -> None:
    """One ZIP of a single instant. Imports and erasures wait meanwhile; all else goes on."""
    workspace.require(Right.ADMINISTER)
    if target.exists() or not target.parent.is_dir():
        raise UserError(
            f"{target} already exists."
            if target.exists()
            else f"There is no folder {target.parent}."
        )
    with (
        workspace.lock("originals"),
        tempfile.TemporaryDirectory(dir=target.parent, prefix=".backup-") as scratch,
    ):
        with closing(sqlite3.connect(Path(scratch, DATABASE))) as copy:
            workspace.db.backup(copy)
        with closing((snapshot := Workspace(Path(scratch))).db):
            snapshot.db.execute("DELETE FROM logins")
            snapshot.db.execute(
                "UPDATE jobs SET state = 'cancelled' WHERE state IN ('starting', 'running')"
            )
            files = [
                originals.path_of(workspace, digest)
                for digest in sorted(originals.digests_in_use(snapshot))
            ]
            for name in snapshot.column("SELECT name FROM models"):
                files += (workspace.path / registry.MODELS / name).iterdir()
        draft = Path(scratch, "backup.zip")
        draft.touch(0o600)
        with draft.open("wb") as stream:
            with zipfile.ZipFile(stream, "w", strict_timestamps=False) as archive:
                archive.write(Path(scratch, DATABASE), DATABASE)
                for done, file in enumerate(files, 1):
                    if not file.exists():
                        raise UserError("A stored file is missing. `embryo verify` says which.")
                    archive.write(file, file.relative_to(workspace.path))
                    progress("Backing up", done, len(files))
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    workspace.log("exported", "a backup")


def restore(
    backup: Path, home: Path, replace: bool = False, progress: Progress = unwatched
) -> Path | None:
    """Unpack and verify beside the workspace, and only then swap.

    Returns where the old one went.
    """
    occupied = home.is_dir() and any(home.iterdir())
    if occupied and not replace:
        raise UserError(
            f"{home} is not empty. Stop the dashboard and add --replace to set it aside."
        )
    home.parent.mkdir(parents=True, exist_ok=True)
    draft, aside = Path(tempfile.mkdtemp(dir=home.parent, prefix=".restore-")), None
    try:
        _unpack(backup, draft)
        with closing((restored := Workspace(draft)).db):
            if faults := verify(restored, progress):
                raise UserError(f"The backup is damaged, so nothing was restored: {faults[0]}")
            restored.log("restored", "a backup")
        if occupied:
            aside = home.rename(
                home.with_name(f"{home.name}-{REPLACED}{datetime.now():%Y%m%d-%H%M%S}")
            )
        elif home.is_dir():
            home.rmdir()
        draft.rename(home)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return aside


def _unpack(backup: Path, folder: Path) -> None:
    try:
        archive = zipfile.ZipFile(backup)
    except UNREADABLE as error:
        raise UserError(f"{backup} is not a readable backup.") from error
    with archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        if DATABASE not in archive.namelist() or not all(
            ENTRY.fullmatch(e.filename) for e in entries
        ):
            raise UserError(f"{backup} is not a backup of a workspace.")
        if sum(entry.file_size for entry in entries) > shutil.disk_usage(folder).free:
            raise UserError("There is not enough free space to restore this backup.")
        try:
            archive.extractall(folder, entries)
        except (zipfile.BadZipFile, EOFError, RuntimeError) as error:
            raise UserError("The backup is damaged, so nothing was restored.") from error
    for path in folder.rglob("*"):
        path.chmod(0o700 if path.is_dir() else 0o600)


def verify(workspace: Workspace, progress: Progress = unwatched) -> list[str]:
    """Every fault in the database, the originals and the models. None means all is well."""
    try:
        faults = [
            f"The database: {f}" for f in workspace.column("PRAGMA integrity_check") if f != "ok"
        ]
        faults += [
            f"A row of {table} has lost its parent."
            for table in workspace.column("PRAGMA foreign_key_check")
        ]
    except sqlite3.DatabaseError as error:
        return [f"The database: {error}"]
    if faults:
        return faults
    with workspace.lock("originals"):
        digests = sorted(originals.digests_in_use(workspace))
        for done, fault in enumerate(
            in_parallel(lambda digest: _check_original(workspace, digest), digests), 1
        ):
            progress("Checking files", done, len(digests))
            faults += [fault] * bool(fault)
    for name in workspace.column("SELECT name FROM models"):
        try:
            bundle = registry.stored(workspace, name)
            for head in bundle.card.heads:
                bundle.onnx(head)
        except UserError as error:
            faults.append(f"Model {name}: {error}")
    return faults


def _check_original(workspace: Workspace, digest: str) -> str:
    path = originals.path_of(workspace, digest)
    if not path.is_file():
        return f"The original {digest} is missing."
    with path.open("rb") as file:
        return (
            ""
            if hashlib.file_digest(file, "sha256").hexdigest() == digest
            else f"The original {digest} has changed."
        )
