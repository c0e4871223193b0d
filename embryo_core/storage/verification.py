"""Find what is damaged in a workspace."""

import sqlite3
from collections.abc import Collection, Iterator
from functools import partial

from embryo_core.common.errors import UserError
from embryo_core.common.failures import is_damage
from embryo_core.common.parallel import in_parallel
from embryo_core.common.progress import Progress, unwatched
from embryo_core.storage import bundles, originals
from embryo_core.storage.home import DATABASE
from embryo_core.storage.workspace import Workspace


def database_faults(workspace: Workspace) -> list[str]:
    try:
        findings = workspace.column("PRAGMA integrity_check")
        orphaned_tables = workspace.column("PRAGMA foreign_key_check")
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        findings, orphaned_tables = [str(error)], []
    return [
        *(f"{DATABASE} is damaged: {finding}" for finding in findings if finding != "ok"),
        *(f"{DATABASE} is damaged: a row of {name} has no parent." for name in orphaned_tables),
    ]


def damaged_originals(
    workspace: Workspace, digests: Collection[str], progress: Progress = unwatched
) -> set[str]:
    """Those that are missing or have changed. The caller holds the lock on originals."""
    ordered, damaged = sorted(digests), set()
    checked = in_parallel(partial(originals.is_whole, workspace.path), ordered)
    for done, (digest, is_whole) in enumerate(zip(ordered, checked, strict=True), 1):
        progress("Checking files", done, len(ordered))
        if not is_whole:
            damaged.add(digest)
    return damaged


def damaged_models(workspace: Workspace) -> dict[str, str]:
    """What is wrong with each, by its name."""
    return dict(_model_faults(workspace))


def _model_faults(workspace: Workspace) -> Iterator[tuple[str, str]]:
    for name in bundles.names(workspace):
        try:
            bundle = bundles.by_name(workspace, name)
            for head in bundle.card.heads:
                bundle.onnx(head)
        except UserError as error:
            yield name, str(error)
