"""The results of studies and evaluations, as JSON. They hold figures, and never ids."""

from embryo_core.storage.workspace import Workspace, now


def add(workspace: Workspace, kind: str, model: str, dataset: str, result: str) -> None:
    workspace.db.execute(
        "INSERT INTO studies (kind, model, dataset, at, result) VALUES (?, ?, ?, ?, ?)",
        (kind, model, dataset, now(), result),
    )


def newest_first(workspace: Workspace, kind: str, model: str, dataset: str) -> list[str]:
    query = "SELECT result FROM studies WHERE (kind, model, dataset) = (?, ?, ?) ORDER BY id DESC"
    return workspace.column(query, kind, model, dataset)


def datasets_of(workspace: Workspace, kind: str, model: str) -> list[str]:
    """Those on which the model has a result of this kind."""
    query = "SELECT DISTINCT dataset FROM studies WHERE kind = ? AND model = ?"
    return workspace.column(query, kind, model)
