"""Which folders may be watched, which are, and the dashboard's switch."""

from pathlib import Path
from typing import Any, NamedTuple

from filelock import Timeout

from embryo_core.common.errors import UserError
from embryo_core.records.roles import Right, User
from embryo_core.services import datasets, demo_workspace, profiles
from embryo_core.services.access import Action, log, require
from embryo_core.storage import watched_folders
from embryo_core.storage.watched_files import mark_of
from embryo_core.storage.watched_folders import WatchedFolder
from embryo_core.storage.workspace import Workspace


class Wanted(NamedTuple):
    path: Path
    dataset: str


class FolderState(NamedTuple):
    folder: WatchedFolder
    is_watched: bool
    """Whether a watcher is running, be it the dashboard's or a command."""


def checked(workspace: Workspace, typed: Path, dataset: str | None) -> Wanted:
    """With no dataset, it keeps the one that the folder had, or else takes Upload's.

    A folder that has been watched before may be out of reach for now.
    """
    if demo_workspace.is_demo(workspace):
        raise UserError("The simulated clinic watches no folder.")
    try:
        path = typed.expanduser().resolve()
        str(path).encode()
        is_there = path.is_dir()
    except (OSError, RuntimeError, ValueError):
        raise UserError(f"There is no folder at {typed}.") from None
    known = next((each for each in watched_folders.listed(workspace) if each.path == path), None)
    if not (is_there or known):
        raise UserError(f"There is no folder at {typed}.")
    if _overlap(path, workspace.path.resolve()):
        raise UserError(f"{path} holds the workspace or lies in it, so it cannot be watched.")
    if dataset is None:
        dataset = known.dataset if known else profiles.upload_settings(workspace).dataset
    return Wanted(path, datasets.checked_name(dataset))


def lock_of(workspace: Workspace, path: Path) -> Any:
    """Held by a folder's watcher for as long as that lives."""
    return workspace.lock(f"watch-{mark_of(path)}", wait=False)


def refuse_overlap(workspace: Workspace, path: Path) -> None:
    for other in watched_folders.listed(workspace):
        if other.path != path and _overlap(path, other.path) and _is_watched(workspace, other):
            raise UserError(f"{other.path} is already being watched, and has the same files.")


def states(workspace: Workspace, user: User) -> list[FolderState]:
    require(user, Right.IMPORT)
    listed = watched_folders.listed(workspace)
    return [FolderState(folder, _is_watched(workspace, folder)) for folder in listed]


def switched_on(workspace: Workspace) -> WatchedFolder | None:
    return next((folder for folder in watched_folders.listed(workspace) if folder.is_on), None)


def switch_on(workspace: Workspace, user: User, typed: str, dataset: str) -> None:
    """From now on the dashboard watches this folder whenever it runs, and no other."""
    require(user, Right.ADMINISTER)
    # Windows copies a path with quotes around it.
    path = Path(typed.strip().strip('"'))
    if not (path.is_absolute() or typed.strip().startswith("~")):
        raise UserError("Give the folder's whole path, as the dashboard's computer has it.")
    wanted = checked(workspace, path, dataset)
    refuse_overlap(workspace, wanted.path)
    with workspace.writing():
        folder = watched_folders.put(workspace, *wanted)
        watched_folders.switch_to(workspace, folder.id)
        log(workspace, user, Action.WATCHED, f"folder {folder.id}: switched on")


def switch_off(workspace: Workspace, user: User) -> None:
    require(user, Right.ADMINISTER)
    with workspace.writing():
        if folder := switched_on(workspace):
            watched_folders.switch_to(workspace, None)
            log(workspace, user, Action.WATCHED, f"folder {folder.id}: switched off")


def _is_watched(workspace: Workspace, folder: WatchedFolder) -> bool:
    try:
        with lock_of(workspace, folder.path):
            return False
    except Timeout:
        return True


def _overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)
