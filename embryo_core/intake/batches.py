"""From files and sheets to a batch of embryos.

The steps are `sort_files`, `read_sheet` for each sheet, and `make_batch`. For paths on disk,
`read_batch` takes them all.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.common.problems import FileProblem
from embryo_core.intake.archives import unpack
from embryo_core.intake.files import find_files
from embryo_core.intake.matching.matcher import match
from embryo_core.intake.media import pictures, recordings, side_tables, time_lapses
from embryo_core.intake.public_datasets import kromp
from embryo_core.intake.sheets import tables
from embryo_core.intake.sheets.reading import read_sheet
from embryo_core.intake.sheets.rows import Row, Sheet
from embryo_core.records import ids
from embryo_core.records.embryo import Batch
from embryo_core.records.questions import Questions
from embryo_core.records.time_lapse import StoredWell
from embryo_core.records.words import Species

MEDIA_SUFFIXES = (*pictures.SUFFIXES, *recordings.VIDEO_SUFFIXES, recordings.DATABASE_SUFFIX)
# Such files come with many exports, and are passed over without a word.
NOTE_SUFFIXES = (
    ".txt",
    ".md",
    ".json",
    ".xml",
    ".ini",
    ".log",
    ".pdb-wal",
    ".pdb-shm",
    ".pdb-journal",
)
SAVE_AS_SHEET = "Save it as xlsx or CSV."
OTHER_KINDS = {
    ".pdf": "is a PDF, and was not read. Give any results in it as a sheet.",
    ".xls": f"is an old Excel file, and was not read. {SAVE_AS_SHEET}",
    ".ods": f"is an OpenDocument sheet, and was not read. {SAVE_AS_SHEET}",
    ".numbers": f"is a Numbers file, and was not read. {SAVE_AS_SHEET}",
}
MOST_PROBLEMS_SHOWN = 10


@dataclass
class Delivery:
    """Files sorted by kind."""

    pictures: list[File] = field(default_factory=list)
    """Stills, frames, videos and incubators' databases."""
    sheets: list[File] = field(default_factory=list)
    side_tables: list[File] = field(default_factory=list)
    """Times and phases of time-lapses."""
    problems: list[str] = field(default_factory=list)
    stored_well: StoredWell | None = None
    """With it, only the end of a database that has grown is looked through."""

    @cached_property
    def picture_names(self) -> set[str]:
        """As a sheet may give them."""
        return {ids.file_key(file.name) for file in self.pictures}


def sort_files(files: Iterable[File]) -> Delivery:
    """Sort files, and those in any archives among them, by their names."""
    delivery = Delivery()
    for file in unpack(files, delivery.problems):
        suffix = file.suffix
        if suffix in MEDIA_SUFFIXES:
            delivery.pictures.append(file)
        elif suffix in tables.SUFFIXES and side_tables.is_side_table(file):
            delivery.side_tables.append(file)
        elif suffix in tables.SUFFIXES:
            delivery.sheets.append(file)
        elif suffix not in NOTE_SUFFIXES:
            kind = OTHER_KINDS.get(suffix, "is not a picture, video, sheet or ZIP.")
            delivery.problems.append(FileProblem(f"{file.name} {kind}", file.name))
    return delivery


def make_batch(
    delivery: Delivery,
    sheets: Iterable[Sheet],
    questions: Questions,
    species: Species | None = None,
    phases: bool = True,
) -> Batch:
    """Match the sheets' rows with the delivery's pictures and time-lapses.

    `species` is for embryos whose rows give none. With `phases`, tables of phases are read too.
    """
    batch = Batch(problems=list(delivery.problems), questions=questions)
    rows: list[Row] = []
    for sheet in sheets:
        rows += sheet.rows
        batch.sheets.append(sheet.name)
        batch.problems += sheet.problems
        batch.unused_columns += sheet.unused_columns
        batch.barring_columns |= sheet.barring_columns
        batch.unplaced_rows |= sheet.unplaced_rows
    kromp.prefer_gold(rows)
    listed = {ids.file_key(row.image or row.key.embryo_id) for row in rows if delivery.pictures}
    suggestions = time_lapses.gather(
        delivery.pictures, batch.problems, questions, listed, stored_well=delivery.stored_well
    )
    batch.lone_times = side_tables.attach_tables(
        suggestions, delivery.side_tables, batch.problems, phases
    )
    match(suggestions, rows, batch)
    for embryo in batch.embryos:
        embryo.species = embryo.species or species
    return batch


def read_batch(
    paths: Iterable[str | Path],
    sheet: str | Path | None = None,
    species: Species | None = None,
    questions: Questions | None = None,
    archive_tables: bool = False,
    stored_well: StoredWell | None = None,
) -> Batch:
    """Read paths on disk. An open question or an ambiguous match raises.

    A sheet is read if it is `sheet` or is itself one of the paths. With `archive_tables`, a public
    archive's own tables are read too.
    """
    paths = list(paths)
    delivery = sort_files(find_files(paths))
    delivery.stored_well = stored_well
    sheet_files = _sheets_to_read(delivery, paths, sheet, archive_tables)
    questions = questions or Questions()
    sheets = [read_sheet(file, questions, species, delivery.picture_names) for file in sheet_files]
    batch = make_batch(delivery, sheets, questions, species, phases=archive_tables).settled()
    read_names = {file.path.name for file in sheet_files}
    batch.problems += [
        f"{file.name} was not read. To use it, give it as the sheet."
        for file in delivery.sheets
        if file.path.name not in read_names
    ]
    if not (batch.embryos or batch.cycle_facts or (batch.lone_times and archive_tables)):
        raise _nothing_found("No pictures or embryos were found.", batch.problems)
    return batch


def read_recordings(paths: Iterable[str | Path]) -> Batch:
    """Take every video, and every folder of pictures, as a time-lapse."""
    delivery = sort_files(find_files(paths))
    problems = delivery.problems
    embryos = time_lapses.gather(delivery.pictures, problems, Questions(), all_are_frames=True)
    side_tables.attach_tables(embryos, delivery.side_tables, problems, phases=False)
    recorded = [embryo for embryo in embryos if embryo.time_lapse]
    if not recorded:
        raise _nothing_found("No time-lapse was found.", problems)
    return Batch(recorded, problems=problems)


def unused_columns_lines(headers: Iterable[str]) -> list[str]:
    """One line, or none if there are no such columns."""
    listed = ", ".join(f'"{header}"' for header in dict.fromkeys(headers))
    line = f"Columns that were not used for ranking: {listed}. --column says what one is."
    return [line] if listed else []


def _sheets_to_read(
    delivery: Delivery, paths: Sequence[str | Path], sheet: str | Path | None, archive_tables: bool
) -> list[File]:
    given_names = {Path(path).name for path in paths}
    if sheet:
        if not Path(sheet).is_file():
            raise UserError(f"There is no sheet at {sheet}.")
        other_names = given_names - {Path(sheet).name}
        others = [file for file in delivery.sheets if file.name in other_names]
        return [File.on_disk(Path(sheet)), *others]

    def is_wanted(file: File) -> bool:
        return file.name in given_names or (archive_tables and kromp.is_named_like_a_table(file))

    return [file for file in delivery.sheets if is_wanted(file)]


def _nothing_found(message: str, problems: list[str]) -> UserError:
    return UserError("\n".join([*problems[:MOST_PROBLEMS_SHOWN], message]))
