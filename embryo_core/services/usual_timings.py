"""The usual range of each human timing: the lab's own once it has enough, and else Nantes'."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cachetools.func import lru_cache

from embryo_core.common import paths
from embryo_core.records.embryo import Embryo
from embryo_core.records.events import Source
from embryo_core.records.timings import sure_hours, timings_of
from embryo_core.records.usual_range import UsualRange, usual_ranges
from embryo_core.services import time_lapses
from embryo_core.storage import embryos as stored_embryos
from embryo_core.storage import timed_embryos
from embryo_core.storage.timed_embryos import EmbryoState
from embryo_core.storage.workspace import Workspace

# Only the latest count, so that the ranges follow a new medium or incubator, and come quickly.
LATEST_IN_SHEETS = 1000
LATEST_MARKED = 300

Hours = dict[str, float]

_last_read: dict[Path, dict[EmbryoState, Hours]] = {}
"""For each workspace, so that a visit reads only the embryos that have changed since the last."""


class UsualTimings(NamedTuple):
    """By the name of a timing or an interval. No name is in both."""

    own: dict[str, UsualRange]
    nantes: dict[str, UsualRange]

    @property
    def ranges(self) -> dict[str, UsualRange]:
        return self.nantes | self.own


def usual_timings(workspace: Workspace) -> UsualTimings:
    """The lab's own are from timings that a person or a sheet gave, never from detected ones."""
    with workspace.reading():
        states = {
            *timed_embryos.latest_in_sheets(workspace, LATEST_IN_SHEETS),
            *timed_embryos.latest_marked(workspace, LATEST_MARKED),
        }
        before = _last_read.get(workspace.path, {})
        hours = {state: before[state] for state in states if state in before}
        unread = {state.id: state for state in states if state not in before}
        for embryo in _read(workspace, list(unread)):
            hours[unread[embryo.id or 0]] = _given_hours(embryo)
    _last_read[workspace.path] = hours
    own = usual_ranges(hours.values())
    return UsualTimings(own, {name: usual for name, usual in _nantes().items() if name not in own})


def _read(workspace: Workspace, ids: Sequence[int]) -> Iterator[Embryo]:
    for embryo in timed_embryos.with_marked_frames(workspace, ids):
        if embryo.time_lapse and not embryo.time_lapse.clock:
            # Hours that were read from the stamps in the frames are kept with the detected events.
            whole = stored_embryos.by_ids(workspace, [embryo.id])
            time_lapses.add_known_events(workspace, whole)
            yield from whole
        else:
            yield embryo


def _given_hours(embryo: Embryo) -> Hours:
    timings = timings_of(embryo).items()
    return sure_hours({name: each for name, each in timings if each.source is not Source.DETECTED})


@lru_cache(maxsize=1)
def _nantes() -> dict[str, UsualRange]:
    summary = json.loads((paths.shipped("models_store") / "usual_timings.json").read_bytes())
    return {name: UsualRange(**figures) for name, figures in summary["ranges"].items()}
