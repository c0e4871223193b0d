"""The history of the record: who decided, corrected or imported what. It is only ever added to."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from embryo_core.records.columns import Value
from embryo_core.records.decision import Decision
from embryo_core.records.roles import Right

MOST_NAMED = 4


class Kind(StrEnum):
    IMPORT = "import"
    TRANSFER = "transfer"
    DECISION = "decision"
    """To freeze or discard."""
    OUTCOME = "outcome"
    EDIT = "edit"
    PICTURE = "picture"
    """A moment, an outline, an event or a clock."""
    MOVE = "move"
    MERGE = "merge"
    REMOVAL = "removal"
    RENAME = "rename"
    UNDO = "undo"

    @property
    def noun(self) -> str:
        """For a message."""
        return {Kind.IMPORT: "upload", Kind.PICTURE: "correction"}.get(self, self.value)


RIGHTS = {
    Kind.IMPORT: Right.IMPORT,
    Kind.TRANSFER: Right.TRANSFER,
    Kind.DECISION: Right.DECIDE,
    Kind.OUTCOME: Right.EDIT,
    Kind.EDIT: Right.EDIT,
    Kind.PICTURE: Right.IMPORT,
    Kind.MOVE: Right.IMPORT,
    Kind.MERGE: Right.IMPORT,
    Kind.REMOVAL: Right.IMPORT,
    Kind.RENAME: Right.IMPORT,
}
"""What it takes to do each, and to undo it."""


class Difference(NamedTuple):
    """One value that an act changed."""

    subject: str
    """Such as "Embryo 3" or "The cycle"."""
    name: str
    """A sheet's column, or one of the record's own fields."""
    old: Value | None
    new: Value | None


@dataclass
class Act:
    """One press of a button, or one import."""

    id: int
    kind: Kind
    at: datetime
    user: str
    dataset: str
    is_final: bool
    """Whether it can no longer be undone, since format 1 kept too little of it."""
    undoes: int | None = None
    is_archive: bool | None = None
    """Whether any cycle that it began is kept for research. None if it began none."""
    undone_by: "Act | None" = None
    added: int = 0
    """How many embryos."""
    patients: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    """Of both, one more than MOST_NAMED at most."""
    differences: list[Difference] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)

    @property
    def may_be_undone(self) -> bool:
        return not (self.is_final or self.undone_by or self.kind is Kind.UNDO)
