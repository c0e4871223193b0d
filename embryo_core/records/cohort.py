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
        if self.key.cycle_id:
            cycle = f"cycle {self.key.cycle_id}"
        else:
            cycle = f"upload {self.id} of {self.created:%d %b %Y}"
        return f"{self.key.patient_id}, {cycle}" if self.key.patient_id else capitalised(cycle)
