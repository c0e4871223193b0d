"""The values that people have corrected, cleared or withdrawn, and what stood before others."""

import json
from collections.abc import Iterator
from typing import Any

from embryo_core.records.columns import Value
from embryo_core.records.embryo import Embryo
from embryo_core.records.transfer import DETAILS
from embryo_core.records.words import Fate
from embryo_core.storage.record_reader import Reading
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list

# An upload that is undone may well be brought again.
BY_A_PERSON = """
    SELECT id FROM standing_acts WHERE kind IN ('edit', 'transfer', 'decision')
    UNION ALL SELECT undo.id FROM acts undo JOIN acts undone ON undone.id = undo.undoes
    WHERE undone.kind IN ('edit', 'transfer', 'decision', 'outcome')"""
SHEET_COLUMNS = {name: column for column, name in DETAILS.items()}


def note_in(workspace: Workspace, reading: Reading) -> None:
    """Fill `taken_back` of each embryo, cycle and transfer, which an older sheet may still hold."""
    subjects: dict[str, dict[int, Any]] = {
        "embryo": reading.embryos,
        "cycle": reading.cycles,
        "transfer": reading.transfers,
    }
    for subject, things in subjects.items():
        query = (
            f"SELECT {subject}, field, old, new FROM changes WHERE {subject} {IN_LIST}"
            " AND old IS NOT NULL AND in_table IN ('embryos', 'cycles', 'transfers', 'outcomes')"
            f" AND +act IN ({BY_A_PERSON})"
        )
        for number, *change in workspace.db.execute(query, (as_list(things),)):
            things[number].taken_back |= frozenset(_as_facts(*change))


def former_values(
    workspace: Workspace, embryo: Embryo, field: str, act: int | None = None
) -> list[Any]:
    """What one of the embryo's fields has held, the latest first, or what the act replaced."""
    query = (
        "SELECT old FROM changes WHERE embryo = ?1 AND in_table = 'embryos' AND field = ?2"
        " AND +act = coalesce(?3, act) AND +act IN (SELECT id FROM standing_acts)"
        " ORDER BY id DESC"
    )
    return workspace.column(query, embryo.id, field, act)


def _as_facts(field: str, old: Any, new: Any) -> Iterator[tuple[str, Value]]:
    if field == "others":
        yield from json.loads(old).items() - json.loads(new).items()
    elif field == "transfer":
        yield "fate", Fate.TRANSFERRED.value
    else:
        yield SHEET_COLUMNS.get(field, field), old
