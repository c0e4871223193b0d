"""Work out what a batch would change, without holding anybody up."""

from dataclasses import dataclass, field
from typing import NamedTuple

from embryo_core.intake.joining.updating import Update, update_record
from embryo_core.records.columns import Facts, Value, label
from embryo_core.records.embryo import Batch, Key
from embryo_core.records.questions import Answers, Question, Questions
from embryo_core.records.record import StoredEmbryo
from embryo_core.services import time_lapses
from embryo_core.storage import record_writer, scopes, taken_back
from embryo_core.storage.record_reader import read_whole
from embryo_core.storage.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Change:
    """One thing that an import changes of an embryo that was already stored."""

    embryo: Key
    what: str
    old: Value | None
    new: Value | None

    def __str__(self) -> str:
        if self.old is None:
            return f"{self.embryo}: {self.what} {self.new}"
        return f"{self.embryo}: {self.what} {self.old} -> {self.new or 'nothing'}"


class Destination(NamedTuple):
    """The record's embryo for one of a batch's, as it would be."""

    key: Key
    facts: Facts
    is_new: bool


@dataclass
class Imported:
    """What an import did, or would do."""

    added: int = 0
    """The number of new embryos."""
    changes: list[Change] = field(default_factory=list)
    cohorts: list[int] = field(default_factory=list)
    """The row numbers of those that the batch is about. One that is not stored yet has 0."""
    problems: list[str] = field(default_factory=list)
    """Files, cells and rows that were left out, and why."""
    questions: Questions = field(default_factory=Questions)
    destinations: dict[Key, Destination] = field(default_factory=dict)
    """In a preview, by the batch's own ids."""
    act: int | None = None
    """None if it changed nothing."""
    archived: int = 0
    """How many of its cycles were taken for an archive, and so stay off the worklist."""
    has_spare_files: bool = False
    """Whether an answer left some of its files out, or a stored time-lapse has their frames."""

    @property
    def kept_back(self) -> list[Question]:
        """Where the batch says otherwise than the record, and nobody has said that it is right."""
        return self.questions.defaulted


class Plan:
    """A batch, joined in memory to the part of the record that it is about."""

    def __init__(self, workspace: Workspace, batch: Batch, dataset: str, answers: Answers) -> None:
        self.batch, self._dataset = batch, dataset
        with workspace.reading():
            scope = scopes.of_batch(workspace, batch, dataset)
            self._revisions = scopes.revisions(workspace, scope)
            reading = read_whole(workspace, scope)
            taken_back.note_in(workspace, reading)
        record = reading.record
        recorded = [entry.as_embryo() for entry in record.embryos if entry.time_lapse]
        if recorded:
            # The batch is compared with a recording's moments, and with the clock of its stamps.
            time_lapses.add_known_events(workspace, recorded)
        before = {entry: (entry.key, _described(entry)) for entry in record.embryos}
        questions = Questions(answers)
        self._update: Update = update_record(record, batch, dataset, questions)
        record.check()
        self.changes = record_writer.changes_in(reading)
        changes = []
        for entry in self.changes.touched:
            if entry in before:
                changes += self._changes_of(entry, *before[entry])
        added = sum(entry not in before for entry in record.embryos)
        self._imported = Imported(added, changes, [], self._update.problems, questions)
        self._imported.has_spare_files = bool(questions.asked) or any(
            not new.digests <= entry.today.digests
            for new, entry in self._update.found.items()
            if new.time_lapse
        )

    @property
    def imported(self) -> Imported:
        self._imported.cohorts = [cycle.id or 0 for cycle in self._update.cohorts]
        return self._imported

    def destinations(self) -> dict[Key, Destination]:
        return {
            new.key: Destination(entry.key, entry.facts, entry.id is None)
            for new, entry in self._update.found.items()
        }

    def still_holds(self, workspace: Workspace) -> bool:
        """Whether nobody has changed that part of the record since."""
        scope = scopes.of_batch(workspace, self.batch, self._dataset)
        return scopes.revisions(workspace, scope) == self._revisions

    def _changes_of(self, entry: StoredEmbryo, key: Key, old: Facts) -> list[Change]:
        if entry.became:
            return [Change(key, "merged into", None, str(entry.today.key))]
        new = _described(entry)
        changes = [Change(key, "ids", str(key), str(entry.key))] if key != entry.key else []
        changes += [
            Change(key, label(name), old.get(name), new.get(name))
            for name in old | new
            if old.get(name) != new.get(name)
        ]
        files = self._update.new_files.get(entry, ())
        return changes + [Change(key, "new file", None, name) for name in files]


def _described(entry: StoredEmbryo) -> Facts:
    facts = entry.facts
    facts["species"] = entry.species
    recording = entry.time_lapse
    if recording and recording.frames and recording.clock:
        facts["time-lapse"] = f"{recording.frames[0].hours:g} to {recording.frames[-1].hours:g} h"
    return facts | entry.cycle.patient.facts if entry.cycle.patient else facts
