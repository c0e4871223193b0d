"""The audit trail's rows. The database refuses to change or delete one."""

import sqlite3
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import NamedTuple

from embryo_core.storage.patient_rows import PatientRows
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list, local, now

DAY = "substr(at, 1, 10)"
# It goes from one day to the next, and so reads two entries of each instead of all.
SPAN_OF_DAYS = f"""WITH RECURSIVE days (day) AS (
        SELECT (SELECT {DAY} FROM trail WHERE {DAY} >= ?1 ORDER BY 1 LIMIT 1) UNION ALL
        SELECT (SELECT {DAY} FROM trail WHERE {DAY} > day ORDER BY 1 LIMIT 1) FROM days
        WHERE day < ?2)
    SELECT MIN((SELECT MIN(id) FROM trail WHERE {DAY} = day)),
        MAX((SELECT MAX(id) FROM trail WHERE {DAY} = day)) FROM days WHERE day <= ?2"""


class About(NamedTuple):
    """Row numbers, from which an entry's names and values are looked up while they last."""

    act: int | None = None
    cycle: int | None = None
    embryo: int | None = None


NO_ROWS = About()


@dataclass(frozen=True)
class TrailEntry:
    number: int
    at: datetime
    user: str
    action: str
    subject: str
    about: About


@dataclass(frozen=True)
class Wanted:
    """Which entries. What is left empty rules none out."""

    user: str = ""
    action: str = ""
    first_day: date | None = None
    last_day: date | None = None
    patient: PatientRows | None = None


class Span(NamedTuple):
    """The lowest and the highest number that a wanted entry may have."""

    first: int
    last: int


def append(
    workspace: Workspace, user: str, action: str, subject: str, about: About = NO_ROWS
) -> None:
    workspace.db.execute(
        "INSERT INTO trail (at, user, action, subject, act, cycle, embryo)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        (now(), user, action, subject, *about),
    )


def span_of(workspace: Workspace, wanted: Wanted) -> Span:
    """Entries are in the order of their numbers, which is that of their times only nearly."""
    if wanted.patient or not (wanted.first_day or wanted.last_day):
        return Span(0, length(workspace))
    days = [stamp[: len("2000-01-01")] for stamp in _times(wanted)]
    first, last = workspace.db.execute(SPAN_OF_DAYS, days).fetchone()
    return Span(first or 0, last or 0)


def entries(
    workspace: Workspace, wanted: Wanted, limit: int, span: Span | None = None
) -> list[TrailEntry]:
    """The last written first."""
    conditions = ["id BETWEEN ? AND ?", "at BETWEEN ? AND ?"]
    values: list[object] = [*(span or span_of(workspace, wanted)), *_times(wanted)]
    for column, value in (("user", wanted.user), ("action", wanted.action)):
        if value:
            # One patient's entries are few, so a plus keeps SQLite from this column's index.
            conditions.append(f"+{column} = ?" if wanted.patient else f"{column} = ?")
            values.append(value)
    if hers := wanted.patient:
        by_column = {"act": hers.acts, "cycle": hers.cycles, "embryo": hers.embryos}
        about_her = (f"SELECT id FROM trail WHERE {column} {IN_LIST}" for column in by_column)
        conditions.append(f"id IN ({' UNION ALL '.join(about_her)})")
        values += map(as_list, by_column.values())
    query = f"SELECT * FROM trail WHERE {' AND '.join(conditions)} ORDER BY id DESC LIMIT ?"
    return [_entry(row) for row in workspace.db.execute(query, (*values, limit))]


def users(workspace: Workspace) -> list[str]:
    """All who have an entry. Going from one name to the next is far quicker than DISTINCT."""
    return workspace.column(
        "WITH RECURSIVE names (name) AS (SELECT MIN(user) FROM trail UNION ALL"
        " SELECT (SELECT MIN(user) FROM trail WHERE user > name) FROM names WHERE name NOTNULL)"
        " SELECT name FROM names WHERE name NOTNULL ORDER BY name COLLATE NOCASE"
    )


def length(workspace: Workspace) -> int:
    return int(workspace.value("SELECT coalesce(MAX(id), 0) FROM trail"))


def origin(workspace: Workspace) -> str:
    """When it began, which tells a workspace and its backups from others. Empty until it has."""
    return str(workspace.value("SELECT at FROM trail ORDER BY id LIMIT 1") or "")


def last_time(workspace: Workspace) -> datetime | None:
    stamp = workspace.value("SELECT at FROM trail ORDER BY id DESC LIMIT 1")
    return local(stamp) if stamp else None


def _times(wanted: Wanted) -> tuple[str, str]:
    """The days are this computer's. Every time sorts between the defaults."""

    def stamp(day: date, at: time) -> str:
        return datetime.combine(day, at).astimezone(UTC).isoformat(timespec="milliseconds")

    first, last = wanted.first_day, wanted.last_day
    return stamp(first, time.min) if first else "", stamp(last, time.max) if last else "~"


def _entry(row: sqlite3.Row) -> TrailEntry:
    about = About(row["act"], row["cycle"], row["embryo"])
    return TrailEntry(
        row["id"], local(row["at"]), row["user"], row["action"], row["subject"], about
    )
