"""Give format 1's evaluations the sides of their target, which only the model's card names."""

from embryo_core.common.errors import UserError
from embryo_core.storage import bundles
from embryo_core.storage.workspace import Workspace
from embryo_core.training.settings import Target


def add_sides(workspace: Workspace) -> None:
    for name in bundles.names(workspace):
        try:
            target = Target.of_card(bundles.by_name(workspace, name).card)
        except UserError:
            # A lost card is reported where the model is used, and must not stop a migration.
            continue
        workspace.db.execute(
            "UPDATE studies SET result = json_insert(result, '$.positive', ?, '$.negative', ?)"
            " WHERE kind = 'evaluation' AND model = ? AND json_extract(result, '$.target') = ?",
            (target.positive, target.negative, name, target.column),
        )
