"""What a person's mark in a time-lapse replaced, from the history."""

import json

from embryo_core.records.columns import Value
from embryo_core.records.embryo import Embryo
from embryo_core.storage.workspace import Workspace


def fact_before(workspace: Workspace, embryo: Embryo, event: str, column: str) -> Value | None:
    """The embryo's fact as it was when the event last went from unmarked to marked."""
    query = (
        "SELECT field, old FROM changes WHERE embryo = ?1 AND in_table = 'embryos'"
        " AND field IN (?3, 'others') AND act >= (SELECT MAX(act) FROM changes WHERE embryo = ?1"
        " AND field = 'events' AND json_type(old, ?2) IS NULL AND json_type(new, ?2) IS NOT NULL)"
        " AND (field = ?3 OR json_extract(old, ?4) IS NOT json_extract(new, ?4)) ORDER BY id"
    )
    first = workspace.db.execute(query, (embryo.id, f"$.{event}", column, f"$.{column}")).fetchone()
    if first is None:
        return embryo.facts.get(column)
    before: Value | None = first["old"]
    return json.loads(first["old"]).get(column) if first["field"] == "others" else before
