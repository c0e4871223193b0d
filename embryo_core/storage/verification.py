"""Find what is damaged in a workspace."""

import hashlib
import sqlite3
from collections.abc import Iterator
from functools import partial

from embryo_core.common.errors import UserError
from embryo_core.common.parallel import in_parallel
from embryo_core.common.progress import Progress, unwatched
from embryo_core.storage import bundles, originals
from embryo_core.storage.workspace import Workspace


def faults(workspace: Workspace, progress: Progress = unwatched) -> list[str]:
    """Every fault in the database or, if that is whole, in the originals and the models."""
    if in_database := _database_faults(workspace):
        return in_database
    return [*_original_faults(workspace, progress), *_model_faults(workspace)]


def _database_faults(workspace: Workspace) -> list[str]:
    try:
        findings = workspace.column("PRAGMA integrity_check")
        orphaned_tables = workspace.column("PRAGMA foreign_key_check")
    except sqlite3.DatabaseError as error:
        return [f"The database: {error}"]
    return [
        *(f"The database: {finding}" for finding in findings if finding != "ok"),
        *(f"A row of {table} has lost its parent." for table in orphaned_tables),
    ]


def _original_faults(workspace: Workspace, progress: Progress) -> Iterator[str]:
    with originals.lock(workspace):
        digests = sorted(originals.digests_in_use(workspace))
        checked = in_parallel(partial(_fault_of_original, workspace), digests)
        for done, fault in enumerate(checked, 1):
            progress("Checking files", done, len(digests))
            if fault:
                yield fault


def _fault_of_original(workspace: Workspace, digest: str) -> str | None:
    path = originals.path_of(workspace, digest)
    if not path.is_file():
        return f"The original {digest} is missing."
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != digest:
            return f"The original {digest} has changed."
    return None


def _model_faults(workspace: Workspace) -> Iterator[str]:
    for name in bundles.names(workspace):
        try:
            bundle = bundles.by_name(workspace, name)
            for head in bundle.card.heads:
                bundle.onnx(head)
        except UserError as error:
            yield f"Model {name}: {error}"
