"""List transfers by how far their outcome has come."""

import json
from collections.abc import Collection
from datetime import date

from embryo_core.records.follow_up import DAYS_UNTIL, Standing
from embryo_core.storage.workspace import Workspace, as_list

WITH_AN_EMBRYO = """FROM outcomes o CROSS JOIN transfers t ON t.id = o.id CROSS JOIN embryos e
    ON e.id = (SELECT id FROM embryos WHERE transfer = t.id AND +gone IS NULL)"""
DAYS = json.dumps(DAYS_UNTIL)
# A transfer with no date was no later than the day on which it was recorded.
DUE = """date(coalesce(t.date, (SELECT at FROM acts WHERE id = coalesce(t.added_by, e.added_by))),
    json_extract(:days, '$.' || e.species || '.' || o.next_step) || ' days')"""
CONDITIONS = {
    Standing.AWAITED: "o.next_step IS NOT NULL",
    Standing.DUE: f"o.next_step IS NOT NULL AND {DUE} <= :today",
    Standing.CLOSED: "o.next_step IS NULL",
    Standing.ANY: "1",
}


def numbers(
    workspace: Workspace, standing: Standing, today: date, cohorts: Collection[int] | None
) -> list[int]:
    """Those that are awaited come first, in the order that they are due, and then the latest."""
    condition = CONDITIONS[standing]
    if cohorts is not None:
        condition += """ AND o.id IN (SELECT transfer FROM embryos
            WHERE cycle IN (SELECT value FROM json_each(:cohorts)) AND gone IS NULL)"""
    query = f"""SELECT t.id {WITH_AN_EMBRYO} WHERE {condition} ORDER BY o.next_step IS NULL,
        iif(o.next_step IS NULL, NULL, {DUE}), t.date DESC, t.id"""
    values = {"days": DAYS, "today": str(today), "cohorts": as_list(cohorts or ())}
    return [row[0] for row in workspace.db.execute(query, values)]
