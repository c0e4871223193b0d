"""How every decision and correction is made: read the record, change it, and write it as an act."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from embryo_core.common.errors import OutdatedError, UserError
from embryo_core.records.acts import RIGHTS, Kind
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.record import Record, StoredEmbryo
from embryo_core.records.roles import User
from embryo_core.services.access import Action, log, require
from embryo_core.storage import archives, history, record_writer, scopes
from embryo_core.storage.record_reader import Reading, read_whole
from embryo_core.storage.trail import About
from embryo_core.storage.workspace import Workspace

ACTIONS = {
    Kind.TRANSFER: Action.DECIDED,
    Kind.DECISION: Action.DECIDED,
    Kind.MOVE: Action.MOVED,
    Kind.MERGE: Action.MERGED,
    Kind.REMOVAL: Action.REMOVED,
}


@dataclass
class Change:
    """An act under way."""

    reading: Reading
    act: int
    """The number that it gets, if it changes anything."""
    subject: str = ""
    """For the trail, so by row numbers only."""

    @property
    def record(self) -> Record:
        return self.reading.record

    def entry(self, embryo: Embryo) -> StoredEmbryo:
        return self.reading.embryos[embryo.id or 0]

    def still(self, embryo: Embryo, picture: Picture) -> Picture:
        """The record's own copy of one of the embryo's stills."""
        for still in self.entry(embryo).pictures:
            if still.id == picture.id:
                return still
        raise UserError("A frame of a time-lapse can only go with its embryo.")


@contextmanager
def changing(
    workspace: Workspace, user: User, kind: Kind, seen: Sequence[Embryo], typed: Sequence[Key] = ()
) -> Iterator[Change]:
    """All or nothing. It is refused if any embryo that the user has `seen` has changed since.

    The record holds their patients, and any with ids like those `typed`.
    """
    require(user, RIGHTS[kind])
    with workspace.writing():
        scope = scopes.of_ids(workspace, [embryo.cohort or 0 for embryo in seen], typed)
        reading = read_whole(workspace, scope)
        for embryo in seen:
            entry = reading.embryos.get(embryo.id or 0)
            if entry is None or entry.version != embryo.version:
                raise OutdatedError
        change = Change(reading, history.next_number(workspace))
        yield change
        reading.record.check()
        if changes := record_writer.changes_in(reading):
            record_writer.write(workspace, changes, history.begin(workspace, kind, user.name))
            if kind in (Kind.MOVE, Kind.MERGE):
                archives.follow_move(workspace, change.act, [embryo.cohort for embryo in seen])
            action = ACTIONS.get(kind, Action.EDITED)
            log(workspace, user, action, change.subject, About(act=change.act))
