"""Back up, restore and verify a workspace."""

from pathlib import Path

from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress, unwatched
from embryo_core.records.roles import Right, User
from embryo_core.services.access import Action, log, require
from embryo_core.services.demo_workspace import FROM_THE_DEMO, is_demo
from embryo_core.storage import backups, verification
from embryo_core.storage.workspace import Workspace


def back_up(workspace: Workspace, user: User, target: Path, progress: Progress = unwatched) -> None:
    """Write the database, originals and models to a new ZIP file."""
    require(user, Right.ADMINISTER)
    if target.exists():
        raise UserError(f"{target} already exists.")
    if not target.parent.is_dir():
        raise UserError(f"There is no folder {target.parent}.")
    backups.write(workspace, target, progress, FROM_THE_DEMO if is_demo(workspace) else "")
    log(workspace, user, Action.EXPORTED, "a backup")


def restore(
    home: Path, user: User, backup: Path, replace: bool = False, progress: Progress = unwatched
) -> Path | None:
    """Unpack and verify beside the workspace, and only then swap.

    Returns where the workspace before went, if there was one.
    """
    require(user, Right.ADMINISTER)
    if backups.is_occupied(home) and not replace:
        raise UserError(
            f"{home} is not empty. Stop the dashboard and add --replace to set it aside."
        )
    with backups.unpacked_beside(backup, home) as draft:
        with Workspace(draft) as restored:
            if faults := verification.faults(restored, progress):
                raise UserError(f"The backup is damaged, so nothing was restored: {faults[0]}")
            log(restored, user, Action.RESTORED, "a backup")
        return backups.swap_in(draft, home)


def verify(workspace: Workspace, user: User, progress: Progress = unwatched) -> list[str]:
    """Every fault in the database, the originals and the models. It is empty if all is well."""
    require(user, Right.ADMINISTER)
    return verification.faults(workspace, progress)
