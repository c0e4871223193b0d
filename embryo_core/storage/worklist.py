"""Find what the clinic's cycles wait for. Each query keeps to an index, or to the latest cycles."""

from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import NamedTuple

from embryo_core.records.follow_up import LONG_OVERDUE, Step
from embryo_core.records.record import OPEN_FOR
from embryo_core.records.worklist import RESULT_IS_NEWS_FOR
from embryo_core.storage.transfers import DUE, IS_DUE, WITH_AN_EMBRYO, as_of
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list

STILL_THERE = "e.gone IS NULL AND e.transfer IS NULL AND e.fate IS NOT 'discarded'"
HAS_NO_FATE = "fate IS NULL AND transfer IS NULL AND gone IS NULL"


class Undecided(NamedTuple):
    """A cohort with so many embryos that have no fate."""

    cohort: int
    embryos: int
    is_in_culture: bool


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


def undecided(workspace: Workspace) -> list[Undecided]:
    # A cycle that has an older transfer, or news of one, has left the incubator.
    query = f"""SELECT c.id, COUNT(*), c.created > :since AND NOT EXISTS (
            SELECT 1 FROM embryos sibling CROSS JOIN transfers t ON t.id = sibling.transfer
            CROSS JOIN outcomes o ON o.id = t.id
            WHERE sibling.cycle = c.id AND (t.date < date(:since) OR o.next_step IS NOT 'test'))
        FROM cycles c CROSS JOIN embryos INDEXED BY embryos_undecided ON cycle = c.id
        WHERE NOT c.is_archived AND c.created > :long_ago AND {HAS_NO_FATE} GROUP BY c.id"""
    return [Undecided(*row) for row in workspace.db.execute(query, _times())]


def with_new_result(workspace: Workspace) -> dict[int, int]:
    """Those whose PGT result has come since the last decision on their cohort."""
    query = f"""SELECT e.cycle, COUNT(DISTINCT e.id) FROM standing_acts a
        CROSS JOIN changes INDEXED BY changes_of_pgt ON act = a.id AND field = 'pgt'
        CROSS JOIN embryos e ON e.id = embryo CROSS JOIN cycles c ON c.id = e.cycle
        WHERE a.at > :lately AND e.pgt != 'untested' AND NOT c.is_archived AND {STILL_THERE}
        AND NOT EXISTS (SELECT 1 FROM embryos sibling CROSS JOIN changes later
            ON later.embryo = sibling.id CROSS JOIN standing_acts b ON b.id = later.act
            WHERE sibling.cycle = c.id AND later.act >= a.id
            AND later.field IN ('fate', 'transfer'))
        GROUP BY e.cycle"""
    return _counts(workspace, query)


def recorded_and_undecided(workspace: Workspace, cohorts: Iterable[int]) -> list[Recorded]:
    query = f"""SELECT id, cycle, version, first_digest FROM embryos CROSS JOIN time_lapses
        ON embryo = id WHERE cycle {IN_LIST} AND {HAS_NO_FATE}"""
    return [Recorded(*row) for row in workspace.db.execute(query, (as_list(cohorts),))]


def at_pgt(workspace: Workspace) -> dict[int, int]:
    query = f"""SELECT cycle, COUNT(*) FROM embryos e INDEXED BY embryos_at_pgt
        WHERE instr(others, '"pgt_detail": "pending"') AND {STILL_THERE} GROUP BY cycle"""
    return _counts(workspace, query)


def in_question(workspace: Workspace) -> dict[int, int]:
    """Those with a cell that was not understood, a doubt, or a watched file that may bar them."""
    query = f"""SELECT cycle, COUNT(*) FROM (
            SELECT id AS embryo FROM embryos INDEXED BY embryos_unread
            WHERE instr(others, ' not understood":') OR instr(others, '"Row not found":')
            UNION SELECT embryo FROM doubts WHERE NOT is_settled
            UNION SELECT embryo FROM waiting_holds
        ) CROSS JOIN embryos e ON e.id = embryo CROSS JOIN cycles c ON c.id = cycle
        WHERE NOT c.is_archived AND {STILL_THERE} GROUP BY cycle"""
    return _counts(workspace, query)


def outcomes_due(workspace: Workspace, today: date) -> list[tuple[int, Step]]:
    """For each transfer, its cohort and the step that is due. The longest due comes last."""
    query = f"SELECT e.cycle, o.next_step {WITH_AN_EMBRYO} WHERE {IS_DUE} ORDER BY {DUE} DESC"
    values = as_of(today)
    return [(cohort, Step(step)) for cohort, step in workspace.db.execute(query, values)]


def seen(workspace: Workspace, cohorts: Iterable[int]) -> dict[int, Seen]:
    query = f"""SELECT cycle, MAX(coalesce(e.day, p.day)),
        COUNT(DISTINCT coalesce(p.embryo, t.embryo))
        FROM embryos e LEFT JOIN pictures p ON p.embryo = e.id AND NOT removed
        LEFT JOIN time_lapses t ON t.embryo = e.id
        WHERE cycle {IN_LIST} AND gone IS NULL GROUP BY cycle"""
    rows = workspace.db.execute(query, (as_list(cohorts),))
    return {cohort: Seen(day, pictured) for cohort, day, pictured in rows}


def _times() -> dict[str, str]:
    spans = {"since": OPEN_FOR, "lately": RESULT_IS_NEWS_FOR, "long_ago": LONG_OVERDUE}
    return {name: (datetime.now(UTC) - span).isoformat() for name, span in spans.items()}


def _counts(workspace: Workspace, query: str) -> dict[int, int]:
    return dict(workspace.db.execute(query, _times()).fetchall())
