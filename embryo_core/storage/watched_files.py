"""Which files of watched folders have been dealt with. Each is known only by its name's digest."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from enum import StrEnum
from typing import Any, NamedTuple

from embryo_core.common.files import digest_of
from embryo_core.storage import history
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list

MARK_DIGITS = 32
UNDONE = "act IN (SELECT undoes FROM acts WHERE undoes IS NOT NULL)"


class Version(NamedTuple):
    """What tells that a file has changed."""

    size: int
    modified: int
    """In nanoseconds."""


class FileState(StrEnum):
    TAKEN = "taken"
    LEFT_OUT = "left out"
    DISMISSED = "dismissed"


class Entry(NamedTuple):
    version: Version
    state: str


class Marked(StrEnum):
    """Why something is passed over."""

    ERASED = "erased"
    DISMISSED = "dismissed"
    """A recording, however it grows."""
    NOTED = "noted"
    """A note or a question that a person has seen."""


def mark_of(*parts: object) -> str:
    text = "\n".join(map(str, parts))
    return digest_of(text.encode(errors="surrogatepass"))[:MARK_DIGITS]


def lock(workspace: Workspace) -> AbstractContextManager[Any]:
    """Held while a group of files is tried, answered or dismissed, and while erasing."""
    return workspace.lock("watched-files")


def entries(workspace: Workspace, only: list[str] | None = None) -> dict[str, Entry]:
    query = "SELECT mark, size, modified, state FROM watched_files"
    if only is None:
        rows = workspace.db.execute(query)
    else:
        rows = workspace.db.execute(f"{query} WHERE mark {IN_LIST}", (as_list(only),))
    return {mark: Entry(Version(size, modified), state) for mark, size, modified, state in rows}


def enter(workspace: Workspace, versions: Mapping[str, Version], state: FileState) -> None:
    rows = [(mark, *version, state) for mark, version in versions.items()]
    workspace.db.executemany("REPLACE INTO watched_files VALUES (?, ?, ?, ?)", rows)


def forget(workspace: Workspace, files: Iterable[str]) -> None:
    """So that they are taken for new."""
    workspace.db.execute(f"DELETE FROM watched_files WHERE mark {IN_LIST}", (as_list(files),))


def marks(workspace: Workspace, kind: Marked) -> set[str]:
    return set(workspace.column("SELECT mark FROM watched_marks WHERE kind = ?", kind))


def add_marks(workspace: Workspace, kind: Marked, added: Iterable[str]) -> None:
    rows = [(kind, mark) for mark in added]
    workspace.db.executemany("INSERT OR IGNORE INTO watched_marks VALUES (?, ?)", rows)


def count_dismissed(workspace: Workspace) -> int:
    query = "SELECT COUNT(*) FROM watched_files WHERE state = ?"
    return int(workspace.value(query, FileState.DISMISSED))


def forget_dismissals(workspace: Workspace) -> None:
    workspace.db.execute("DELETE FROM watched_files WHERE state = ?", (FileState.DISMISSED,))
    workspace.db.execute("DELETE FROM watched_marks WHERE kind = ?", (Marked.DISMISSED,))


def begin_import(workspace: Workspace, sources: Iterable[str], user: str) -> None:
    """Before the import, so that even after a kill it is known what an undo is about."""
    act = history.next_number(workspace)
    rows = [(source, act, user) for source in sources]
    with workspace.writing():
        workspace.db.executemany("INSERT INTO watched_imports VALUES (?, ?, ?)", rows)


def end_import(workspace: Workspace) -> bool:
    """Returns whether the import that was under way, if any, changed the record."""
    its_act = (
        "SELECT MIN(id) FROM acts WHERE id >= watched_imports.act AND kind = 'import'"
        " AND user = begun_by"
    )
    with workspace.writing():
        ended = workspace.db.execute(
            f"UPDATE watched_imports SET act = ({its_act}), begun_by = NULL"
            f" WHERE begun_by IS NOT NULL AND ({its_act}) IS NOT NULL"
        ).rowcount
        workspace.db.execute("DELETE FROM watched_imports WHERE begun_by IS NOT NULL")
    return ended > 0


def undone_sources(workspace: Workspace) -> set[str]:
    return set(workspace.column(f"SELECT source FROM watched_imports WHERE {UNDONE}"))


def forget_undoing(workspace: Workspace, sources: Iterable[str]) -> None:
    delete = f"DELETE FROM watched_imports WHERE {UNDONE} AND source {IN_LIST}"
    workspace.db.execute(delete, (as_list(sources),))


def note_cohorts(workspace: Workspace, group: str, cohorts: Iterable[int]) -> None:
    """Those that a group's files went to. They are yet to be analysed."""
    rows = [(group, cohort) for cohort in cohorts]
    workspace.db.executemany("REPLACE INTO watched_cohorts VALUES (?, ?, 0)", rows)


def cohorts_to_analyse(workspace: Workspace) -> list[int]:
    query = "SELECT DISTINCT cycle FROM watched_cohorts WHERE NOT is_analysed ORDER BY cycle DESC"
    return workspace.column(query)


def note_analysed(workspace: Workspace, cohort: int) -> None:
    workspace.db.execute("UPDATE watched_cohorts SET is_analysed = 1 WHERE cycle = ?", (cohort,))
