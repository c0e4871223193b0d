"""The clinic's own work, without archives, and the figures last worked out from it."""

from datetime import date
from typing import NamedTuple

from embryo_core.storage import cache
from embryo_core.storage.workspace import Workspace, local

# In place of an original's digest. No original has it, so an erasure sweeps these figures away.
CACHED = "in-use"
OF_THE_CLINIC = "e.gone IS NULL AND NOT c.is_archived"
IS_PICTURED = """(EXISTS (SELECT 1 FROM pictures WHERE embryo = e.id AND NOT removed)
    OR EXISTS (SELECT 1 FROM time_lapses WHERE embryo = e.id))"""
# A cycle with no patient is somebody's all the same.
OWNER = "coalesce(c.patient, -c.id)"


class Decided(NamedTuple):
    embryo: int
    owner: int
    uploaded: date
    """When its cohort first was."""
    moved_by: int
    """The latest act that gave it to another cohort, or 0."""


class Pictured(NamedTuple):
    embryo: int
    owner: int
    month: str
    """In which its cohort was first uploaded."""


def has_more_decisions_than(workspace: Workspace, count: int) -> bool:
    return bool(workspace.value("SELECT 1 FROM decisions LIMIT 1 OFFSET ?", count))


def decided(workspace: Workspace) -> list[Decided]:
    """The embryos that have a decision, each owner's together."""
    query = f"""SELECT e.id, {OWNER}, c.created,
            (SELECT coalesce(MAX(act), 0) FROM changes CROSS JOIN standing_acts a ON a.id = act
            WHERE embryo = e.id AND in_table = 'embryos' AND field = 'cycle')
        FROM embryos e CROSS JOIN cycles c ON c.id = e.cycle
        WHERE e.id IN (SELECT embryo FROM decisions) AND {OF_THE_CLINIC} ORDER BY 2"""
    return [
        Decided(embryo, owner, local(created).date(), moved_by)
        for embryo, owner, created, moved_by in workspace.db.execute(query)
    ]


def has_pictures(workspace: Workspace) -> bool:
    query = f"""SELECT 1 FROM cycles c CROSS JOIN embryos e ON e.cycle = c.id
        WHERE {OF_THE_CLINIC} AND {IS_PICTURED} LIMIT 1"""
    return bool(workspace.value(query))


def pictured(workspace: Workspace) -> list[Pictured]:
    """An archive's cycle that the clinic has taken up since is left out: its pictures are older
    than its upload."""
    query = f"""SELECT e.id, {OWNER}, strftime('%Y-%m', c.created, 'localtime')
        FROM cycles c CROSS JOIN embryos e ON e.cycle = c.id
        WHERE {OF_THE_CLINIC} AND {IS_PICTURED} AND coalesce(e.added_by, 0) NOT IN (
            SELECT coalesce(added_by, -1) FROM embryos
            WHERE cycle IN (SELECT id FROM cycles WHERE is_archived))"""
    return [Pictured(*row) for row in workspace.db.execute(query)]


def trained_on(workspace: Workspace, model: str) -> list[Pictured]:
    """They have no month. In a batch with no ids each is its own owner, as in training."""
    query = f"""SELECT e.id, iif(c.patient IS NULL AND c.cycle_id = '', NULL, {OWNER})
        FROM trained_on CROSS JOIN embryos e ON e.id = embryo CROSS JOIN cycles c ON c.id = e.cycle
        WHERE model = ? AND {IS_PICTURED}"""
    unused = workspace.value("SELECT coalesce(MAX(id), 0) FROM patients")
    rows = workspace.db.execute(query, (model,))
    return [Pictured(embryo, owner or unused + embryo, "") for embryo, owner in rows]


def cached(workspace: Workspace, name: str) -> bytes | None:
    return cache.read(workspace, CACHED, name)


def keep(workspace: Workspace, name: str, data: bytes) -> None:
    cache.write(workspace, [cache.Entry(CACHED, name, data)])
