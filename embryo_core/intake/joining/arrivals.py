"""The embryos that a batch gives under one patient and cycle, on their way to being placed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from embryo_core.records.columns import OF_DAY_3
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.record import OPEN_FOR, Cycle, Patient, StoredEmbryo
from embryo_core.records.time_lapse import PAPER_OFFSETS
from embryo_core.records.words import GARDNER_PARTS, Moment

GRADES = (*GARDNER_PARTS, "pronuclei", *OF_DAY_3, "iets")


@dataclass(eq=False)
class Arrival:
    key: Key
    """The patient and cycle, either or both of which may be empty."""
    embryos: list[Embryo]
    patient: Patient | None = None
    named: Cycle | None = None
    """The stored cohort with exactly these ids, if a cycle is given."""
    found: dict[Embryo, StoredEmbryo] = field(default_factory=dict)
    followed: set[Embryo] = field(default_factory=set)
    """Those that were found under ids that they no longer have."""
    left_out: set[Embryo] = field(default_factory=set)
    has_rivals: bool = False
    """Whether the batch has another that could claim the same stored cohort."""

    @property
    def rest(self) -> list[Embryo]:
        return [new for new in self.embryos if new not in self.found and new not in self.left_out]

    @cached_property
    def has_files(self) -> bool:
        return any(new.has_files for new in self.embryos)

    @property
    def linked(self) -> list[Cycle]:
        """The cohorts in which some of its embryos have been found."""
        entries = (entry for new, entry in self.found.items() if new not in self.followed)
        return list(dict.fromkeys(entry.cycle for entry in entries))

    def fits(self, cycle: Cycle) -> bool:
        """Whether patient and cycle are the same wherever both give them."""
        if self.patient and cycle.patient and cycle.patient is not self.patient:
            return False
        ours, theirs = self.key.folded.cycle_id, cycle.name
        return cycle is self.named or not (ours and theirs) or ours == theirs

    def has_ids_of(self, cycle: Cycle) -> bool:
        same_cycle = self.key.folded.cycle_id == cycle.name
        return cycle.patient is self.patient and same_cycle

    def namesakes_in(self, cycle: Cycle) -> dict[Embryo, StoredEmbryo]:
        """For those not yet found, the cohort's embryos with their ids."""
        called = {new: cycle.embryo_called(new.key.embryo_id) for new in self.rest}
        return {new: entry for new, entry in called.items() if entry}

    def clashes_with(self, cycle: Cycle) -> bool:
        """Whether there is a sign that they are of another cycle than the cohort's embryos."""
        namesakes = self.namesakes_in(cycle)
        if any(pictures_clash(new, entry) for new, entry in namesakes.items()):
            return True
        if self.key.cycle_id and self.patient and not cycle.cycle_id and self._is_older_than(cycle):
            return True
        adds_embryos = len(namesakes) < len(self.rest)
        if cycle.is_recent:
            is_news = self.has_files or adds_embryos
            return is_news and any(_has_other_age(new, cycle) for new in self.rest)
        if any(_has_other_age(new, cycle) for new in self.rest):
            return True
        # Results may come months later, but not other embryos or other grades.
        is_regraded = any(_is_regraded(new, entry) for new, entry in namesakes.items())
        return is_regraded or (adds_embryos and not self.has_files)

    @cached_property
    def fitting_cohorts(self) -> list[Cycle]:
        """Those of its patient's cohorts that its rows, taken together, do not speak against."""
        hers = self.patient.cohorts if self.patient else []
        whole = Arrival(self.key, self.embryos, self.patient)
        return [cycle for cycle in hers if cycle.is_recent or not whole.clashes_with(cycle)]

    def _is_older_than(self, cycle: Cycle) -> bool:
        """Whether one of them was transferred well before the cohort was first stored."""
        dates = [
            str(new.facts["transfer_date"]) for new in self.rest if "transfer_date" in new.facts
        ]
        return bool(dates) and date.fromisoformat(min(dates)) < (cycle.created - OPEN_FOR).date()


def pictures_clash(new: Embryo, stored: StoredEmbryo) -> bool:
    """Whether both show the same moment of the same day, and have no file in common."""
    if (
        not new.has_files
        or new.digests & stored.digests
        or (stored.id and new.continues == stored.id)
    ):
        return False
    if new.time_lapse and stored.time_lapse:
        return True
    shown = {(picture.moment, picture.day, picture.plane or 0) for picture in new.pictures}
    return not shown.isdisjoint(_positions_shown(stored))


def _positions_shown(stored: StoredEmbryo) -> Iterator[tuple[Moment, int | None, int]]:
    """Each moment with its day and plane. A recording shows those that its known events reach."""
    yield from ((still.moment, still.day, still.plane or 0) for still in stored.pictures)
    if recording := stored.time_lapse:
        for moment, frame in stored.as_embryo().moment_frames(PAPER_OFFSETS).items():
            yield moment, recording.day_of(frame, PAPER_OFFSETS[moment]), 0


def _is_regraded(new: Embryo, stored: StoredEmbryo) -> bool:
    shared = (name for name in GRADES if name in new.facts and name in stored.findings)
    return any(new.facts[name] != stored.findings[name] for name in shared)


def _has_other_age(new: Embryo, cycle: Cycle) -> bool:
    return len({new.facts.get("age"), cycle.facts.get("age")} - {None}) > 1
