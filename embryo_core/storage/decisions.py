"""Decisions to and from the database's rows."""

import json
from collections.abc import Sequence

from embryo_core.records.decision import Decision, ShownRow
from embryo_core.records.embryo import Embryo
from embryo_core.records.words import Fate
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list, local, now


def next_number(workspace: Workspace) -> int:
    return int(workspace.value("SELECT coalesce(MAX(id), 0) + 1 FROM decisions"))


def add(
    workspace: Workspace, embryo: Embryo, user: str, fate: Fate, note: str, shown: list[ShownRow]
) -> None:
    workspace.db.execute(
        "INSERT INTO decisions (embryo, at, user, fate, note, shown) VALUES (?, ?, ?, ?, ?, ?)",
        (embryo.id, now(), user, fate, note, json.dumps(shown)),
    )


def on_embryos(workspace: Workspace, embryos: Sequence[Embryo]) -> list[Decision]:
    """Newest first."""
    by_id = {embryo.id: embryo for embryo in embryos}
    query = f"SELECT * FROM decisions WHERE embryo {IN_LIST} ORDER BY id DESC"
    return [
        Decision(
            embryo=by_id[row["embryo"]],
            at=local(row["at"]),
            user=row["user"],
            fate=Fate(row["fate"]),
            note=row["note"],
            shown=json.loads(row["shown"]),
        )
        for row in workspace.db.execute(query, (as_list(by_id),))
    ]
