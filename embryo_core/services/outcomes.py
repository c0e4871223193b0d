"""Transfers that are waiting for their outcome."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from embryo_core.records.embryo import Embryo
from embryo_core.records.outcomes import transfer_of
from embryo_core.records.roles import Right
from embryo_core.storage import rows
from embryo_core.storage.workspace import Workspace

PENDING = (
    "json_extract(facts, '$.fate') = 'transferred' AND json_extract(facts, '$.live_birth') IS NULL"
    " AND json_extract(facts, '$.babies_born') IS NULL"
)


def pending(workspace: Workspace, text: str = "", limit: int = 25) -> list[list[Embryo]]:
    """The embryos of each transfer, oldest first."""
    workspace.require(Right.SEE_PATIENTS)
    query = (
        f"SELECT e.id FROM {rows.EMBRYOS} WHERE {PENDING} AND (instr(p.patient_key, ?1) OR"
        " instr(c.cycle_key, ?1)) ORDER BY json_extract(facts, '$.transfer_date'), c.patient"
        " LIMIT ?2"
    )
    transfers = defaultdict(list)
    for embryo in rows.load_ids(
        workspace, workspace.column(query, text.strip().casefold(), 6 * limit), time_lapses=False
    ):
        transfers[transfer_of(embryo)].append(embryo)
    return sorted(transfers.values(), key=lambda own: str(own[0].facts.get("transfer_date", "")))[
        :limit
    ]


def record(workspace: Workspace, transfer: Sequence[Embryo], babies: int) -> None:
    workspace.require(Right.EDIT)
    with workspace.writing():
        for embryo in transfer:
            rows.write(workspace, replace(embryo, facts=embryo.facts | {"babies_born": babies}))
            workspace.log("edited", f"embryo {embryo.id}: babies_born")
