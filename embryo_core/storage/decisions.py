"""Decisions to and from the database's rows."""

import json
from collections.abc import Sequence
from datetime import date

from embryo_core.records.decision import Confirmation, Decision, ShownRow
from embryo_core.records.embryo import Embryo
from embryo_core.records.words import Fate
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list, local


def add(
    workspace: Workspace,
    act: int,
    embryo: Embryo,
    fate: Fate,
    said: Confirmation,
    shown: list[ShownRow],
) -> None:
    workspace.db.execute(
        "INSERT INTO decisions (embryo, at, user, fate, note, witness, done_on, shown, act)"
        " SELECT ?, at, user, ?, ?, ?, ?, ?, id FROM acts WHERE id = ?",
        (embryo.id, fate, said.note, said.witness, str(said.done_on), json.dumps(shown), act),
    )


def on_embryos(workspace: Workspace, embryos: Sequence[Embryo]) -> list[Decision]:
    """Newest first."""
    by_id = {embryo.id: embryo for embryo in embryos}
    query = (
        "SELECT d.*, coalesce((SELECT at FROM acts WHERE undoes = d.act),"
        # Or its fate was cleared, for this embryo alone.
        " (SELECT MIN(at) FROM changes c JOIN standing_acts a ON a.id = c.act"
        " WHERE c.embryo = d.embryo AND c.act > d.act AND field = 'fate' AND old = d.fate"
        " AND coalesce(new, 'frozen') = 'frozen')) AS withdrawn FROM decisions d"
        f" WHERE embryo {IN_LIST} ORDER BY d.id DESC"
    )
    return [
        Decision(
            embryo=by_id[row["embryo"]],
            at=local(row["at"]),
            user=row["user"],
            fate=Fate(row["fate"]),
            note=row["note"],
            witness=row["witness"],
            done_on=(
                date.fromisoformat(row["done_on"]) if row["done_on"] else local(row["at"]).date()
            ),
            shown=json.loads(row["shown"]),
            act=row["act"],
            withdrawn=local(row["withdrawn"]) if row["withdrawn"] else None,
        )
        for row in workspace.db.execute(query, (as_list(by_id),))
    ]
