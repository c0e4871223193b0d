"""Look stored embryos up, to score or show them."""

import json
from collections.abc import Iterable
from typing import Any

from embryo_core.records.columns import Facts
from embryo_core.records.embryo import Embryo
from embryo_core.storage.record_reader import read_some
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list


def where(
    workspace: Workspace, condition: str, *values: Any, time_lapses: bool = True
) -> list[Embryo]:
    """For `storage` alone: `condition` is SQL over `embryos`. They come in order of arrival."""
    entries = read_some(workspace, condition, *values, time_lapses=time_lapses)
    return [entry.as_embryo() for entry in entries]


def by_ids(
    workspace: Workspace, ids: Iterable[int | None], time_lapses: bool = True
) -> list[Embryo]:
    """Those of the row numbers that are still there."""
    condition = f"id {IN_LIST} AND gone IS NULL"
    return where(workspace, condition, as_list(ids), time_lapses=time_lapses)


def of_cohort(workspace: Workspace, cohort: int | None) -> list[Embryo]:
    return where(workspace, "cycle = ? AND gone IS NULL", cohort)


def frozen_of_patient(workspace: Workspace, patient: int | None) -> list[Embryo]:
    condition = "cycle IN (SELECT id FROM cycles WHERE patient = ?) AND gone IS NULL"
    return where(workspace, f"{condition} AND fate = 'frozen'", patient)


def awaiting_outcome(workspace: Workspace, text: str, limit: int) -> list[Embryo]:
    """Those of the earliest transfers that are still open, with the text in their ids if any."""
    query = (
        "SELECT t.id FROM outcomes o CROSS JOIN transfers t ON t.id = o.id"
        " WHERE NOT is_closed AND EXISTS (SELECT 1 FROM embryos e JOIN cycles c ON c.id = e.cycle"
        " LEFT JOIN patients p ON p.id = c.patient WHERE e.transfer = t.id AND e.gone IS NULL"
        " AND (instr(p.patient_key, ?1) OR instr(c.cycle_key, ?1))) ORDER BY t.date, t.id LIMIT ?2"
    )
    transfers = workspace.column(query, text.casefold(), limit)
    condition = f"transfer {IN_LIST} AND gone IS NULL"
    return where(workspace, condition, as_list(transfers), time_lapses=False)


def in_doubt(workspace: Workspace, limit: int) -> list[Embryo]:
    query = (
        "SELECT DISTINCT embryo FROM doubts JOIN embryos e ON e.id = embryo"
        " WHERE NOT is_settled AND gone IS NULL ORDER BY embryo DESC LIMIT ?"
    )
    return by_ids(workspace, workspace.column(query, limit), time_lapses=False)


def count_in_doubt(workspace: Workspace) -> int:
    query = (
        "SELECT COUNT(DISTINCT embryo) FROM doubts CROSS JOIN embryos e ON e.id = embryo"
        " WHERE NOT is_settled AND gone IS NULL"
    )
    return int(workspace.value(query))


def ages_and_grades(workspace: Workspace, ids: Iterable[int]) -> dict[int, Facts]:
    """Much quicker than reading the embryos whole."""
    query = (
        "SELECT e.id, others, age, expansion, icm, te, iets"
        f" FROM embryos e JOIN cycles c ON c.id = cycle WHERE e.id {IN_LIST}"
    )
    found = {}
    for row in workspace.db.execute(query, (as_list(ids),)):
        stated = zip(row.keys()[2:], row[2:], strict=True)
        facts = {name: value for name, value in stated if value is not None}
        found[row["id"]] = facts if row["others"] == "{}" else facts | json.loads(row["others"])
    return found
