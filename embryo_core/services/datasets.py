"""Named sets of embryos, and their export."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from embryo_core.common.errors import UserError
from embryo_core.intake.sheets.cells import yes_or_no
from embryo_core.intake.sheets.headers import DETECTED
from embryo_core.records.columns import COLUMNS, PMOL_PER_NG, Facts, number
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.grades import gardner
from embryo_core.records.roles import Right
from embryo_core.records.time_lapse import EVENTS, Source
from embryo_core.records.words import Moment
from embryo_core.storage import rows
from embryo_core.storage.workspace import Workspace


def sizes(workspace: Workspace) -> dict[str, int]:
    query = "SELECT dataset, COUNT(*) FROM dataset_embryos GROUP BY dataset ORDER BY 2 DESC"
    return dict(workspace.db.execute(query).fetchall())


def cohorts_of(workspace: Workspace, dataset: str) -> list[list[int]]:
    """The embryos' row numbers, cohort by cohort."""
    query = f"SELECT json_group_array(id) FROM embryos e WHERE {rows.IN_DATASET} GROUP BY cycle"
    if not (cohorts := workspace.column(query, dataset.strip())):
        known = ", ".join(sizes(workspace)) or "none yet"
        raise UserError(f'There is no dataset "{dataset}". The datasets are: {known}.')
    return list(map(json.loads, cohorts))


def members(workspace: Workspace, dataset: str, time_lapses: bool = False) -> list[Embryo]:
    """With their ids: for computing on. What a user is shown goes through `as_seen`."""
    return rows.load_ids(workspace, chain(*cohorts_of(workspace, dataset)), time_lapses)


def as_seen(workspace: Workspace, embryos: Sequence[Embryo]) -> list[Embryo]:
    """For a role that may not see patients: numbers for ids, and no names, dates or free text."""
    if workspace.user.may(Right.SEE_PATIENTS):
        return list(embryos)
    patients = dict(workspace.db.execute("SELECT id, patient FROM cycles").fetchall())
    transfers: dict[object, int] = {}

    def facts_of(embryo: Embryo) -> Facts:
        facts = {
            name: value
            for name, value in embryo.facts.items()
            if name in COLUMNS
            or yes_or_no(value) is not None
            or (len(str(value)) <= 2 and str(value).isdigit())
        }
        date, transfer = facts.pop("transfer_date", None), facts.pop("transfer_id", None)
        if date or transfer:
            owner = patients[embryo.cohort], embryo.cohort if transfer else None
            facts["transfer_id"] = (
                f"T{transfers.setdefault((owner, transfer or date), len(transfers) + 1)}"
            )
        return facts

    return [
        replace(
            embryo,
            key=Key(
                f"P{patients[embryo.cohort]}" * bool(embryo.key.patient_id),
                f"C{embryo.cohort}",
                f"E{embryo.id}",
            ),
            facts=facts_of(embryo),
            pictures=[],
            time_lapse=embryo.time_lapse and replace(embryo.time_lapse, name=""),
        )
        for embryo in embryos
    ]


def export(workspace: Workspace, dataset: str) -> tuple[list[str], Iterator[dict[str, Any]]]:
    """The columns, and one row an embryo, as a sheet that can be imported again."""
    embryos = as_seen(workspace, members(workspace, dataset, time_lapses=True))
    workspace.log("exported", f"a dataset of {len(embryos)} embryos")
    own = dict.fromkeys(name for embryo in embryos for name in embryo.facts if name not in COLUMNS)
    detected = [DETECTED + name for name in EVENTS] * any(embryo.time_lapse for embryo in embryos)
    return [*COLUMNS, *detected, *own], map(_sheet_row, embryos)


def _sheet_row(embryo: Embryo) -> dict[str, Any]:
    latest = next((p for moment in reversed(Moment) for p in embryo.pictures_of(moment)), None)
    amh = number(embryo.facts, "amh_ng_ml")
    return {
        **embryo.key._asdict(),
        "image": latest and latest.file.name,
        "moment": latest.moment if latest and latest.stated else None,
        "species": embryo.species,
        "gardner": gardner(embryo.facts),
        "amh_pmol_l": None if amh is None else round(amh * PMOL_PER_NG, 2),
        "day": latest and latest.day,
        **embryo.facts,
        **_timings(embryo),
    }


def _timings(embryo: Embryo) -> dict[str, float]:
    """What people gave goes under the sheet's names, and what was detected under its own."""
    if not (recording := embryo.time_lapse):
        return {}
    return {
        DETECTED * (event.source == Source.DETECTED) + name: hours
        for name, event in recording.events.items()
        if (hours := recording.hours_at(event.frame)) is not None
        and not (event.source == Source.SHEET and name in embryo.facts)
    }
