"""Which cycles are kept for research, and so stay off the worklist."""

from collections.abc import Iterable

from embryo_core.records.archives import Arrival
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list

BEGUN_BY = """SELECT cycle FROM embryos
    WHERE cycle IN (SELECT cycle FROM embryos WHERE added_by = ?1)
    GROUP BY cycle HAVING MIN(added_by) = ?1"""


def arrivals(workspace: Workspace, act: int) -> list[Arrival]:
    """The cycles that an import began."""
    query = f"""SELECT c.id, COUNT(*), c.patient IS NOT NULL OR c.cycle_id != '',
            MAX(e.fate IS NOT NULL OR e.transfer IS NOT NULL),
            MAX(o.id IS NOT NULL AND o.next_step IS NULL)
        FROM cycles c JOIN embryos e ON e.cycle = c.id LEFT JOIN outcomes o ON o.id = e.transfer
        WHERE c.id IN ({BEGUN_BY}) GROUP BY c.id"""
    rows = workspace.db.execute(query, (act,))
    return [Arrival(cycle, size, *map(bool, truths)) for cycle, size, *truths in rows]


def has_clinics_work(workspace: Workspace, dataset: str, before: int) -> bool:
    """Whether an earlier import to the dataset began a cycle that is not archived."""
    query = """SELECT 1 FROM acts a CROSS JOIN embryos e ON e.added_by = a.id
        CROSS JOIN cycles c ON c.id = e.cycle
        WHERE a.kind = 'import' AND a.dataset = ? AND a.id < ? AND NOT c.is_archived LIMIT 1"""
    return bool(workspace.value(query, dataset, before))


def changed_by(workspace: Workspace, act: int) -> list[int]:
    """The archived cycles that an act is the latest to have changed."""
    return workspace.column("SELECT id FROM cycles WHERE revision = ? AND is_archived", act)


def has_any(workspace: Workspace, act: int) -> bool:
    """Whether any cycle to which an import added embryos is archived."""
    query = """SELECT 1 FROM embryos e CROSS JOIN cycles c ON c.id = e.cycle
        WHERE e.added_by = ? AND c.is_archived LIMIT 1"""
    return bool(workspace.value(query, act))


def added_to(workspace: Workspace, act: int) -> list[int]:
    """The cycles to which an import added embryos."""
    return workspace.column("SELECT DISTINCT cycle FROM embryos WHERE added_by = ?", act)


def set_archived(workspace: Workspace, cycles: Iterable[int], is_archived: bool) -> None:
    query = f"UPDATE cycles SET is_archived = ? WHERE id {IN_LIST}"
    workspace.db.execute(query, (is_archived, as_list(cycles)))
