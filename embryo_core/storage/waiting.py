"""What watched folders have left for a person: groups of files, notes, and the embryos held."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from embryo_core.records.profile import Topic
from embryo_core.records.questions import Question
from embryo_core.storage.watched_files import Version
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list

COLUMNS = "mark, folder, shown, answers, done, tried_files, tried_with"


@dataclass
class Obstacle:
    """Why a group of files waits."""

    title: str
    questions: list[Question] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    """What no answer can settle, so that the files have to be put right."""
    headers: list[str] = field(default_factory=list)
    """Those of a sheet in which no column is known to name the embryo."""
    was_undone: bool = False
    is_imported: bool = False
    """If so, the record was kept where the questions say."""


@dataclass
class WaitingGroup:
    mark: str
    folder: int
    obstacle: Obstacle | None = None
    """None if there is nothing to show until the next look."""
    answers: dict[str, str] = field(default_factory=dict)
    done: list[str] = field(default_factory=list)
    """The marks of those parts of a sheet that did not have to wait."""
    tried_files: str = ""
    """A mark of its files as they were at the last try."""
    tried_with: str = ""
    """A mark of all else that the last try depended on. Empty if it is to be tried again."""


class GroupFiles(NamedTuple):
    """What dismissing a group passes over."""

    versions: dict[str, Version]
    recordings: list[str]


class Note(NamedTuple):
    """Something that was left out."""

    mark: str
    about: str
    """The mark of the file or group."""
    text: str


def groups(workspace: Workspace) -> dict[str, WaitingGroup]:
    """The oldest first."""
    rows = workspace.db.execute(f"SELECT {COLUMNS} FROM waiting_groups ORDER BY rowid")
    return {row["mark"]: _group(row) for row in rows}


def put(workspace: Workspace, group: WaitingGroup, files: GroupFiles) -> None:
    shown = json.dumps(asdict(group.obstacle), ensure_ascii=False) if group.obstacle else None
    answers, done = json.dumps(group.answers), as_list(group.done)
    tried = (group.tried_files, group.tried_with)
    workspace.db.execute(
        f"INSERT INTO waiting_groups ({COLUMNS}, files) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)"
        " ON CONFLICT (mark) DO UPDATE"
        " SET (shown, answers, done, tried_files, tried_with, files) = (?3, ?4, ?5, ?6, ?7, ?8)",
        (group.mark, group.folder, shown, answers, done, *tried, json.dumps(files)),
    )


def files_of(workspace: Workspace, mark: str) -> GroupFiles:
    stored = workspace.value("SELECT files FROM waiting_groups WHERE mark = ?", mark)
    versions, recordings = json.loads(stored)
    return GroupFiles({file: Version(*version) for file, version in versions.items()}, recordings)


def remove(workspace: Workspace, mark: str) -> None:
    workspace.db.execute("DELETE FROM waiting_groups WHERE mark = ?", (mark,))


def notes(workspace: Workspace) -> list[Note]:
    """The latest first."""
    query = "SELECT mark, about, text FROM waiting_notes ORDER BY rowid DESC"
    return [Note(*row) for row in workspace.db.execute(query)]


def add_note(workspace: Workspace, folder: int, note: Note) -> None:
    insert = "INSERT OR IGNORE INTO waiting_notes (folder, mark, about, text) VALUES (?, ?, ?, ?)"
    workspace.db.execute(insert, (folder, *note))


def remove_notes(workspace: Workspace, marks: Iterable[str]) -> None:
    workspace.db.execute(f"DELETE FROM waiting_notes WHERE mark {IN_LIST}", (as_list(marks),))


def remove_notes_about(workspace: Workspace, subjects: Iterable[str]) -> None:
    workspace.db.execute(f"DELETE FROM waiting_notes WHERE about {IN_LIST}", (as_list(subjects),))


def held_by(workspace: Workspace, group: str) -> set[int]:
    return set(workspace.column("SELECT embryo FROM waiting_holds WHERE file_group = ?", group))


def set_held(workspace: Workspace, group: str, embryos: Iterable[int]) -> None:
    workspace.db.execute("DELETE FROM waiting_holds WHERE file_group = ?", (group,))
    rows = [(group, embryo) for embryo in embryos]
    workspace.db.executemany("INSERT INTO waiting_holds VALUES (?, ?)", rows)


def all_held(workspace: Workspace) -> set[int]:
    return set(workspace.column("SELECT embryo FROM waiting_holds"))


def _group(row: sqlite3.Row) -> WaitingGroup:
    obstacle = None
    if row["shown"]:
        shown = json.loads(row["shown"])
        asked = [Question(**each | {"topic": Topic(each["topic"])}) for each in shown["questions"]]
        obstacle = Obstacle(**shown | {"questions": asked})
    answers, done = json.loads(row["answers"]), json.loads(row["done"])
    tried = (row["tried_files"], row["tried_with"])
    return WaitingGroup(row["mark"], row["folder"], obstacle, answers, done, *tried)
