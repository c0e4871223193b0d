"""What a sheet says that it did not say at its last import.

The rest is left alone, since a person or another sheet may have said otherwise since.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from embryo_core.intake.sheets.rows import Row
from embryo_core.records.embryo import Embryo
from embryo_core.records.transfer import TRANSFER_COLUMNS
from embryo_core.records.words import GARDNER_PARTS
from embryo_core.services.watching.sheet_rows import NAMING
from embryo_core.storage import watched_files
from embryo_core.storage.watched_erasing import patient_mark
from embryo_core.storage.watched_files import Cells, mark_of
from embryo_core.storage.workspace import Workspace

TRANSFER = "transfer"
# Facts that make sense only together count as one cell.
CELL_OF = {
    **dict.fromkeys((*GARDNER_PARTS, "day", "moment"), "grade"),
    **dict.fromkeys(("fate", *TRANSFER_COLUMNS), TRANSFER),
    "pgt_detail": "pgt",
}


class SheetChanges:
    """`cohorts` has, by their places, the stored cohorts that rows with no patient lie beside.

    Such a row may be written alike for the next patient, and is then another row.
    """

    def __init__(
        self,
        workspace: Workspace,
        sheet: str,
        rows: Iterable[Row],
        cohorts: Mapping[str, Collection[int]],
    ) -> None:
        self._workspace, self._sheet = workspace, sheet
        self._before = watched_files.cells_of(workspace, sheet)
        self._subjects: dict[str, str] = {}
        self._now: dict[str, Cells] = {}
        self._changed: dict[str, set[str]] = defaultdict(set)
        for row in rows:
            file = "" if row.key.embryo_id else row.image
            subject = mark_of(*row.key.folded, file, *sorted(cohorts.get(row.place, ())))
            self._subjects[row.place] = subject
            self._add(subject, row)
        # One transfer may be told in several rows.
        changed = self._changed.items()
        transferred = {self._now[each].patient for each, cells in changed if TRANSFER in cells}
        for subject, cells in self._now.items():
            if cells.patient in transferred:
                self._changed[subject].add(TRANSFER)

    def is_news(self, place: str) -> bool:
        return self._subjects[place] in self._changed

    def is_new_row(self, place: str) -> bool:
        return self._subjects[place] not in self._before

    def has_news_of(self, embryo: Embryo) -> bool:
        return not embryo.is_listed or self.is_news(embryo.first_row)

    def news_in(self, row: Row) -> Row:
        """An unchanged row still tells which picture is whose."""
        changed = self._changed.get(self._subjects[row.place], ())
        facts = {
            name: value
            for name, value in row.facts.items()
            if name in NAMING or CELL_OF.get(name, name) in changed
        }
        return replace(row, facts=facts)

    def remember(self, unsettled: Iterable[str]) -> None:
        """After an import. The rows at the `unsettled` places stay news."""
        subjects = {self._subjects[place] for place in unsettled}
        cells = {subject: each for subject, each in self._now.items() if subject not in subjects}
        cells |= {subject: self._before[subject] for subject in subjects & self._before.keys()}
        watched_files.set_cells(self._workspace, self._sheet, cells)

    def _add(self, subject: str, row: Row) -> None:
        said: dict[str, list[object]] = defaultdict(list, image=[row.image])
        for name, value in sorted(row.facts.items()):
            said[CELL_OF.get(name, name)] += [name, value]
        now = self._now.setdefault(subject, Cells(patient_mark(row.key.patient_id), set()))
        before = self._before.get(subject)
        for cell, values in said.items():
            now.marks.add(mark := mark_of(subject, *values))
            if before is None or mark not in before.marks:
                self._changed[subject].add(cell)
