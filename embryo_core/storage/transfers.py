"""List transfers by how far their outcome has come."""

import json
from collections.abc import Collection
from datetime import date

from embryo_core.records.follow_up import DAYS_UNTIL, LONG_OVERDUE, Standing
from embryo_core.storage.workspace import Workspace, as_list

WITH_AN_EMBRYO = """FROM outcomes o CROSS JOIN transfers t ON t.id = o.id CROSS JOIN embryos e
    ON e.id = (SELECT id FROM embryos WHERE transfer = t.id AND +gone IS NULL)"""
# A transfer with no date was no later than the day on which it was recorded.
DUE = """date(coalesce(t.date, (SELECT at FROM acts WHERE id = coalesce(t.added_by, e.added_by))),
    json_extract(:days, '$.' || e.species || '.' || o.next_step) || ' days')"""
IS_FOLLOWED = f"""o.next_step IS NOT NULL AND {DUE} >= :long_ago
    AND (t.date IS NOT NULL OR NOT (SELECT is_archived FROM cycles WHERE id = e.cycle))"""
IS_DUE = f"{IS_FOLLOWED} AND {DUE} <= :today"
CONDITIONS = {
    Standing.AWAITED: "o.next_step IS NOT NULL",
    Standing.DUE: IS_DUE,
    Standing.CLOSED: "o.next_step IS NULL",
    Standing.ANY: "1",
}


def numbers(
    workspace: Workspace, standing: Standing, today: date, cohorts: Collection[int] | None
) -> list[int]:
    """Those that are still followed come first, as they fall due. Then come the latest."""
    condition = CONDITIONS[standing]
    if cohorts is not None:
        condition += """ AND o.id IN (SELECT transfer FROM embryos
            WHERE cycle IN (SELECT value FROM json_each(:cohorts)) AND gone IS NULL)"""
    query = f"""SELECT t.id {WITH_AN_EMBRYO} WHERE {condition}
        ORDER BY iif({IS_FOLLOWED}, {DUE}, NULL) NULLS LAST, t.date DESC, t.id"""
    values = as_of(today) | {"cohorts": as_list(cohorts or ())}
    return [row[0] for row in workspace.db.execute(query, values)]


def as_of(today: date) -> dict[str, str]:
    """The parameters of DUE and of what builds on it."""
    long_ago = today - LONG_OVERDUE
    return {"days": json.dumps(DAYS_UNTIL), "today": str(today), "long_ago": str(long_ago)}
