"""Which embryos the acts since some time have changed, and which ids they have put out of use."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from embryo_core.records.embryo import Key
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list, local, now

_ACTS = "(SELECT id FROM acts WHERE at >= :since)"
_CHANGES = f"FROM changes WHERE act IN {_ACTS}"
_CHANGED = [
    f"SELECT embryo {_CHANGES}",
    f"SELECT new {_CHANGES} AND field = 'became'",
    f"SELECT id FROM embryos WHERE cycle IN (SELECT cycle {_CHANGES})",
    f"""SELECT id FROM embryos
    WHERE cycle IN (SELECT id FROM cycles WHERE patient IN (SELECT patient {_CHANGES}))""",
    f"SELECT id FROM embryos WHERE transfer IN (SELECT transfer {_CHANGES})",
    f"SELECT id FROM embryos WHERE added_by IN {_ACTS}",
    *(
        f"SELECT embryo FROM {table} WHERE added_by IN {_ACTS}"
        for table in ("pictures", "time_lapses", "dataset_embryos")
    ),
    # The files that an undo takes out leave no trace but on their cohort.
    """SELECT e.id FROM cycles c JOIN embryos e ON e.cycle = c.id WHERE c.updated >= (
        SELECT MIN(undo.at) FROM acts undo JOIN acts undone ON undone.id = undo.undoes
        WHERE undo.at >= :since AND undone.kind IN ('import', 'merge', 'move'))""",
    # Another model may find other events.
    "SELECT embryo FROM time_lapses WHERE EXISTS (SELECT 1 FROM activations WHERE at >= :since)",
    # Nothing tells how a backup differs from the workspace that it replaced.
    """SELECT id FROM embryos
    WHERE EXISTS (SELECT 1 FROM trail WHERE at >= :since AND action = 'restored')""",
]


class Departure(NamedTuple):
    """Ids that an embryo had, and that are out of use."""

    former: Key
    present: Key | None
    """None if it was removed."""


def settled_time(workspace: Workspace) -> datetime:
    """An act has its time from when it begins, so this waits for any that is being written."""
    with workspace.writing():
        return local(now())


def embryos_changed(workspace: Workspace, since: datetime) -> set[int]:
    rows = workspace.db.execute(" UNION ".join(_CHANGED), {"since": _stamp(since)})
    return {number for (number,) in rows}


def may_have_freed_ids(workspace: Workspace, since: datetime) -> bool:
    """Whether any embryo may have gone, or have been given other ids."""
    query = f"""
        SELECT 1 FROM acts WHERE at >= :since AND undoes IS NOT NULL
        UNION ALL SELECT 1 {_CHANGES} AND field IN ('gone', 'cycle', 'patient', 'name_key')
        UNION ALL SELECT 1 FROM trail WHERE at >= :since AND action = 'erased' LIMIT 1"""
    return workspace.db.execute(query, {"since": _stamp(since)}).fetchone() is not None


def departures(workspace: Workspace, dataset: str, since: datetime) -> list[Departure]:
    """Those of the dataset's embryos that were removed, merged or moved."""
    query = f"""
        WITH RECURSIVE led_to (entry, successor) AS (
            SELECT id, id FROM embryos WHERE gone IS NOT NULL AND (added_by IN {_ACTS}
                AND gone = 'moved' OR id IN (SELECT embryo {_CHANGES} AND field = 'gone'))
            UNION SELECT entry, became FROM led_to JOIN embryos ON id = successor
            WHERE became IS NOT NULL)
        SELECT entry, successor, gone FROM led_to JOIN embryos ON id = successor
        WHERE became IS NULL AND EXISTS (SELECT 1 FROM dataset_embryos
            WHERE dataset = :dataset AND embryo IN (entry, successor)) ORDER BY entry"""
    rows = workspace.db.execute(query, {"since": _stamp(since), "dataset": dataset}).fetchall()
    return [
        Departure(_key(workspace, entry), None if gone else _key(workspace, successor))
        for entry, successor, gone in rows
    ]


def any_has_recording(workspace: Workspace, embryos: Iterable[int]) -> bool:
    query = f"SELECT 1 FROM time_lapses WHERE embryo {IN_LIST} LIMIT 1"
    return bool(workspace.value(query, as_list(embryos)))


def _key(workspace: Workspace, embryo: int) -> Key:
    query = (
        "SELECT coalesce(patient_id, ''), cycle_id, embryo_id FROM embryos e"
        " JOIN cycles c ON c.id = e.cycle LEFT JOIN patients p ON p.id = c.patient WHERE e.id = ?"
    )
    return Key(*workspace.db.execute(query, (embryo,)).fetchone())


def _stamp(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="milliseconds")
