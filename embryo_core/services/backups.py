"""Back a workspace up, once or every day."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from embryo_core.common import private
from embryo_core.common.errors import UserError
from embryo_core.common.failures import DISK_FULL
from embryo_core.common.progress import Progress, unwatched
from embryo_core.common.text import first_few
from embryo_core.records.roles import Right, User
from embryo_core.services import verifying
from embryo_core.services.access import Action, log, require
from embryo_core.services.demo_workspace import FROM_THE_DEMO, is_demo
from embryo_core.storage import preferences, verification
from embryo_core.storage.backups import folders, zip_files
from embryo_core.storage.preferences import Preference
from embryo_core.storage.workspace import Workspace, local, now

MOST_FAULTS_NAMED = 200


class Backup(NamedTuple):
    path: Path
    faults: list[str]
    """What is damaged in the workspace, and how to mend it."""


class LastGood(NamedTuple):
    at: datetime
    path: str
    damaged: list[str]
    """The digests of the originals that were damaged then."""


def back_up(
    workspace: Workspace, user: User, target: Path, progress: Progress = unwatched
) -> Backup:
    """All that is whole: to a new ZIP file or, given a folder, only what is new there."""
    require(user, Right.ADMINISTER)
    try:
        written, damaged = _write(workspace, target, progress)
    except OSError as error:
        # In the workspace it is SQLite that writes, and that has its own error.
        if error.errno in DISK_FULL:
            raise UserError(f"There is not enough room for the backup at {target}.") from error
        raise
    with workspace.writing():
        named = sorted(damaged)[:MOST_FAULTS_NAMED]
        last = {"at": now(), "path": str(written.absolute()), "damaged": named}
        preferences.put(workspace, Preference.LAST_BACKUP, last)
        log(workspace, user, Action.EXPORTED, "a backup")
    faults = verifying.damage_in_words(workspace, damaged)
    return Backup(written, first_few(faults, MOST_FAULTS_NAMED))


def _write(workspace: Workspace, target: Path, progress: Progress) -> tuple[Path, set[str]]:
    if target.is_dir():
        last = last_good(workspace)
        suspects = last.damaged if last else []
        return folders.write(workspace, _prepared(workspace, target), suspects, progress)
    if target.exists():
        raise UserError(f"{target} already exists.")
    if not target.parent.is_dir():
        raise UserError(f"There is no folder {target.parent}.")
    comment = FROM_THE_DEMO if is_demo(workspace) else ""
    return target, zip_files.write(workspace, target, progress, comment)


def last_good(workspace: Workspace) -> LastGood | None:
    stored = preferences.get(workspace, Preference.LAST_BACKUP)
    return LastGood(local(stored["at"]), stored["path"], stored["damaged"]) if stored else None


def still_damaged(workspace: Workspace, user: User) -> list[str]:
    """Of what the last backup found, in words."""
    require(user, Right.ADMINISTER)
    last = last_good(workspace)
    digests = verification.damaged_originals(workspace, last.damaged if last else [])
    return verifying.damage_in_words(workspace, digests)


def daily_folder(workspace: Workspace) -> Path | None:
    stored = preferences.get(workspace, Preference.DAILY_BACKUPS)
    return Path(stored) if stored else None


def start_daily(workspace: Workspace, user: User, typed: str) -> None:
    require(user, Right.ADMINISTER)
    # Windows copies a path with quotes around it.
    folder = Path(typed.strip().strip('"')).expanduser()
    if not (folder.is_absolute() and folder.is_dir()):
        raise UserError("Give the whole path of a folder on the dashboard's computer.")
    folder = _prepared(workspace, folder, takes_over=True)
    with workspace.writing():
        preferences.put(workspace, Preference.DAILY_BACKUPS, str(folder))
        log(workspace, user, Action.EDITED, "daily backups: switched on")


def stop_daily(workspace: Workspace, user: User) -> None:
    require(user, Right.ADMINISTER)
    with workspace.writing():
        preferences.put(workspace, Preference.DAILY_BACKUPS, None)
        log(workspace, user, Action.EDITED, "daily backups: switched off")


def back_up_daily(workspace: Workspace, user: User, progress: Progress = unwatched) -> None:
    folder = daily_folder(workspace)
    # With its disk taken off, a mount point is an empty folder of this computer's own disk.
    if folder is None or not folder.is_dir():
        raise UserError(
            "The folder of backups is not there. Is its disk connected? For a new disk, stop the"
            " daily backups and start them again."
        )
    back_up(workspace, user, folder, progress)


def _prepared(workspace: Workspace, chosen: Path, takes_over: bool = False) -> Path:
    if chosen.resolve().is_relative_to(workspace.path.resolve()):
        raise UserError(
            "Backups inside the workspace would be lost with it. Choose another folder."
        )
    if is_demo(workspace):
        raise UserError("The demo would push the lab's own backups out of a folder. Give a file.")
    folder = chosen if chosen.name == folders.FOLDER else chosen / folders.FOLDER
    folders.check_is_ours(workspace, folder, takes_over or folder == daily_folder(workspace))
    return private.make_folder(folder)
