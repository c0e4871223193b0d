"""Find what the clinic's cycles wait for. Each query keeps to an index, or to the latest cycles."""

from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import NamedTuple

from embryo_core.records.follow_up import Step
from embryo_core.records.record import OPEN_FOR
from embryo_core.records.worklist import LONG_OVERDUE, Arrivals
from embryo_core.storage.transfers import DAYS, DUE, WITH_AN_EMBRYO
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list

_NOT_ARCHIVED = "coalesce({}, 0) NOT IN (SELECT id FROM acts WHERE is_archive)"
OF_CLINIC = "e.gone IS NULL AND " + _NOT_ARCHIVED.format("e.added_by")
STILL_THERE = f"{OF_CLINIC} AND e.transfer IS NULL AND e.fate IS NOT 'discarded'"
# The first test only saves time: it passes over an archive's cycles that nothing has changed.
# A cycle that has an older transfer, or news of one, has left the incubator.
IN_CULTURE = f"""FROM cycles c CROSS JOIN embryos e ON e.cycle = c.id
    WHERE (c.revision != c.added_by OR {_NOT_ARCHIVED.format("c.added_by")})
    AND c.created > :since AND {STILL_THERE} AND e.fate IS NULL AND NOT EXISTS (
        SELECT 1 FROM embryos sibling
        CROSS JOIN transfers t ON t.id = sibling.transfer CROSS JOIN outcomes o ON o.id = t.id
        WHERE sibling.cycle = c.id AND (t.date < date(:since) OR o.next_step IS NOT 'test'))"""


class Recorded(NamedTuple):
    """An embryo with a time-lapse."""

    id: int
    cohort: int
    version: int
    first_digest: str


class Seen(NamedTuple):
    """Of a cohort."""

    day: int | None
    pictured: int


def undecided(workspace: Workspace) -> dict[int, int]:
    """By cohort: how many embryos are in culture."""
    return _counts(workspace, f"SELECT c.id, COUNT(*) {IN_CULTURE} GROUP BY c.id", _since())


def recorded_in_culture(workspace: Workspace) -> list[Recorded]:
    query = (
        "SELECT e.id, c.id, e.version, (SELECT first_digest FROM time_lapses WHERE embryo = e.id)"
        f" {IN_CULTURE} AND e.id IN (SELECT embryo FROM time_lapses)"
    )
    return [Recorded(*row) for row in workspace.db.execute(query, _since())]


def at_pgt(workspace: Workspace) -> dict[int, int]:
    query = f"""SELECT cycle, COUNT(*) FROM embryos e INDEXED BY embryos_at_pgt
        WHERE instr(others, '"pgt_detail": "pending"') AND {STILL_THERE} GROUP BY cycle"""
    return _counts(workspace, query, {})


def in_question(workspace: Workspace) -> dict[int, int]:
    """Those with a cell that was not understood, a doubt, or a watched file that may bar them."""
    query = f"""SELECT cycle, COUNT(*) FROM (
            SELECT id AS embryo FROM embryos INDEXED BY embryos_unread
            WHERE instr(others, ' not understood":') OR instr(others, '"Row not found":')
            UNION SELECT embryo FROM doubts WHERE NOT is_settled
            UNION SELECT embryo FROM waiting_holds
        ) CROSS JOIN embryos e ON e.id = embryo WHERE {STILL_THERE} GROUP BY cycle"""
    return _counts(workspace, query, {})


def outcomes_due(workspace: Workspace, today: date) -> list[tuple[int, Step]]:
    """For each transfer, its cohort and the step that is due. The longest due comes last."""
    query = f"""SELECT e.cycle, o.next_step {WITH_AN_EMBRYO} WHERE o.next_step IS NOT NULL
        AND {_NOT_ARCHIVED.format("coalesce(t.added_by, e.added_by)")}
        AND {DUE} BETWEEN :long_ago AND :today ORDER BY {DUE} DESC"""
    values = {"days": DAYS, "today": str(today), "long_ago": str(today - LONG_OVERDUE)}
    return [(cohort, Step(step)) for cohort, step in workspace.db.execute(query, values)]


def seen(workspace: Workspace, cohorts: Iterable[int]) -> dict[int, Seen]:
    query = f"""SELECT cycle, MAX(coalesce(e.day, p.day)),
        COUNT(DISTINCT coalesce(p.embryo, t.embryo))
        FROM embryos e LEFT JOIN pictures p ON p.embryo = e.id AND NOT removed
        LEFT JOIN time_lapses t ON t.embryo = e.id
        WHERE cycle {IN_LIST} AND gone IS NULL GROUP BY cycle"""
    rows = workspace.db.execute(query, (as_list(cohorts),))
    return {cohort: Seen(day, pictured) for cohort, day, pictured in rows}


def arrivals(workspace: Workspace, act: int) -> Arrivals:
    query = """SELECT COUNT(*), TOTAL(is_past), coalesce(MAX(size), 0), TOTAL(has_ids) FROM (
        SELECT COUNT(*) AS size, MAX(o.id IS NOT NULL AND o.next_step IS NULL) AS is_past,
            c.patient IS NOT NULL OR c.cycle_id != '' AS has_ids
        FROM embryos e JOIN cycles c ON c.id = e.cycle LEFT JOIN outcomes o ON o.id = e.transfer
        WHERE e.added_by = ? GROUP BY e.cycle)"""
    cycles, past, largest, with_ids = workspace.db.execute(query, (act,)).fetchone()
    return Arrivals(cycles, int(past), largest, bool(with_ids))


def set_archive(workspace: Workspace, act: int, is_archive: bool) -> None:
    query = "UPDATE acts SET is_archive = ? WHERE id = ? AND kind = 'import'"
    workspace.db.execute(query, (is_archive, act))


def _since() -> dict[str, str]:
    return {"since": (datetime.now(UTC) - OPEN_FOR).isoformat(timespec="milliseconds")}


def _counts(workspace: Workspace, query: str, values: dict[str, str]) -> dict[int, int]:
    return dict(workspace.db.execute(query, values).fetchall())
