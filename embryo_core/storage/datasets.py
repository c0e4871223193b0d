"""Which embryos each dataset holds."""

import json

from embryo_core.common.errors import UserError
from embryo_core.storage.workspace import Workspace


def sizes(workspace: Workspace) -> dict[str, int]:
    """The largest first."""
    query = (
        "SELECT dataset, COUNT(*) FROM dataset_embryos"
        " WHERE embryo NOT IN (SELECT id FROM embryos WHERE gone IS NOT NULL)"
        " GROUP BY dataset ORDER BY 2 DESC"
    )
    return dict(workspace.db.execute(query).fetchall())


def ids_by_cohort(workspace: Workspace, dataset: str) -> list[list[int]]:
    """The embryos' row numbers, cohort by cohort."""
    query = (
        "SELECT json_group_array(id) FROM embryos WHERE +gone IS NULL"
        " AND id IN (SELECT embryo FROM dataset_embryos WHERE dataset = ?) GROUP BY cycle"
    )
    return [json.loads(ids) for ids in workspace.column(query, dataset)]


def rename(workspace: Workspace, old: str, new: str, act: int) -> None:
    """With all that was trained and evaluated on it."""
    if not workspace.value("SELECT 1 FROM dataset_embryos WHERE dataset = ? LIMIT 1", old):
        raise UserError(f'There is no dataset "{old}".')
    for table in ("dataset_embryos", "predictions"):
        if workspace.value(f"SELECT 1 FROM {table} WHERE dataset = ? LIMIT 1", new):
            raise UserError(f'There is already a dataset "{new}".')
    set_name(workspace, old, new)
    workspace.db.execute(
        "INSERT INTO changes (act, in_table, row, field, old, new)"
        " VALUES (?, 'datasets', 0, 'dataset', ?, ?)",
        (act, old, new),
    )


def set_name(workspace: Workspace, old: str, new: str) -> None:
    for table in ("dataset_embryos", "predictions", "studies", "models", "acts"):
        workspace.db.execute(f"UPDATE {table} SET dataset = ? WHERE dataset = ?", (new, old))
