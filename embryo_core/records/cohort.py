"""A cycle's embryos, as a list of cohorts shows them."""

from dataclasses import dataclass
from datetime import date, datetime

from embryo_core.common.text import capitalised
from embryo_core.records.embryo import Key


@dataclass(frozen=True)
class Cohort:
    """A stored cycle. An upload that names no cycle is a cohort of its own."""

    id: int
    key: Key
    created: datetime
    updated: datetime
    patient: int | None
    """The patient's row number."""
    size: int
    patient_name: str = ""
    born: date | None = None
    age: float | None = None
    """The egg provider's, at retrieval."""
    has_donor_eggs: bool = False

    @property
    def title(self) -> str:
        return cohort_title(self.key, self.id, self.created)

    @property
    def cycle_name(self) -> str:
        return _cycle_name(self.key, self.id, self.created)

    def years_old(self, on: date) -> int | None:
        """The patient's own age."""
        if self.born is None:
            return None
        has_had_birthday = (on.month, on.day) >= (self.born.month, self.born.day)
        return on.year - self.born.year - (0 if has_had_birthday else 1)


def cohort_title(key: Key, number: int | None, created: datetime) -> str:
    cycle = _cycle_name(key, number, created)
    return f"{key.patient_id}, {cycle}" if key.patient_id else capitalised(cycle)


def _cycle_name(key: Key, number: int | None, created: datetime) -> str:
    if key.cycle_id:
        return f"cycle {key.cycle_id}"
    return f"upload {number} of {created:%d %b %Y}" if number else "this upload"
