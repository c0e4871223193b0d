"""Which cycles are kept for research, and so stay off the worklist."""

from collections.abc import Iterable

from embryo_core.records.archives import Arrival
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list

BEGUN_BY = """SELECT cycle FROM embryos
    WHERE cycle IN (SELECT cycle FROM embryos WHERE added_by = ?1)
    GROUP BY cycle HAVING MIN(added_by) = ?1"""
ANY_ARCHIVED = f"SELECT MAX(is_archived) FROM cycles WHERE id IN ({BEGUN_BY})"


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
    """Whether an earlier import to the dataset began cycles of which none is archived."""
    any_archived = ANY_ARCHIVED.replace("?1", "a.id")
    query = f"""SELECT 1 FROM standing_acts a WHERE kind = 'import' AND dataset = ? AND id < ?
        AND ({any_archived}) = 0 ORDER BY id DESC LIMIT 1"""
    return bool(workspace.value(query, dataset, before))


def changed_by(workspace: Workspace, act: int) -> list[int]:
    """The archived cycles that an act is the latest to have changed."""
    return workspace.column("SELECT id FROM cycles WHERE revision = ? AND is_archived", act)


def has_any(workspace: Workspace, act: int) -> bool | None:
    """Whether any cycle that an import began is archived. None if it began none."""
    found = workspace.value(ANY_ARCHIVED, act)
    return None if found is None else bool(found)


def begun_by(workspace: Workspace, act: int) -> list[int]:
    """The cycles that an import began."""
    return workspace.column(BEGUN_BY, act)


def follow_move(workspace: Workspace, act: int, from_cycles: Iterable[int | None]) -> None:
    """The clinic's embryos bring a cycle back, and an archive's take the archive to a new one."""
    query = f"SELECT MIN(is_archived) FROM cycles WHERE id {IN_LIST}"
    if workspace.value(query, as_list(from_cycles)):
        set_archived(
            workspace, workspace.column("SELECT id FROM cycles WHERE added_by = ?", act), True
        )
    else:
        set_archived(workspace, changed_by(workspace, act), False)


def set_archived(workspace: Workspace, cycles: Iterable[int], is_archived: bool) -> None:
    query = f"UPDATE cycles SET is_archived = ? WHERE id {IN_LIST}"
    workspace.db.execute(query, (is_archived, as_list(cycles)))
