"""Which embryos each dataset holds."""

import json

from embryo_core.records.embryo import Embryo
from embryo_core.storage.workspace import Workspace


def sizes(workspace: Workspace) -> dict[str, int]:
    """The largest first."""
    query = "SELECT dataset, COUNT(*) FROM dataset_embryos GROUP BY dataset ORDER BY 2 DESC"
    return dict(workspace.db.execute(query).fetchall())


def ids_by_cohort(workspace: Workspace, dataset: str) -> list[list[int]]:
    """The embryos' row numbers, cohort by cohort."""
    query = (
        "SELECT json_group_array(id) FROM embryos"
        " WHERE id IN (SELECT embryo FROM dataset_embryos WHERE dataset = ?) GROUP BY cycle"
    )
    return [json.loads(ids) for ids in workspace.column(query, dataset)]


def add(workspace: Workspace, dataset: str, embryo: Embryo, import_id: int) -> None:
    workspace.db.execute(
        "INSERT OR IGNORE INTO dataset_embryos VALUES (?, ?, ?)", (dataset, embryo.id, import_id)
    )


def add_beside(workspace: Workspace, embryo: Embryo, member: Embryo) -> None:
    """Put the embryo in every dataset that holds the other."""
    workspace.db.execute(
        "INSERT OR IGNORE INTO dataset_embryos"
        " SELECT dataset, ?, NULL FROM dataset_embryos WHERE embryo = ?",
        (embryo.id, member.id),
    )
