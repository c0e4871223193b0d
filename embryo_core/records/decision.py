"""What a clinician chose to do with an embryo."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from embryo_core.records.embryo import Embryo
from embryo_core.records.words import Fate

ShownRow = dict[str, Any]
"""An embryo's line of the ranking, under the columns that docs/commands.md lists."""


@dataclass(frozen=True)
class Confirmation:
    """What a person adds when they record a decision."""

    note: str = ""
    witness: str = ""
    done_on: date = field(default_factory=date.today)


@dataclass(frozen=True)
class Decision:
    """A fate, with who gave it and the ranking that they had before them."""

    embryo: Embryo
    at: datetime
    """When it was recorded."""
    user: str
    fate: Fate
    note: str
    witness: str
    done_on: date
    """As it was given then. A transfer's own date may have been corrected since."""
    shown: list[ShownRow]
    """A row for each embryo that it was compared with, its own first."""
    act: int
    withdrawn: datetime | None = None
