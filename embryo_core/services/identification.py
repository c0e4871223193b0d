"""Tell whether an incoming embryo is one that is already stored."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from embryo_core.common.errors import UserError
from embryo_core.models.active import ActiveModels
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.time_lapse import PAPER_OFFSETS
from embryo_core.records.words import Moment
from embryo_core.services import registry
from embryo_core.storage import embryos, namesakes, recordings
from embryo_core.storage.cache import StoredCache
from embryo_core.storage.pictures import name_key
from embryo_core.storage.workspace import Workspace
from embryo_core.time_lapse.detection import add_cached_events

MOST_CANDIDATES_NAMED = 5


class Identifier:
    """Matches the embryos of one batch to stored ones, and never two to the same."""

    def __init__(self, workspace: Workspace, dataset: str) -> None:
        self.workspace = workspace
        self.dataset = dataset
        self.matched: set[int | None] = set()
        """The row numbers of the stored embryos that have been matched."""
        self._has_embryos = embryos.any_stored(workspace)

    def identify(self, new: Embryo) -> Embryo | None:
        """The stored embryo, or None if it is new. If there may be several, it raises.

        Its time-lapse comes with the events and stamped clock that have been found in it.
        """
        if not self._has_embryos:
            return None
        for candidates in self._candidates(new):
            if stored := self._only_one(new, candidates):
                self.matched.add(stored.id)
                self._with_known_events([stored])
                return stored
        return None

    def _only_one(self, new: Embryo, candidates: list[Embryo]) -> Embryo | None:
        possible = [
            stored
            for stored in candidates
            if stored.id not in self.matched and _ids_agree(new.key, stored.key)
        ]
        exact = [stored for stored in possible if stored.key.folded == new.key.folded]
        found = exact or possible
        if len(found) > 1:
            listed = "; ".join(
                f"{stored.key} (cohort {stored.cohort})" for stored in found[:MOST_CANDIDATES_NAMED]
            )
            raise UserError(
                f"{new.key} could be any of the stored {listed}. Give its patient and cycle."
            )
        return found[0] if found else None

    def _candidates(self, new: Embryo) -> Iterator[list[Embryo]]:
        """From the surest evidence to the weakest. Each is looked up only if it is needed."""
        key = new.key.folded
        if key.patient_id and key.cycle_id:
            yield namesakes.with_all_ids(self.workspace, key)
        if key.cycle_id:
            yield self._in_same_cycle(new)
        if new.pictures:
            yield self._with_same_picture(new)
        if key.patient_id and not key.cycle_id:
            of_patient = self._with_known_events(namesakes.of_patient(self.workspace, key))
            yield [stored for stored in of_patient if not _pictures_clash(new, stored)]
        yield self._in_same_dataset(new)
        if new.wanted:
            yield self._with_file_named(new.wanted[0])

    def _in_same_cycle(self, new: Embryo) -> list[Embryo]:
        found = self._with_known_events(namesakes.in_cycle(self.workspace, new.key.folded))
        fitting = [stored for stored in found if not _pictures_clash(new, stored)]
        if found and not fitting and not new.key.patient_id:
            raise UserError(
                f"The stored {found[0].key} has another picture of that moment, so "
                f"{new.key} may be another embryo. Give its patient, or the picture's day."
            )
        return fitting

    def _with_same_picture(self, new: Embryo) -> list[Embryo]:
        key = new.key.folded

        def is_sibling(stored: Embryo) -> bool:
            """In a named cycle, another embryo id is another embryo, even with the same picture."""
            in_named_cycles = key.cycle_id and stored.key.cycle_id
            return bool(in_named_cycles) and stored.key.folded.embryo_id != key.embryo_id

        found = namesakes.with_picture(self.workspace, key, new.pictures[0])
        return [stored for stored in found if not is_sibling(stored)]

    def _in_same_dataset(self, new: Embryo) -> list[Embryo]:
        """With no patient or cycle in common, a name alone must not join two sets of pictures."""
        found = namesakes.in_dataset(self.workspace, new.key.folded, self.dataset)
        if not new.digests:
            return found
        return [stored for stored in found if not stored.digests or stored.digests & new.digests]

    def _with_file_named(self, name: str) -> list[Embryo]:
        """By the file that a row names. Its folders count only if some file's do match them."""
        recorded = self._recordings_by_name.get(name_key(name), [])
        found = namesakes.with_file_named(self.workspace, name, self.dataset, recorded)
        return [stored for stored in found if _has_file_at(stored, name)] or found

    def _with_known_events(self, stored: list[Embryo]) -> list[Embryo]:
        if any(embryo.time_lapse for embryo in stored):
            add_cached_events(stored, self._models, StoredCache(self.workspace))
        return stored

    @cached_property
    def _models(self) -> ActiveModels:
        return registry.active_models(self.workspace)

    @cached_property
    def _recordings_by_name(self) -> dict[str, list[int]]:
        by_name = defaultdict(list)
        for embryo_id, name in recordings.names(self.workspace).items():
            by_name[name_key(name)].append(embryo_id)
        return by_name


def _ids_agree(new: Key, stored: Key) -> bool:
    """Whether patient and cycle are the same wherever both give them."""
    pairs = zip(new.folded.cohort, stored.folded.cohort, strict=True)
    return all(ours == theirs for ours, theirs in pairs if ours and theirs)


def _has_file_at(embryo: Embryo, path: str) -> bool:
    ending = "/" + path.replace("\\", "/").casefold()
    names = [picture.file.name for picture in embryo.pictures]
    if embryo.time_lapse:
        names.append(embryo.time_lapse.name)
    return any(f"/{name.casefold()}".endswith(ending) for name in names)


def _pictures_clash(new: Embryo, stored: Embryo) -> bool:
    """Whether both show the same moment of the same day, and have no file in common."""
    if new.digests & stored.digests:
        return False
    if new.time_lapse and stored.time_lapse:
        return True
    shown = {(picture.moment, picture.day) for picture in new.pictures}
    return not shown.isdisjoint(_moments_shown(stored))


def _moments_shown(embryo: Embryo) -> set[tuple[Moment, int | None]]:
    """Each with its day. A recording shows those that its known events reach."""
    shown = {(picture.moment, picture.day) for picture in embryo.pictures}
    if recording := embryo.time_lapse:
        for moment, frame in embryo.moment_frames(PAPER_OFFSETS).items():
            shown.add((moment, recording.day_of(frame, PAPER_OFFSETS[moment])))
    return shown
