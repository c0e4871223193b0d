"""A dataset's embryos, kept between clicks with what has been worked out from them."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import streamlit as st
from cachetools import LRUCache

from embryo_core.dashboard.session import Visit
from embryo_core.records.embryo import Embryo
from embryo_core.records.events import TIMINGS
from embryo_core.records.good_blastocyst import GOOD_BLASTOCYST
from embryo_core.records.outcomes import has_outcome
from embryo_core.records.roles import User
from embryo_core.records.time_lapse import PAPER_OFFSETS
from embryo_core.records.words import Moment
from embryo_core.services import access, datasets
from embryo_core.training.data.labels import possible_targets
from embryo_core.training.data.more_factors import possible_factors
from embryo_core.training.data.selection import Selection, select
from embryo_core.training.goals import HEARTBEATS, Goal, Options, options_for
from embryo_core.training.settings import Settings

KEPT = "dataset-reading"
SELECTIONS_KEPT = 4


@dataclass
class DatasetReading:
    """A dataset as one user read it. Each answer is worked out only once."""

    name: str
    embryos: list[Embryo]
    """With their ids, to compute on. None of it may be shown."""
    events_to_find: int
    """How many time-lapses have no events yet, and so no moments."""
    targets: dict[str, list[str]]
    """The columns that could be predicted, with their values, as far as the user may see them."""
    factors: list[str]
    """The names of the columns and timings that could join the ten."""
    _goals: dict[Goal, Options] = field(default_factory=dict)
    _selections: LRUCache[str, Selection] = field(default_factory=lambda: LRUCache(SELECTIONS_KEPT))

    @cached_property
    def has_births(self) -> bool:
        return any(map(has_outcome, self.embryos))

    @cached_property
    def has_time_lapses(self) -> bool:
        return any(embryo.time_lapse for embryo in self.embryos)

    @cached_property
    def has_only_timings(self) -> bool:
        """Whether it has timings from a sheet, and no picture or time-lapse."""
        has_files = any(embryo.has_files for embryo in self.embryos)
        return not has_files and any(
            not each.facts.keys().isdisjoint(TIMINGS) for each in self.embryos
        )

    @cached_property
    def moments(self) -> list[Moment]:
        """Those of which any embryo has a still or a frame, in order."""
        pictured: set[Moment] = set()
        for embryo in self.embryos:
            pictured |= embryo.pictured_moments(PAPER_OFFSETS)
            if len(pictured) == len(Moment):
                break
        return [moment for moment in Moment if moment in pictured]

    @cached_property
    def usual_goal(self) -> Goal | None:
        """The first that the dataset has labels for."""
        if self.has_births or HEARTBEATS in self.targets:
            return Goal.BIRTHS
        is_pictured = any(embryo.has_files for embryo in self.embryos)
        if is_pictured and self.targets.keys() & {GOOD_BLASTOCYST, "iets", "quality"}:
            return Goal.GRADES
        if len(self.targets) > 1:
            return None
        return Goal.EVENTS if self.has_time_lapses else Goal.BIRTHS

    def options_for(self, goal: Goal) -> Options:
        if goal not in self._goals:
            self._goals[goal] = options_for(goal, self.embryos)
        return self._goals[goal]

    def selection(self, settings: Settings) -> Selection:
        """The embryos that training would use."""
        key = settings.model_dump_json()
        if key not in self._selections:
            self._selections[key] = select(self.embryos, settings)
        return self._selections[key]


class _Circumstances(NamedTuple):
    """A reading holds until one of these changes."""

    workspace: Path
    user: User
    dataset: str
    trail_length: int
    today: date
    """Whether a transfer's outcome is still awaited depends on it."""


def read_dataset(visit: Visit, name: str) -> DatasetReading:
    """Read again only when something has changed, since every click on the page needs it."""
    trail_length = access.trail_length(visit.workspace)
    now = _Circumstances(visit.workspace.path, visit.user, name, trail_length, date.today())
    kept: dict[_Circumstances, DatasetReading] = st.session_state.get(KEPT, {})
    if now in kept:
        return kept[now]
    embryos, events_to_find = datasets.quick_members(*visit, name)
    seen = datasets.as_seen(*visit, embryos)
    columns = possible_factors(embryos)
    reading = DatasetReading(name, embryos, events_to_find, possible_targets(seen), columns)
    # Finding events adds nothing to the trail, so a reading that lacks some would never be renewed.
    st.session_state[KEPT] = {} if events_to_find else {now: reading}
    return reading
