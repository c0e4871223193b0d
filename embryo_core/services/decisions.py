"""Record what was done with an embryo, together with the scores that were on the screen."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any

from embryo_core.common.errors import UserError
from embryo_core.records.embryo import Embryo
from embryo_core.records.outcomes import TRANSFER_FACTS
from embryo_core.records.roles import Right
from embryo_core.records.words import Fate
from embryo_core.reports.tables import row_of
from embryo_core.scoring.results import Result
from embryo_core.storage import rows
from embryo_core.storage.workspace import Workspace, local, now


@dataclass(frozen=True)
class Decision:
    embryo: Embryo
    at: datetime
    user: str
    fate: Fate
    note: str
    shown: list[dict[str, Any]]
    """A row for each embryo that it was compared with, its own first."""


def decide(
    workspace: Workspace,
    shown: Sequence[Result],
    chosen: Sequence[Result],
    fate: Fate,
    note: str = "",
) -> None:
    """Embryos transferred in one decision are one transfer."""
    workspace.require(Right.DECIDE)
    if not chosen:
        raise UserError("Choose at least one embryo.")
    with workspace.writing() as db:
        seen = {result.embryo.id: result.embryo.version for result in shown}
        if seen != {e.id: e.version for e in rows.load_ids(workspace, seen, time_lapses=False)}:
            raise UserError(
                "Somebody else changed this cohort meanwhile, so nothing was recorded. Look again"
                " first."
            )
        transfer = f"D{workspace.column('SELECT coalesce(MAX(id), 0) + 1 FROM decisions')[0]}"
        for result in chosen:
            embryo = result.embryo
            if {"live_birth", "babies_born"} & embryo.facts.keys() and embryo.facts.get(
                "fate"
            ) != Fate.FROZEN:
                raise UserError(
                    f"Embryo {embryo.key.embryo_id} already has an outcome. Clear that first."
                )
            of_transfer = (*TRANSFER_FACTS, "transfer_id", "transfer_type")
            facts = {name: v for name, v in embryo.facts.items() if name not in of_transfer} | {
                "fate": str(fate)
            }
            if fate == Fate.TRANSFERRED:
                facts |= {
                    "transfer_id": transfer,
                    "transfer_date": date.today().isoformat(),
                    "transfer_type": (
                        "frozen" if embryo.facts.get("fate") == Fate.FROZEN else "fresh"
                    ),
                    "embryos_transferred": len(chosen),
                }
            rows.write(workspace, replace(embryo, facts=facts))
            # Without the patient's id and file names, which a later correction may give to another.
            table = [
                row_of(own) | {"patient_id": "", "file": ""}
                for own in sorted(shown, key=lambda r: r is not result)
            ]
            db.execute(
                "INSERT INTO decisions (embryo, at, user, fate, note, shown) VALUES (?, ?, ?, ?,"
                " ?, ?)",
                (embryo.id, now(), workspace.user.name, fate, note.strip(), json.dumps(table)),
            )
            workspace.log("decided", f"embryo {embryo.id}: {fate}")


def history(workspace: Workspace, embryos: Sequence[Embryo]) -> list[Decision]:
    """Newest first."""
    workspace.require(Right.SEE_PATIENTS)
    by_id = {embryo.id: embryo for embryo in embryos}
    query = (
        "SELECT * FROM decisions WHERE embryo IN (SELECT value FROM json_each(?)) ORDER BY id DESC"
    )
    return [
        Decision(
            by_id[row["embryo"]],
            local(row["at"]),
            row["user"],
            Fate(row["fate"]),
            row["note"],
            json.loads(row["shown"]),
        )
        for row in workspace.db.execute(query, (json.dumps(list(by_id)),))
    ]
