"""A cycle's embryos, as a list of cohorts shows them."""

from dataclasses import dataclass
from datetime import datetime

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

    @property
    def title(self) -> str:
        return cohort_title(self.key, self.id, self.created)


def cohort_title(key: Key, number: int | None, created: datetime) -> str:
    if key.cycle_id:
        cycle = f"cycle {key.cycle_id}"
    else:
        cycle = f"upload {number} of {created:%d %b %Y}" if number else "this upload"
    return f"{key.patient_id}, {cycle}" if key.patient_id else capitalised(cycle)
