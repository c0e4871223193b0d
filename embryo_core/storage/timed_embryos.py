"""Find the human embryos whose timings a person or a sheet has given, without reading them."""

from typing import NamedTuple

from embryo_core.records.events import TIMINGS, Source
from embryo_core.records.words import Species
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list

STATES = "SELECT e.id, version, updated FROM {} CROSS JOIN cycles c ON c.id = e.cycle"
IS_HUMAN = f"species = '{Species.HUMAN}' AND gone IS NULL"


class EmbryoState(NamedTuple):
    """Differs once anything of the embryo has changed, and after a backup has been restored."""

    id: int
    version: int
    updated: str


def latest_in_sheets(workspace: Workspace, most: int) -> list[EmbryoState]:
    # The first test only spares most rows the second.
    query = (
        f"{STATES.format('embryos e')} WHERE instr(others, '\"t') AND {IS_HUMAN} AND EXISTS"
        f" (SELECT 1 FROM json_each(others) WHERE key {IN_LIST} AND value > 0)"
        " ORDER BY e.id DESC LIMIT ?"
    )
    return [EmbryoState(*row) for row in workspace.db.execute(query, (as_list(TIMINGS), most))]


def latest_marked(workspace: Workspace, most: int) -> list[EmbryoState]:
    """Those with a timing marked in a time-lapse, by a person or by a table of phases."""
    query = (
        f"{STATES.format('time_lapses CROSS JOIN embryos e ON e.id = embryo')}"
        f" WHERE {IS_HUMAN} AND EXISTS (SELECT 1 FROM json_each(events) WHERE key {IN_LIST}"
        f" AND json_extract(value, '$.source') != '{Source.DETECTED}') ORDER BY embryo DESC LIMIT ?"
    )
    return [EmbryoState(*row) for row in workspace.db.execute(query, (as_list(TIMINGS), most))]
