"""The human embryos whose timings a person or a sheet has given."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from embryo_core.records.embryo import Embryo
from embryo_core.records.events import TIMINGS, Source
from embryo_core.records.words import Species
from embryo_core.storage import embryos, recordings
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
        f" WHERE events != '{{}}' AND {IS_HUMAN}"
        f" AND EXISTS (SELECT 1 FROM json_each(events) WHERE key {IN_LIST}"
        f" AND json_extract(value, '$.source') != '{Source.DETECTED}') ORDER BY embryo DESC LIMIT ?"
    )
    return [EmbryoState(*row) for row in workspace.db.execute(query, (as_list(TIMINGS), most))]


def with_marked_frames(workspace: Workspace, ids: Iterable[int]) -> list[Embryo]:
    """Each time-lapse has only the frames that bear a mark, and those have no files.

    One with no mark is left off. Reading them whole would take several times as long.
    """
    found = {embryo.id: embryo for embryo in embryos.by_ids(workspace, ids, time_lapses=False)}
    number, hours = "json_extract(value, '$[0]')", "json_extract(value, '$[1]')"
    query = (
        "SELECT name, clock, is_counted, correction, events, analysed,"
        f" (SELECT json_group_array(json_array({number}, {hours})) FROM json_each(t.frames)"
        f" WHERE {number} {IN_LIST}) AS frames FROM time_lapses t WHERE embryo = ?"
    )
    marks = f"SELECT embryo, events FROM time_lapses WHERE embryo {IN_LIST} AND events != '{{}}'"
    for embryo, events in workspace.db.execute(marks, (as_list(found),)).fetchall():
        numbers = as_list(event["frame"] for event in json.loads(events).values())
        row = workspace.db.execute(query, (numbers, embryo)).fetchone()
        found[embryo].time_lapse = recordings.from_row(workspace, row)
    return list(found.values())
