"""Each import, and what it takes to undo it."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from embryo_core.records.columns import Facts
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.words import Moment, Species
from embryo_core.storage.workspace import Workspace, local, now


@dataclass(frozen=True)
class PastImport:
    id: int
    at: datetime
    user: str
    dataset: str
    embryos: int
    """How many it added or changed."""


class PictureBefore(NamedTuple):
    """What an import may change of a picture that was already stored."""

    moment: Moment
    day: int | None
    stated: bool
    id: int | None


class EmbryoBefore(NamedTuple):
    """An embryo as an import found it. It is stored as a JSON list, in the order of the fields."""

    key: Key
    cohort: int | None
    species: Species
    facts: Facts
    version: int
    pictures: list[PictureBefore]

    @classmethod
    def of(cls, embryo: Embryo) -> "EmbryoBefore":
        return cls(
            key=embryo.key,
            cohort=embryo.cohort,
            species=embryo.species_or_human,
            facts=embryo.facts,
            version=embryo.version,
            pictures=[
                PictureBefore(picture.moment, picture.day, picture.stated, picture.id)
                for picture in embryo.pictures
            ],
        )

    @classmethod
    def from_json(cls, text: str) -> "EmbryoBefore":
        stored = cls(*json.loads(text))
        return stored._replace(
            key=Key(*stored.key),
            species=Species(stored.species),
            pictures=[PictureBefore(*picture) for picture in stored.pictures],
        )


class StoredChange(NamedTuple):
    before: EmbryoBefore | None
    """None if the import added the embryo."""
    version: int
    """The version that the import left."""


def begin(workspace: Workspace, user: str, dataset: str) -> int:
    """Returns the new import's number."""
    insert = "INSERT INTO imports (at, user, dataset) VALUES (?, ?, ?) RETURNING id"
    return int(workspace.value(insert, now(), user, dataset))


def changed_anything(workspace: Workspace, number: int) -> bool:
    query = (
        "SELECT 1 FROM import_changes WHERE import = ?1"
        " UNION SELECT 1 FROM dataset_embryos WHERE import = ?1"
    )
    return bool(workspace.value(query, number))


def delete(workspace: Workspace, number: int) -> None:
    workspace.db.execute("DELETE FROM imports WHERE id = ?", (number,))


def note_change(workspace: Workspace, number: int, embryo: Embryo, before: Embryo | None) -> None:
    """If one import changes an embryo twice, the state before the first change is kept."""
    workspace.db.execute(
        "INSERT INTO import_changes VALUES (:import, :embryo, :before, :version)"
        " ON CONFLICT DO UPDATE SET version = :version",
        {
            "import": number,
            "embryo": embryo.id,
            "before": json.dumps(EmbryoBefore.of(before)) if before else None,
            "version": embryo.version,
        },
    )


def note_replaced_time_lapse(workspace: Workspace, number: int, embryo: Embryo) -> None:
    """Keep a copy of the embryo's recording, if it has one, before the import writes another."""
    workspace.db.execute(
        "INSERT INTO replaced_time_lapses SELECT ?, * FROM time_lapses WHERE embryo = ?",
        (number, embryo.id),
    )


def recent(workspace: Workspace, limit: int) -> list[PastImport]:
    """Newest first, without those that were undone."""
    query = (
        "SELECT *, (SELECT COUNT(*) FROM import_changes WHERE import = imports.id) AS embryos"
        " FROM imports WHERE NOT undone ORDER BY id DESC LIMIT ?"
    )
    return [
        PastImport(row["id"], local(row["at"]), row["user"], row["dataset"], row["embryos"])
        for row in workspace.db.execute(query, (limit,))
    ]


def mark_undone(workspace: Workspace, number: int) -> bool:
    """Returns whether there was such an import still to undo."""
    update = "UPDATE imports SET undone = 1 WHERE id = ? AND NOT undone"
    return bool(workspace.db.execute(update, (number,)).rowcount)


def changes_of(workspace: Workspace, number: int) -> dict[int | None, StoredChange]:
    """By the embryo's row number."""
    query = "SELECT embryo, before, version FROM import_changes WHERE import = ?"
    return {
        embryo_id: StoredChange(EmbryoBefore.from_json(before) if before else None, version)
        for embryo_id, before, version in workspace.db.execute(query, (number,))
    }


def restore_pictures(workspace: Workspace, pictures: list[PictureBefore]) -> None:
    workspace.db.executemany(
        "UPDATE pictures SET (moment, day, stated) = (:moment, :day, :stated) WHERE id = :id",
        [picture._asdict() for picture in pictures],
    )


def renumber_version(workspace: Workspace, embryo: Embryo, earlier_version: int) -> None:
    """Note that the embryo's present version has the content of an earlier one."""
    workspace.db.execute(
        "UPDATE import_changes SET version = ? WHERE embryo = ? AND version = ?",
        (embryo.version, embryo.id, earlier_version),
    )


def take_back_files(workspace: Workspace, number: int) -> None:
    """Delete the rows that the import added, and bring back the recordings that it replaced."""
    workspace.db.execute(
        "DELETE FROM pictures WHERE from_time_lapse"
        " AND embryo IN (SELECT embryo FROM time_lapses WHERE import = ?)",
        (number,),
    )
    for table in ("pictures", "time_lapses", "dataset_embryos", "import_changes"):
        workspace.db.execute(f"DELETE FROM {table} WHERE import = ?", (number,))
    workspace.db.execute(
        "REPLACE INTO time_lapses SELECT embryo, import, name, video, frames, clock, events,"
        " analysed FROM replaced_time_lapses WHERE replaced_by = ?",
        (number,),
    )
    # The outlines of frames that went with the undone recording.
    workspace.db.execute(
        "DELETE FROM pictures WHERE from_time_lapse AND embryo IN"
        " (SELECT embryo FROM replaced_time_lapses WHERE replaced_by = ?"
        " AND video != digest AND NOT instr(frames, digest))",
        (number,),
    )
    workspace.db.execute("DELETE FROM replaced_time_lapses WHERE replaced_by = ?", (number,))
