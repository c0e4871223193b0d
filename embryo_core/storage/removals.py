"""Who has been erased or removed, so that no restore brings them back. It names no patient.

The database holds the list. A file beside it repeats that, for when the database is lost.
"""

import json
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from embryo_core.common import private
from embryo_core.storage.home import REMOVALS
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list, now


class Removed(StrEnum):
    COHORT = "cohort"
    EMBRYO = "embryo"
    SPARED = "spared"
    """An embryo that lives on, although an older copy may have it under an erased patient."""
    PICTURE = "picture"
    """Of an erased patient, but first given to another."""
    WATCHED_ID = "watched id"
    """Of an erased patient, cycle or dish, whose files are passed over in watched folders."""
    USER = "user"


class Removal(NamedTuple):
    kind: str
    mark: str
    """A user's name, an id's digest, or a row's number with its time or digest: after a restore,
    the number alone may be given to another."""
    patients: str = "[]"
    """As JSON, the row numbers that the cohort's patient has had."""
    at: str = ""


COHORT_MARK = "id || ' ' || created"
"""In a query on `cycles`."""
EMBRYO_MARK = "id || ' ' || coalesce((SELECT at FROM acts WHERE acts.id = embryos.added_by), '')"
"""In a query on `embryos`."""
PICTURE_MARK = "id || ' ' || digest"
"""In a query on `pictures`."""
TABLES_AND_MARKS = {
    Removed.COHORT: ("cycles", COHORT_MARK),
    Removed.EMBRYO: ("embryos", EMBRYO_MARK),
    Removed.SPARED: ("embryos", EMBRYO_MARK),
    Removed.PICTURE: ("pictures", PICTURE_MARK),
}


def rows_marked(workspace: Workspace, known: Iterable[Removal], kind: Removed) -> dict[str, int]:
    """The rows here that those of this kind are about, by their marks."""
    table, mark = TABLES_AND_MARKS[kind]
    wanted = {removal.mark for removal in known if removal.kind == kind}
    numbers = as_list(int(each.partition(" ")[0]) for each in wanted)
    rows = workspace.db.execute(f"SELECT {mark}, id FROM {table} WHERE id {IN_LIST}", (numbers,))
    return {found: number for found, number in rows if found in wanted}


def note_user(workspace: Workspace, name: str) -> None:
    add(workspace, [Removal(Removed.USER, name, at=now())])
    mirror(workspace)


def add(workspace: Workspace, removals: Iterable[Removal]) -> None:
    workspace.db.executemany("INSERT OR IGNORE INTO removals VALUES (?, ?, ?, ?)", removals)


def listed(workspace: Workspace) -> list[Removal]:
    return [Removal(*row) for row in workspace.db.execute("SELECT * FROM removals ORDER BY at")]


def marks(workspace: Workspace, kind: Removed) -> set[str]:
    return set(workspace.column("SELECT mark FROM removals WHERE kind = ?", kind))


def mirror(workspace: Workspace) -> None:
    """Bring the file up to date. It only grows, even if an older database has been put back."""
    with workspace.writing():
        write(workspace.path, [*(mirrored(workspace.path) or ()), *listed(workspace)])


def write(folder: Path, removals: Iterable[Removal]) -> None:
    each_once = list(dict.fromkeys(removals))
    if mirrored(folder) != each_once:
        with private.whole_file(folder / REMOVALS) as file:
            file.write(json.dumps(each_once).encode())


def mirrored(folder: Path) -> list[Removal] | None:
    """None if the file is missing or damaged."""
    try:
        return [Removal(*fields) for fields in json.loads((folder / REMOVALS).read_bytes())]
    except (FileNotFoundError, ValueError, TypeError):
        return None
