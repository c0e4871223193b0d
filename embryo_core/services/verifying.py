"""Say what is damaged in a workspace, and how it can be mended."""

from collections.abc import Collection

from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress, unwatched
from embryo_core.common.text import counted
from embryo_core.records.roles import Right, User
from embryo_core.services import demo_workspace, erasure, registry
from embryo_core.services.access import require
from embryo_core.storage import originals, removals, verification
from embryo_core.storage.workspace import Workspace

FROM_A_BACKUP = "`embryo restore BACKUP --only-damaged`"


def verify(workspace: Workspace, user: User, progress: Progress = unwatched) -> list[str]:
    """Every fault in the database or, if that is whole, in the rest. It is empty if all is well."""
    require(user, Right.ADMINISTER)
    if in_database := verification.database_faults(workspace):
        return [*in_database, "Stop the dashboard, and use `embryo restore BACKUP --replace`."]
    removals.mirror(workspace)
    with originals.lock(workspace):
        digests = originals.digests_in_use(workspace)
        faults = damage_in_words(
            workspace, verification.damaged_originals(workspace, digests, progress)
        )
    erasure.finish(workspace)
    return faults + erasure.worries(workspace) + _demo_faults(workspace, user)


def damage_in_words(workspace: Workspace, digests: Collection[str]) -> list[str]:
    """A line for each embryo that has one of these originals, and for each damaged model.

    What has been removed or switched off is not named, so that a loss can be given up.
    """
    lines = []
    for holder in originals.holders(workspace, digests):
        key = holder.key
        whose = [f"patient {key.patient_id}"] if key.patient_id else []
        whose += [f"cycle {key.cycle_id}"] if key.cycle_id else []
        what = (
            holder.name
            if holder.files == 1
            else f"{counted(holder.files, 'file')} of {holder.name}"
        )
        lines.append(
            f"{', '.join([f'Embryo {key.embryo_id}', *whose])}: {what}, stored as"
            f" {originals.name_of(holder.digest)}, is missing or damaged. Import it again, or use"
            f" {FROM_A_BACKUP}."
        )
    given_up = registry.switched_off(workspace)
    lines += [
        f"Model {name} is damaged, and is passed over. {why} Use {FROM_A_BACKUP}."
        for name, why in verification.damaged_models(workspace).items()
        if name not in given_up
    ]
    return lines


def _demo_faults(workspace: Workspace, user: User) -> list[str]:
    folder = workspace.path / demo_workspace.FOLDER
    if not folder.is_dir():
        return []
    try:
        with Workspace(folder) as demo:
            is_whole = not verify(demo, user)
    except UserError:
        is_whole = False
    return [] if is_whole else [f"The demo is damaged. Delete {folder}, and it is built anew."]
