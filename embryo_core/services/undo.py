"""Undo a mistaken import."""

from dataclasses import replace

from embryo_core.common.errors import UserError
from embryo_core.records.embryo import Embryo
from embryo_core.records.roles import Right, User
from embryo_core.services.access import Action, log, require
from embryo_core.storage import cohorts, embryos, imports, originals
from embryo_core.storage.imports import EmbryoBefore, PastImport
from embryo_core.storage.sweeping import sweep
from embryo_core.storage.workspace import Workspace


def recent_imports(workspace: Workspace, user: User, limit: int = 10) -> list[PastImport]:
    """Those that can still be undone, newest first."""
    require(user, Right.IMPORT)
    return imports.recent(workspace, limit)


def undo(workspace: Workspace, user: User, number: int) -> None:
    """Put back what the import changed, unless somebody has built on it since."""
    require(user, Right.IMPORT)
    with originals.lock(workspace):
        with workspace.writing():
            if not imports.mark_undone(workspace, number):
                raise UserError(f"There is no import {number} to undo.")
            _undo_changes(workspace, number)
            imports.take_back_files(workspace, number)
            cohorts.delete_empty(workspace)
            log(workspace, user, Action.UNDID, f"import {number}")
        sweep(workspace)


def _undo_changes(workspace: Workspace, number: int) -> None:
    changes = imports.changes_of(workspace, number)
    for embryo in embryos.by_ids(workspace, changes, time_lapses=False):
        change = changes[embryo.id]
        if embryo.version != change.version:
            raise UserError(
                f"{embryo.key} has been changed or decided on since, so nothing was undone."
            )
        if change.before is None:
            embryos.delete(workspace, embryo)
        else:
            _put_back(workspace, embryo, change.before)


def _put_back(workspace: Workspace, embryo: Embryo, before: EmbryoBefore) -> None:
    imports.restore_pictures(workspace, before.pictures)
    cohort = before.cohort
    if not (cohort and cohorts.exists(workspace, cohort)):
        cohort = cohorts.find_or_add(workspace, before.key, cohort)
    restored = replace(
        embryo, key=before.key, cohort=cohort, species=before.species, facts=before.facts
    )
    embryos.write(workspace, restored)
    # So that the import before this one can be undone in its turn.
    imports.renumber_version(workspace, restored, before.version)
