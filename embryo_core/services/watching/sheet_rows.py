"""Which rows of a sheet are about a group of pictures.

In an upload, a row for embryo 1 is about the only 1.jpg. In a watched folder, files come together
by chance, so the sheet has to lie beside the pictures, or its row has to name their folder.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace

from embryo_core.intake.matching import names
from embryo_core.intake.matching.finder import folder_in
from embryo_core.intake.sheets import headers
from embryo_core.intake.sheets.rows import Row, Sheet
from embryo_core.records import ids
from embryo_core.records.embryo import Key
from embryo_core.services.watching.grouping import Group
from embryo_core.services.watching.listing import FolderFile

OF_THE_PICTURE = ("moment", "day")
NAMING = ("species", headers.SLIDE, headers.WELL)


class SheetRows:
    """A sheet of a watched folder, indexed by what its rows may say of a group."""

    def __init__(self, sheet: Sheet, folders: tuple[str, ...]) -> None:
        self.sheet, self.folders = sheet, folders
        self._by_id: dict[str, list[Row]] = defaultdict(list)
        self._by_file: dict[str, list[Row]] = defaultdict(list)
        of_folders = _cohort_in(folders)
        for row in sheet.rows:
            if any(of_folders) and not any(row.key.cohort) and not folder_in(row.image):
                row.key = of_folders._replace(embryo_id=row.key.embryo_id)
            for id_ in set(_ids_of(row)):
                self._by_id[id_].append(row)
            self._by_file[ids.file_key(row.image or row.key.embryo_id)].append(row)

    def about(self, group: Group, files: Collection[FolderFile], is_alone: bool) -> list[Row]:
        """`is_alone` says that no other group lies in its folder."""
        is_beside = group.folders == self.folders
        is_loose_dish = not group.folders and ids.is_serial(group.cohort.cycle_id)
        names_itself = any(group.cohort) or group.file
        if is_beside and (not names_itself or (is_alone and not is_loose_dish)):
            return [row for row in self.sheet.rows if row.key.embryo_id or row.image]
        named = [*group.folders, *filter(None, group.cohort)]
        patient = group.cohort.patient_id or _cohort_in(group.folders).patient_id
        rows = [
            row
            for name in named
            for row in self._by_id.get(_plain(name), ())
            if _may_be_its_cycle(row, named) and not _is_anothers(row, patient)
        ]
        for file in files:
            for row in self._by_file.get(ids.file_key(file.name), ()):
                folder = folder_in(row.image)
                if f"/{file.directory.casefold()}".endswith(f"/{folder}") if folder else is_beside:
                    rows.append(row)
        return list({id(row): row for row in rows if row.key.embryo_id or row.image}.values())


def only_naming(row: Row) -> Row:
    """Without the findings, which the sheet's own import brings, and a later one may correct."""
    kept = (*NAMING, *OF_THE_PICTURE) if row.image else NAMING
    return replace(row, facts={name: row.facts[name] for name in kept if name in row.facts})


def _cohort_in(folders: tuple[str, ...]) -> Key:
    """That of a sheet which lies in P1/C2, and names only embryos."""
    patient = names.innermost(folders, names.PATIENT)
    return Key(patient, names.innermost(folders, names.CYCLE)) if patient else Key()


def _ids_of(row: Row) -> Iterator[str]:
    if row.key.patient_id:
        yield _plain(row.key.patient_id)
    for id_ in (row.key.cycle_id, str(row.facts.get(headers.SLIDE, ""))):
        if ids.is_serial(id_) or (id_ and not row.key.patient_id and not ids.is_common(id_)):
            yield _plain(id_)


def _plain(id_: str) -> str:
    """P01 may be patient 1, but C1 is not."""
    return ids.likeness(id_) if names.PATIENT.fullmatch(id_) else id_.casefold()


def _is_anothers(row: Row, patient_id: str) -> bool:
    """Many patients' cycles may be named after one date."""
    return len({ids.likeness(id_) for id_ in (row.key.patient_id, patient_id) if id_}) > 1


def _may_be_its_cycle(row: Row, named: list[str]) -> bool:
    """A row of her May cycle is not about the folder June."""
    if not row.key.cycle_id or row.facts.get(headers.SLIDE) in named:
        return True
    is_hers = _plain(named[-1]) == _plain(row.key.patient_id)
    return is_hers or row.key.folded.cycle_id in map(ids.cycle_name, named)
