"""Keep research archives off the worklist, and bring a cycle back when the clinic works on it."""

from embryo_core.records.archives import FEW_CYCLES, archived_among
from embryo_core.records.roles import Right, User
from embryo_core.services import profiles
from embryo_core.services.access import Action, log, require
from embryo_core.storage import archives, watched_folders
from embryo_core.storage.workspace import Workspace


def sort_import(workspace: Workspace, act: int, dataset: str) -> int:
    """Within its transaction. Returns how many of its cycles were taken for an archive."""
    of_clinic = [folder.dataset for folder in watched_folders.listed(workspace)]
    of_clinic.append(profiles.upload_settings(workspace).dataset)
    is_for_research = not (
        dataset in of_clinic or archives.has_clinics_work(workspace, dataset, act)
    )
    taken_up = archives.changed_by(workspace, act)
    if not is_for_research and len(taken_up) <= FEW_CYCLES:
        archives.set_archived(workspace, taken_up, False)
    archived = archived_among(archives.arrivals(workspace, act), is_for_research)
    archives.set_archived(workspace, archived, True)
    return len(archived)


def set_archive(workspace: Workspace, user: User, upload: int, is_archive: bool) -> None:
    """Take the cycles that an upload began off the worklist, or put them on."""
    require(user, Right.IMPORT)
    with workspace.writing():
        archives.set_archived(workspace, archives.begun_by(workspace, upload), is_archive)
        kind = "a research archive" if is_archive else "the clinic's work"
        log(workspace, user, Action.EDITED, f"import {upload} is {kind}")
