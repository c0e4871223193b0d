"""Write a batch's embryos over what is stored, noting each change so that it can be undone."""

from dataclasses import dataclass, field, replace

from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress
from embryo_core.records.columns import Facts, Value, label, of_cycle, updated
from embryo_core.records.embryo import Batch, Embryo, Key
from embryo_core.records.later_export import joined
from embryo_core.records.outcomes import cycle_row_for
from embryo_core.records.roles import User
from embryo_core.services.access import Action, log
from embryo_core.services.identification import Identifier
from embryo_core.storage import cohorts, datasets, embryos, imports, pictures, recordings
from embryo_core.storage.workspace import Workspace

MOST_MISSING_NAMED = 8


@dataclass(frozen=True)
class Change:
    """One thing that an import changes of an embryo that was already stored."""

    embryo: Key
    what: str
    old: Value | None
    new: Value

    def __str__(self) -> str:
        if self.old is None:
            return f"{self.embryo}: {self.what} {self.new}"
        return f"{self.embryo}: {self.what} {self.old} -> {self.new}"


@dataclass
class Imported:
    """What an import did, or would do."""

    added: int = 0
    """The number of new embryos."""
    changes: list[Change] = field(default_factory=list)
    cohorts: list[int] = field(default_factory=list)
    """The row numbers of those that the batch is about."""
    problems: list[str] = field(default_factory=list)
    """Files, cells and rows that were left out, and why."""


def write_batch(
    workspace: Workspace, user: User, batch: Batch, dataset: str, progress: Progress
) -> Imported:
    """The caller holds the transaction, and has given each readable file its digest."""
    writer = _Writer(workspace, imports.begin(workspace, user.name, dataset), dataset)
    writer.write_embryos(batch.embryos, progress)
    writer.share_cycle_facts()
    for key, row in batch.cycle_facts:
        writer.write_cycle_row(key, row)
    cohorts.delete_empty(workspace)

    imported = writer.report()
    if imports.changed_anything(workspace, writer.number):
        counts = f"{imported.added} embryos added, {len(imported.changes)} changes"
        log(workspace, user, Action.IMPORTED, f"import {writer.number}: {counts}")
    else:
        imports.delete(workspace, writer.number)
    return imported


class _Writer:
    def __init__(self, workspace: Workspace, number: int, dataset: str) -> None:
        self.workspace = workspace
        self.number = number
        self.dataset = dataset
        self.identifier = Identifier(workspace, dataset)
        self.cohorts: dict[Key, int] = {}
        """The cohort that each of the batch's patient and cycle ids, folded, goes to."""
        self.cycle_facts: dict[int, Facts] = {}
        """For each cohort that the batch is about, what its embryos say of the whole cycle."""
        self.added: set[int | None] = set()
        self.changes: list[Change] = []
        self.problems: list[str] = []
        self.missing_pictures: list[str] = []

    def write_embryos(self, incoming: list[Embryo], progress: Progress) -> None:
        # All are identified before any is written, so that none is taken for another of the batch.
        matches = {}
        for new in map(_without_unread_pictures, incoming):
            stored = matches[new] = self.identifier.identify(new)
            if stored and stored.cohort and new.key.folded.cohort == stored.key.folded.cohort:
                self.cohorts.setdefault(new.key.folded.cohort, stored.cohort)
        for done, (new, stored) in enumerate(matches.items(), 1):
            embryo = self._merge(new, stored) if stored else self._add(new)
            datasets.add(self.workspace, self.dataset, embryo, self.number)
            self._note_cycle_facts(embryo, new)
            progress("Storing embryos", done, len(matches))

    def share_cycle_facts(self) -> None:
        """From the batch to each named cycle's stored embryos, and from those to the new ones."""
        for cohort, said in self.cycle_facts.items():
            if not cohorts.has_cycle_id(self.workspace, cohort):
                continue
            siblings = embryos.of_cohort(self.workspace, cohort, time_lapses=False)
            shared: Facts = {}
            for sibling in siblings:
                shared |= of_cycle(sibling.facts)
            for sibling in siblings:
                self._update(sibling, replace(sibling, facts=sibling.facts | shared | said))

    def write_cycle_row(self, key: Key, row: Facts) -> None:
        """Apply a row that names a patient or a cycle, and no embryo."""
        members = self._members_for_row(key)
        if not members:
            return
        parts = cycle_row_for(row, [embryo.facts for embryo in members])
        if not any(row.keys() <= part.keys() for part in parts):
            self.problems.append(
                f"The outcome of {key} was left out: the row does not say which embryo was"
                " transferred."
            )
        for embryo, part in zip(members, parts, strict=True):
            # An embryo's own row in this batch outranks the cycle's.
            has_own_row = embryo.id in self.added or embryo.id in self.identifier.matched
            facts = part | embryo.facts if has_own_row else embryo.facts | part
            self._update(embryo, replace(embryo, facts=facts))
            self.cycle_facts.setdefault(embryo.cohort or 0, {})

    def report(self) -> Imported:
        problems = list(self.problems)
        if missing := self.missing_pictures:
            named = ", ".join(missing[:MOST_MISSING_NAMED])
            if len(missing) > MOST_MISSING_NAMED:
                named += f" and {len(missing) - MOST_MISSING_NAMED} more"
            problems.append(f"Stored without a picture, as it was not among the files: {named}.")
        return Imported(len(self.added), self.changes, list(self.cycle_facts), problems)

    def _add(self, new: Embryo) -> Embryo:
        embryo = Embryo(new.key, facts=new.facts, species=new.species, cohort=self._cohort(new.key))
        embryos.write(self.workspace, embryo)
        imports.note_change(self.workspace, self.number, embryo, before=None)
        self.added.add(embryo.id)
        self._add_files(embryo, new)
        self.missing_pictures += new.wanted[:1]
        return embryo

    def _merge(self, new: Embryo, stored: Embryo) -> Embryo:
        key = _completed_key(new, stored)
        embryo = replace(
            stored,
            key=key,
            cohort=stored.cohort if key == stored.key else self._cohort(key),
            facts=updated(stored.facts, new.facts),
            species=new.species or stored.species,
        )
        self._update(stored, embryo, self._add_files(embryo, new))
        return embryo

    def _cohort(self, key: Key) -> int:
        ids = key.folded.cohort
        if ids not in self.cohorts:
            self.cohorts[ids] = cohorts.find_or_add(self.workspace, key)
        return self.cohorts[ids]

    def _add_files(self, embryo: Embryo, new: Embryo) -> list[str]:
        """Add what the embryo does not have yet, and return its names."""
        arrived = []
        known = {(picture.digest, picture.plane): picture for picture in embryo.pictures}
        for picture in new.pictures:
            same = known.get((picture.digest, picture.plane))
            if same is None or (picture.stated and same.stated and picture.moment != same.moment):
                copy = replace(picture, id=None, arrival=self.number)
                pictures.write(self.workspace, embryo, copy)
                arrived.append(picture.file.name)
            elif picture.stated and not same.stated:
                stated = replace(same, moment=picture.moment, day=picture.day, stated=True)
                pictures.write(self.workspace, embryo, stated)
                arrived.append(f"{picture.file.name} as {picture.moment}")
        if new.time_lapse and (recording := joined(embryo.time_lapse, new.time_lapse)):
            imports.note_replaced_time_lapse(self.workspace, self.number, embryo)
            recordings.write(self.workspace, embryo, recording, self.number)
            arrived.append(recording.name)
        return arrived

    def _update(self, before: Embryo, after: Embryo, arrived: list[str] | None = None) -> None:
        """Write the embryo if anything about it has changed."""
        changes = _differences(before, after)
        changes += [Change(before.key, "new file", None, name) for name in arrived or ()]
        if not changes:
            return
        embryos.write(self.workspace, after)
        imports.note_change(self.workspace, self.number, after, before)
        if after.id not in self.added:
            self.changes += changes

    def _note_cycle_facts(self, embryo: Embryo, new: Embryo) -> None:
        said = self.cycle_facts.setdefault(embryo.cohort or 0, {})
        if not embryo.key.cycle_id:
            return
        for name, value in of_cycle(new.facts).items():
            if said.setdefault(name, value) != value:
                raise UserError(
                    f'"{label(name)}" is given as both {said[name]} and {value} for the stored'
                    f" {embryo.key.cohort}."
                )

    def _members_for_row(self, key: Key) -> list[Embryo]:
        """The embryos of the one cycle that the ids fit or, of several, of those in this batch."""
        members = embryos.under_ids(self.workspace, key)
        fitting = {embryo.cohort for embryo in members}
        if len(fitting) == 1:
            return members
        in_batch = [embryo for embryo in members if embryo.cohort in self.cycle_facts]
        if not in_batch:
            self.problems.append(
                f"The row for {key} fits {len(fitting)} stored cycles, and was left out."
            )
        return in_batch


def _without_unread_pictures(embryo: Embryo) -> Embryo:
    return replace(embryo, pictures=[picture for picture in embryo.pictures if picture.digest])


def _completed_key(new: Embryo, stored: Embryo) -> Key:
    """The stored ids, with those that were missing taken from the batch.

    An embryo that so gains a patient or cycle also takes the batch's embryo id, unless that is
    only the name of the file by which its row found it.
    """
    key = Key(*(ours or theirs for ours, theirs in zip(stored.key, new.key, strict=True)))
    is_file_name = new.key.folded.embryo_id in map(pictures.name_key, new.wanted)
    if key != stored.key and not is_file_name:
        return key._replace(embryo_id=new.key.embryo_id)
    return key


def _differences(before: Embryo, after: Embryo) -> list[Change]:
    old, new = _described(before), _described(after)
    return [
        Change(before.key, what, old.get(what), value)
        for what, value in new.items()
        if old.get(what) != value
    ]


def _described(embryo: Embryo) -> Facts:
    facts = {label(name): value for name, value in embryo.facts.items()}
    return {"ids": str(embryo.key), "species": str(embryo.species), **facts}
