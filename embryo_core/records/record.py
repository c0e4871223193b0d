"""The record: patients, their cycles and their embryos. Each fact stands on one of them.

Nothing is deleted from it. An embryo that is removed, merged or moved leaves its entry behind, so
that the change can be undone, and so that its old ids are still understood.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import StrEnum

from embryo_core.common.errors import UserError
from embryo_core.records import ids
from embryo_core.records.cohort import cohort_title
from embryo_core.records.columns import Facts, TakenBack
from embryo_core.records.embryo import Doubt, Embryo, Key, Picture
from embryo_core.records.events import FACT_OF_EVENT, Source
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.records.transfer import Transfer
from embryo_core.records.words import Fate, Species

# Culture lasts a week at most.
OPEN_FOR = timedelta(days=10)


class Gone(StrEnum):
    """Why an entry no longer stands for an embryo."""

    REMOVED = "removed"
    MERGED = "merged"
    """It was another name for the embryo that it became."""
    MOVED = "moved"
    """Its ids were a mistake, and may be those of another embryo."""


@dataclass(eq=False, slots=True)
class Patient:
    patient_id: str
    name: str | None = None
    born: str | None = None
    merged_into: "Patient | None" = None
    """Set if this is only another id of hers."""
    id: int | None = None
    cycles_by_name: dict[str, list["Cycle"]] = field(default_factory=lambda: defaultdict(list))

    @property
    def cycles(self) -> list["Cycle"]:
        return [cycle for namesakes in self.cycles_by_name.values() for cycle in namesakes]

    @property
    def herself(self) -> "Patient":
        return self.merged_into.herself if self.merged_into else self

    @property
    def description(self) -> str:
        """Her id, with her name and date of birth if they are known."""
        known = ", ".join(map(str, self.facts.values()))
        return f"{self.patient_id} ({known})" if known else self.patient_id

    @property
    def cohorts(self) -> list["Cycle"]:
        """Those of her cycles that have embryos."""
        return [cycle for cycle in self.cycles if cycle.has_embryos]

    @property
    def corrected_to(self) -> "Patient | None":
        """The one patient to whom all that was stored under this id has been given, if any."""
        owners = set()
        for namesakes in self.cycles_by_name.values():
            for entry in (entry for cycle in namesakes for entry in cycle.entries):
                if entry.today.cycle.patient is self:
                    return None
                owners.add(entry.today.cycle.patient)
        return owners.pop() if len(owners) == 1 else None

    def become(self, other: "Patient") -> None:
        """From now on this is another id of the other's."""
        for cycle in self.cycles:
            cycle.set_ids(other, cycle.cycle_id)
        self.merged_into = other

    @property
    def facts(self) -> Facts:
        stated = {"patient_name": self.name, "date_of_birth": self.born}
        return {name: value for name, value in stated.items() if value}


@dataclass(eq=False, slots=True)
class Cycle:
    """With neither patient nor id, it is only an upload, and its embryos share nothing."""

    patient: Patient | None
    cycle_id: str
    facts: Facts = field(default_factory=dict)
    """Age, BMI, AMH and egg source."""
    created: datetime = field(default_factory=lambda: datetime.now().astimezone())
    id: int | None = None
    entries: dict["StoredEmbryo", None] = field(default_factory=dict)
    """Its embryos and those that are gone, as an ordered set."""
    taken_back: TakenBack = frozenset()
    _by_name: dict[str, list["StoredEmbryo"]] | None = None

    @property
    def key(self) -> Key:
        return Key(self.patient.patient_id if self.patient else "", self.cycle_id)

    @property
    def name(self) -> str:
        """Its id in the one spelling that is compared."""
        return ids.cycle_name(self.cycle_id)

    @property
    def title(self) -> str:
        return cohort_title(self.key, self.id, self.created)

    @property
    def is_anonymous(self) -> bool:
        return self.patient is None and not self.cycle_id

    @property
    def owner(self) -> "Patient | Cycle":
        """A transfer takes the embryos of one owner."""
        return self.patient or self

    @property
    def embryos(self) -> list["StoredEmbryo"]:
        return [entry for entry in self.entries if not entry.gone]

    @property
    def owners_embryos(self) -> list["StoredEmbryo"]:
        """Those of all its patient's cycles or, if it has no patient, its own."""
        cycles = self.patient.cycles if self.patient else [self]
        return [embryo for cycle in cycles for embryo in cycle.embryos]

    @property
    def has_embryos(self) -> bool:
        return any(not entry.gone for entry in self.entries)

    @property
    def is_recent(self) -> bool:
        """Whether its embryos may still be in culture."""
        return datetime.now().astimezone() - self.created < OPEN_FOR

    @property
    def is_undecided(self) -> bool:
        return any(embryo.state is None for embryo in self.embryos)

    def admit(self, embryo: "StoredEmbryo") -> None:
        """Take an entry in, from another cycle or under a new id."""
        embryo.cycle.entries.pop(embryo, None)
        embryo.cycle = self
        self.entries[embryo] = None
        if self._by_name is not None:
            self._index(self._by_name, embryo)

    def set_ids(self, patient: Patient | None, cycle_id: str) -> None:
        if self.patient:
            self.patient.cycles_by_name[self.name].remove(self)
        self.patient, self.cycle_id, self._by_name = patient, cycle_id, None
        if patient:
            patient.cycles_by_name[self.name].append(self)

    def embryo_called(self, embryo_id: str) -> "StoredEmbryo | None":
        """The embryo that the id means here, in any of its spellings."""
        return next(iter(self._called(embryo_id, gone=False)), None)

    def former_entry(self, embryo_id: str) -> "StoredEmbryo | None":
        """The latest entry with the id that is gone."""
        return next(reversed(self._called(embryo_id, gone=True)), None)

    def _called(self, embryo_id: str, gone: bool) -> list["StoredEmbryo"]:
        name = ids.embryo_name(*self.key[:2], embryo_id)
        if same := [entry for entry in self._under(name, gone) if entry.name == name]:
            # Two spellings of one name may both have been stored as embryos, in format 1.
            exact = [entry for entry in same if entry.embryo_id.casefold() == embryo_id.casefold()]
            return exact or same
        if self.is_anonymous:
            return []
        # A longer name, such as S12_WELL06, is embryo 6 if nothing else here can be.
        number = ids.embryo_number(embryo_id)
        alike = [
            entry
            for entry in self._under(number or name, gone)
            if (entry.name == number if number else ids.embryo_number(entry.embryo_id) == name)
        ]
        return alike if len(alike) == 1 else []

    def _under(self, name: str, gone: bool) -> list["StoredEmbryo"]:
        if self._by_name is None:
            self._by_name = defaultdict(list)
            for entry in self.entries:
                self._index(self._by_name, entry)
        indexed = dict.fromkeys(self._by_name.get(name, ()))
        return [entry for entry in indexed if entry.cycle is self and bool(entry.gone) == gone]

    @staticmethod
    def _index(by_name: dict[str, list["StoredEmbryo"]], entry: "StoredEmbryo") -> None:
        by_name[entry.name].append(entry)
        if number := ids.embryo_number(entry.embryo_id):
            by_name[number].append(entry)


@dataclass(eq=False, slots=True)
class StoredEmbryo:
    """An embryo's own entry. `fate` and `transfer` are set by `fates.move` alone."""

    cycle: Cycle
    embryo_id: str
    species: Species = Species.HUMAN
    findings: Facts = field(default_factory=dict)
    """Grades, genetics, timings and the lab's own columns. Age and the like are here only where
    the cohort's embryos are not of one cycle."""
    fate: Fate | None = None
    """As it was stated. A row that gives only a transfer or an outcome states none."""
    transfer: Transfer | None = None
    gone: Gone | None = None
    became: "StoredEmbryo | None" = None
    pictures: list[Picture] = field(default_factory=list)
    removed_pictures: list[Picture] = field(default_factory=list)
    outlined_frames: list[Picture] = field(default_factory=list)
    time_lapse: TimeLapse | None = None
    """It is replaced, and never changed in place."""
    awaits: str | None = None
    """The file that its row named, as `ids.file_key` has it, if that did not come with the row."""
    datasets: set[str] = field(default_factory=set)
    doubts: list[Doubt] = field(default_factory=list)
    taken_back: TakenBack = frozenset()
    id: int | None = None
    version: int = 0

    @property
    def key(self) -> Key:
        patient = self.cycle.patient
        return Key(patient.patient_id if patient else "", self.cycle.cycle_id, self.embryo_id)

    @property
    def name(self) -> str:
        """Its id in the one spelling that is compared."""
        return ids.embryo_name(*self.key)

    @property
    def state(self) -> Fate | None:
        """None while it is in culture."""
        return Fate.TRANSFERRED if self.transfer else self.fate

    @property
    def today(self) -> "StoredEmbryo":
        """The entry itself, or the one that it was merged into or moved to."""
        return self.became.today if self.became else self

    @property
    def has_files(self) -> bool:
        return bool(self.pictures or self.time_lapse)

    @property
    def digests(self) -> set[str]:
        """Of all the originals that it has been given."""
        stills = {picture.digest for picture in (*self.pictures, *self.removed_pictures)}
        return stills | self.time_lapse.digests if self.time_lapse else stills

    @property
    def facts(self) -> Facts:
        """Its line of a sheet, put together from its cycle, itself and its transfer."""
        facts = self.cycle.facts | self.findings
        if self.fate:
            facts["fate"] = self.fate.value
        return facts | self.transfer.facts if self.transfer else facts

    def take_time_lapse(self, recording: TimeLapse, numbers: Mapping[int, int]) -> None:
        """`numbers` has the new number of each frame that stays, which its outline follows."""
        self.time_lapse = recording
        for outlined in self.outlined_frames:
            if outlined.frame is not None and outlined.frame in numbers:
                outlined.frame = numbers[outlined.frame]
            else:
                outlined.outline = None

    @property
    def marked_facts(self) -> set[str]:
        """The columns that a person has set by a mark in its time-lapse."""
        events = self.time_lapse.events if self.time_lapse else {}
        return {FACT_OF_EVENT[name] for name in events if name in FACT_OF_EVENT}

    def restate(self, findings: Facts) -> None:
        """Take these findings. A mark whose fact they change no longer holds, and is dropped."""
        changed = {
            name for name in self.marked_facts if findings.get(name) != self.findings.get(name)
        }
        self.findings = findings
        if changed and self.time_lapse:
            given = {
                name: event
                for name, event in self.time_lapse.events.items()
                if FACT_OF_EVENT.get(name) not in changed and event.source is not Source.DETECTED
            }
            self.time_lapse = replace(self.time_lapse, events=given, analysed=False)

    def has_open_doubt(self, text: str) -> bool:
        return any(doubt.text == text and not doubt.is_settled for doubt in self.doubts)

    def doubt(self, text: str) -> None:
        """List the case for a person, unless it has been listed before."""
        if all(doubt.text != text for doubt in self.doubts):
            self.doubts.append(Doubt(text))

    def as_embryo(self) -> Embryo:
        """For scoring, training and showing."""
        return Embryo(
            self.key,
            self.pictures,
            self.facts,
            self.species,
            self.time_lapse,
            transfer=self.transfer,
            person=self.cycle.patient.facts if self.cycle.patient else {},
            doubts=[doubt for doubt in self.doubts if not doubt.is_settled],
            id=self.id,
            cohort=self.cycle.id,
            version=self.version,
        )


class Record:
    """The part of a workspace's record that a change is about. It holds each patient whole."""

    def __init__(self) -> None:
        self.patients: dict[str, Patient] = {}
        """By their ids in lower case."""
        self.cycles: list[Cycle] = []
        self.entries: list[StoredEmbryo] = []
        self._alike: dict[str, list[Patient]] = defaultdict(list)
        self._by_cycle_name: dict[str, list[Cycle]] = defaultdict(list)
        self._without_patient: dict[str, list[Cycle]] = defaultdict(list)

    @property
    def embryos(self) -> list[StoredEmbryo]:
        return [entry for entry in self.entries if not entry.gone]

    def add_patient(self, patient: Patient) -> Patient:
        self.patients[patient.patient_id.casefold()] = patient
        self._alike[ids.likeness(patient.patient_id)].append(patient)
        return patient

    def add_cycle(self, cycle: Cycle) -> Cycle:
        self.cycles.append(cycle)
        name = ids.cycle_name(cycle.cycle_id)
        self._by_cycle_name[name].append(cycle)
        if cycle.patient:
            cycle.patient.cycles_by_name[name].append(cycle)
        else:
            self._without_patient[name].append(cycle)
        return cycle

    def add_embryo(self, embryo: StoredEmbryo) -> StoredEmbryo:
        self.entries.append(embryo)
        embryo.cycle.admit(embryo)
        return embryo

    def patients_like(self, patient_id: str) -> list[Patient]:
        """Those one of whose ids may be this one in another spelling."""
        return list(dict.fromkeys(each.herself for each in self._alike[ids.likeness(patient_id)]))

    def cycles_named(self, cycle_id: str) -> list[Cycle]:
        """Of any patient, or of none."""
        return self._by_cycle_name[ids.cycle_name(cycle_id)]

    def cycle_of(self, patient: Patient | None, cycle_id: str) -> Cycle | None:
        """The one with exactly these ids, of which the cycle's must be given."""
        name = ids.cycle_name(cycle_id)
        cycles = (patient.cycles_by_name if patient else self._without_patient).get(name, ())
        same = [cycle for cycle in cycles if cycle.patient is patient and cycle.name == name]
        # Format 1 may hold C2 and 2 as two cycles.
        same.sort(key=lambda cycle: (not cycle.has_embryos, cycle.cycle_id != cycle_id))
        return next(iter(same), None)

    def former_entry(self, cycle: Cycle, embryo_id: str) -> StoredEmbryo | None:
        """Also from an emptied cycle of the same id, which a merged patient may have brought."""
        same = cycle.patient.cycles_by_name[cycle.name] if cycle.patient and cycle.cycle_id else []
        return next(filter(None, (each.former_entry(embryo_id) for each in [cycle, *same])), None)

    def check(self) -> None:
        """Raise if a change has left one transfer with the embryos of two patients."""
        first_of: dict[Transfer, StoredEmbryo] = {}
        for embryo in self.embryos:
            if embryo.transfer is None:
                continue
            first = first_of.setdefault(embryo.transfer, embryo)
            if first.cycle.owner is not embryo.cycle.owner:
                raise UserError(
                    f"Embryos {first.embryo_id} and {embryo.embryo_id} were transferred together,"
                    " so they cannot be two patients'. Move their whole cohort, or first clear"
                    " the fate of one."
                )
