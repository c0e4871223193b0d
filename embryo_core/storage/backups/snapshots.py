"""One instant of a workspace, for a backup to copy."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from embryo_core.common import private
from embryo_core.common.errors import DamagedDatabaseError
from embryo_core.storage import bundles, jobs, originals, preferences, verification
from embryo_core.storage.home import DATABASE, LANGUAGES, SCRATCH
from embryo_core.storage.preferences import Preference
from embryo_core.storage.workspace import Workspace, now

BACKUP = "backup"


class Snapshot(NamedTuple):
    database: Path
    digests: set[str]
    """Of the originals that it names, whole or not."""
    files: dict[str, Path]
    """The whole models' and the languages', by their paths inside the workspace."""
    damaged_models: set[str]


def lock(workspace: Workspace, wait: bool = True) -> AbstractContextManager[Any]:
    """One backup at a time. It is taken before the lock on originals."""
    return workspace.lock(BACKUP, wait)


@contextmanager
def taken(workspace: Workspace, with_cache: bool) -> Iterator[Snapshot]:
    """The caller holds `lock`. Imports and erasures wait meanwhile, and all else goes on."""
    with originals.lock(workspace):
        clear_scratch(workspace.path)
        try:
            yield _snapshot(workspace, workspace.folder(SCRATCH), with_cache)
        finally:
            clear_scratch(workspace.path)


def clear_unfinished(workspace: Workspace) -> None:
    """Delete what a killed backup or restore left. The caller holds `lock`."""
    clear_scratch(workspace.path)
    if draft := preferences.get(workspace, Preference.UNFINISHED_BACKUP):
        Path(draft).unlink(missing_ok=True)
        preferences.put(workspace, Preference.UNFINISHED_BACKUP, None)


def clear_scratch(home: Path) -> None:
    if (home / SCRATCH).exists():
        shutil.rmtree(home / SCRATCH)


def _snapshot(workspace: Workspace, folder: Path, with_cache: bool) -> Snapshot:
    (folder / DATABASE).touch(private.OWNERS_FILE)
    with closing(sqlite3.connect(folder / DATABASE)) as connection:
        workspace.db.backup(connection)
    with Workspace(folder) as copy:
        # A backup that cannot be restored would only push out one that can.
        if verification.database_faults(copy):
            raise DamagedDatabaseError(workspace.path / DATABASE)
        copy.db.execute("DELETE FROM logins")
        jobs.cancel_all(copy)
        preferences.put(copy, Preference.BACKED_UP_AT, now())
        if not with_cache:
            copy.db.executescript("DELETE FROM embeddings; VACUUM")
        digests, names = originals.digests_in_use(copy), set(bundles.names(copy))
    files = list((workspace.path / LANGUAGES).glob("[!.]*.toml"))
    damaged = names.intersection(verification.damaged_models(workspace))
    for name in names - damaged:
        files += bundles.by_name(workspace, name).files
    by_name = {file.relative_to(workspace.path).as_posix(): file for file in sorted(files)}
    return Snapshot(folder / DATABASE, digests, by_name, damaged)
