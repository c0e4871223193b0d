"""What shows by itself that an incoming embryo is a stored one, whatever its cohort."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from embryo_core.intake.joining.arrivals import Arrival
from embryo_core.records import ids
from embryo_core.records.columns import OF_PATIENT, of_embryo
from embryo_core.records.embryo import Embryo, latest_day
from embryo_core.records.record import Cycle, Record, StoredEmbryo

# A file name that so many embryos have, such as 1.jpg, tells nothing.
MOST_NAMESAKES = 200

Index = dict[str, list[StoredEmbryo]]


class Evidence:
    """Indexes of the stored embryos, so that a batch takes time in step with its size."""

    def __init__(self, record: Record, dataset: str) -> None:
        self._stored = list(record.entries)
        self._dataset = dataset
        self.claimed: set[StoredEmbryo] = set()
        """Those that an embryo of the batch has been taken for."""

    def find(self, new: Embryo, arrival: Arrival) -> StoredEmbryo | None:
        """The entry, which may be gone. It is None unless exactly one fits."""
        if not self._stored:
            return None
        for candidates in self._surest_first(new, arrival):
            fitting = [
                entry
                for entry in dict.fromkeys(candidates)
                if entry not in self.claimed and arrival.fits(entry.cycle)
            ]
            found = [entry for entry in fitting if arrival.has_ids_of(entry.cycle)] or fitting
            live = [entry for entry in found if not entry.gone] or found[-1:]
            if len(live) == 1:
                return live[0]
        return None

    def holder_of_file(self, new: Embryo, arrival: Arrival) -> StoredEmbryo | None:
        """The one stored embryo that has its file, or the file that its row names."""
        found = self._with_same_file(new) if new.has_files else self._with_file_named(new, arrival)
        live = {entry for entry in found if not entry.gone} - self.claimed
        return live.pop() if len(live) == 1 else None

    def has_one_called(self, embryo_id: str) -> bool:
        """Whether one of the dataset's embryos has exactly this id."""
        return embryo_id.casefold() in self._by_name

    def cohorts_with_namesakes(self, arrival: Arrival, anonymous: bool) -> list[Cycle]:
        """The dataset's cohorts in which a name is free to be claimed, the latest first."""
        index = self._anonymous_by_name if anonymous else self._by_name
        cohorts = {
            entry.cycle
            for new in arrival.rest
            for entry in index.get(new.key.folded.embryo_id, ())
            if entry not in self.claimed and not (new.has_files and entry.has_files)
        }
        return sorted(cohorts, key=lambda cycle: -(cycle.id or 0))

    def _surest_first(self, new: Embryo, arrival: Arrival) -> Iterator[list[StoredEmbryo]]:
        if new.continues in self._by_number:
            yield [self._by_number[new.continues]]
        if new.has_files:
            yield self._with_same_file(new)
            yield [entry for key in _file_keys(new) for entry in self._by_awaited.get(key, ())]
        if new.wanted:
            yield self._with_file_named(new, arrival)
        if not arrival.has_files and not arrival.key.cycle_id:
            yield from self._of_rows_alone(new, arrival)
        if not ids.is_common(new.key.folded.embryo_id) or ids.embryo_number(new.key.embryo_id):
            yield self._with_rare_name(new, arrival)

    def _with_rare_name(self, new: Embryo, arrival: Arrival) -> list[StoredEmbryo]:
        """An id that only one of the dataset's embryos has, where one side names no patient."""
        spellings = {new.key.folded.embryo_id, new.key.embryo_id.casefold()}
        namesakes = [self._by_name.get(each, []) for each in spellings if not ids.is_common(each)]
        found = {entry for entries in namesakes for entry in entries[:2]}
        if len(found) != 1:
            return []
        (entry,) = found
        both_have_files = new.has_files and entry.has_files
        return [] if both_have_files or (arrival.patient and entry.cycle.patient) else [entry]

    def _with_same_file(self, new: Embryo) -> list[StoredEmbryo]:
        """One picture may be given for two embryos, so its name or theirs must be the same too."""
        file_names = _file_keys(new)
        name = new.key.folded.embryo_id
        first_digest = new.time_lapse.first_digest if new.time_lapse else ""
        digests = [first_digest, *(picture.digest for picture in new.pictures)]

        def fits(entry: StoredEmbryo) -> bool:
            if entry.name == name:
                return True
            is_sibling = new.key.cycle_id and entry.cycle.cycle_id
            return not is_sibling and not file_names.isdisjoint(_file_keys(entry.today.as_embryo()))

        return [entry for key in digests for entry in self._by_digest.get(key, ()) if fits(entry)]

    def _with_file_named(self, new: Embryo, arrival: Arrival) -> list[StoredEmbryo]:
        """Its folders count only if some file's do match them."""
        path = new.wanted[0].replace("\\", "/").casefold()
        stem, name = ids.file_key(path), new.key.folded.embryo_id
        found = self._by_file.get(stem, [])
        if len(found) > MOST_NAMESAKES:
            return []
        at_path = [
            entry
            for entry in found
            if any(
                f"/{file.casefold()}".endswith(f"/{path}") for file in entry.as_embryo().file_names
            )
        ]
        is_rare = (at_path and "/" in path) or not ids.is_common(ids.embryo_name("", "", stem))

        def fits(entry: StoredEmbryo) -> bool:
            cycle = entry.cycle
            is_other_number = name.isdecimal() and entry.name.isdecimal() and name != entry.name
            if is_other_number and new.key.cycle_id and cycle.cycle_id:
                return False
            if is_rare or arrival.has_ids_of(cycle):
                return True
            return cycle.is_recent and (cycle.patient is None or arrival.patient is not None)

        return [entry for entry in at_path or found if fits(entry)]

    def _of_rows_alone(self, new: Embryo, arrival: Arrival) -> Iterator[list[StoredEmbryo]]:
        """A sheet with no cycles: a row that is already true, else her only embryo of that id."""
        if arrival.patient is None:
            namesakes = self._anonymous_by_name.get(new.key.folded.embryo_id, [])
            yield [entry for entry in namesakes if is_known(new, entry)][:1]
            return
        cycles, embryo_id = arrival.patient.cycles, new.key.embryo_id
        hers = [entry for cycle in cycles if (entry := cycle.embryo_called(embryo_id))]
        yield [entry for entry in hers if not entry.cycle.cycle_id and is_known(new, entry)][:1]
        if not hers:
            yield [entry for cycle in cycles if (entry := cycle.former_entry(embryo_id))]
        elif len(hers) == 1 and hers[0].cycle in arrival.fitting_cohorts:
            yield hers

    @cached_property
    def _by_number(self) -> dict[int | None, StoredEmbryo]:
        return {entry.id: entry for entry in self._stored if entry.id}

    @cached_property
    def _by_digest(self) -> Index:
        index = defaultdict(list)
        for entry in self._stored:
            holder = entry if entry.digests else entry.today
            digests = {picture.digest for picture in (*holder.pictures, *holder.removed_pictures)}
            if holder.time_lapse:
                digests.add(holder.time_lapse.first_digest)
            for digest in digests - {""}:
                index[digest].append(entry)
        return index

    @cached_property
    def _in_dataset(self) -> list[StoredEmbryo]:
        return [each for each in self._stored if not each.gone and self._dataset in each.datasets]

    @cached_property
    def _by_file(self) -> Index:
        index = defaultdict(list)
        for entry in self._in_dataset:
            for key in _file_keys(entry.as_embryo()) if entry.has_files else ():
                index[key].append(entry)
        return index

    @cached_property
    def _by_awaited(self) -> Index:
        """A camera uses its names again, so an embryo waits for its file only for so long."""
        index = defaultdict(list)
        for entry in self._in_dataset:
            name = entry.awaits
            is_rare = name and not ids.is_common(ids.embryo_name("", "", name))
            if name and is_rare and not entry.has_files and entry.cycle.is_recent:
                index[name].append(entry)
        return index

    @cached_property
    def _by_name(self) -> Index:
        index = defaultdict(list)
        for entry in self._in_dataset:
            for name in {entry.name, entry.embryo_id.casefold()}:
                index[name].append(entry)
        return index

    @cached_property
    def _anonymous_by_name(self) -> Index:
        index = defaultdict(list)
        for entry in reversed(self._in_dataset):
            if entry.cycle.is_anonymous:
                index[entry.name].append(entry)
        return index


def is_known(new: Embryo, entry: StoredEmbryo, with_cycle: bool = True) -> bool:
    """Whether the entry already holds all that the row says."""
    said = new.facts if with_cycle else of_embryo(new.facts)
    known = entry.facts
    if "day" not in known and entry.pictures:
        known["day"] = latest_day(entry.pictures)
    return all(known.get(name) == value for name, value in said.items() if name not in OF_PATIENT)


def _file_keys(embryo: Embryo) -> set[str]:
    return set(map(ids.file_key, embryo.file_names))
