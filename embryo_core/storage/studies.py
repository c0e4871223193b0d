"""The results of studies and evaluations, as JSON. They hold figures, and never ids."""

from embryo_core.storage.workspace import Workspace, now


def add(workspace: Workspace, kind: str, model: str, dataset: str, result: str) -> None:
    workspace.db.execute(
        "INSERT INTO studies (kind, model, dataset, at, result) VALUES (?, ?, ?, ?, ?)",
        (kind, model, dataset, now(), result),
    )


def latest(workspace: Workspace, kind: str, model: str, dataset: str) -> str | None:
    query = (
        "SELECT result FROM studies WHERE (kind, model, dataset) = (?, ?, ?)"
        " ORDER BY id DESC LIMIT 1"
    )
    result: str | None = workspace.value(query, kind, model, dataset)
    return result


def datasets_of(workspace: Workspace, kind: str, model: str) -> list[str]:
    """Those on which the model has a result of this kind."""
    query = "SELECT DISTINCT dataset FROM studies WHERE kind = ? AND model = ?"
    return workspace.column(query, kind, model)
