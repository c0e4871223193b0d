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


def with_siblings(workspace: Workspace, cohorts: Iterable[int | None], limit: int) -> list[Embryo]:
    """The embryos of the latest of the cohorts that have more than one."""
    condition = (
        f"gone IS NULL AND cycle IN (SELECT cycle FROM embryos WHERE cycle {IN_LIST}"
        " AND gone IS NULL GROUP BY cycle HAVING COUNT(*) > 1 ORDER BY cycle DESC LIMIT ?)"
    )
    return where(workspace, condition, as_list(cohorts), limit)


def frozen_of_patient(workspace: Workspace, patient: int | None) -> list[Embryo]:
    """With those that were frozen, and have since been transferred or discarded."""
    condition = (
        "cycle IN (SELECT id FROM cycles WHERE patient = ?) AND gone IS NULL AND (fate = 'frozen'"
        " OR EXISTS (SELECT 1 FROM transfers t WHERE t.id = transfer AND t.kind = 'frozen')"
        " OR fate IS NOT NULL AND 'frozen' = (SELECT old FROM changes JOIN standing_acts a"
        " ON a.id = act WHERE embryo = embryos.id AND field = 'fate' ORDER BY act DESC LIMIT 1))"
    )
    return where(workspace, condition, patient)


def pictured_of_cohort(workspace: Workspace, cohort: int, limit: int) -> list[Embryo]:
    """The first that have a still or a time-lapse."""
    condition = (
        "id IN (SELECT id FROM embryos e WHERE cycle = ? AND gone IS NULL AND"
        " (EXISTS (SELECT 1 FROM pictures WHERE embryo = e.id AND NOT removed)"
        " OR EXISTS (SELECT 1 FROM time_lapses WHERE embryo = e.id)) ORDER BY id LIMIT ?)"
    )
    return where(workspace, condition, cohort, limit)


def of_transfers(workspace: Workspace, transfers: Iterable[int]) -> list[Embryo]:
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


def beside_predictions(workspace: Workspace, ids: Iterable[int]) -> dict[int, Facts]:
    """The facts that a model is judged by. It is much quicker than reading the embryos whole."""
    query = (
        "SELECT e.id, others, age, expansion, icm, te, iets, day, pgt, egg_source,"
        " t.kind AS transfer_type, MAX(COALESCE(t.size, 1), (SELECT COUNT(*) FROM embryos"
        " WHERE transfer = t.id AND gone IS NULL)) AS embryos_transferred"
        " FROM embryos e JOIN cycles c ON c.id = cycle"
        f" LEFT JOIN transfers t ON t.id = e.transfer WHERE e.id {IN_LIST}"
    )
    found = {}
    for row in workspace.db.execute(query, (as_list(ids),)):
        stated = zip(row.keys()[2:], row[2:], strict=True)
        facts = {name: value for name, value in stated if value is not None}
        found[row["id"]] = facts if row["others"] == "{}" else facts | json.loads(row["others"])
    return found
