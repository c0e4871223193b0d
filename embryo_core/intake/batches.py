"""From files and sheets to a batch of embryos.

The steps are `sort_files`, `read_sheet` for each sheet, and `make_batch`. For paths on disk,
`read_batch` takes them all.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.intake.archives import unpack
from embryo_core.intake.files import find_files
from embryo_core.intake.matching.matcher import match
from embryo_core.intake.media import pictures, recordings, side_tables, time_lapses
from embryo_core.intake.public_datasets import kromp
from embryo_core.intake.sheets import headers, tables
from embryo_core.intake.sheets.rows import Row, Sheet, read_table
from embryo_core.records.columns import IDS
from embryo_core.records.embryo import Batch
from embryo_core.records.words import Species

MEDIA_SUFFIXES = pictures.SUFFIXES + recordings.VIDEO_SUFFIXES
# Such files come with many exports, and are passed over without a word.
NOTE_SUFFIXES = (".txt", ".md", ".pdf", ".json", ".xml", ".ini", ".log")
# A table needs one of these, to say whom each row is about.
NAMING_COLUMNS = {*IDS, "image", headers.WELL}
MOST_HEADERS_SHOWN = 12
LONGEST_HEADER_SHOWN = 40
MOST_PROBLEMS_SHOWN = 10


@dataclass
class Delivery:
    """Files sorted by kind."""

    pictures: list[File] = field(default_factory=list)
    """Stills, frames and videos."""
    sheets: list[File] = field(default_factory=list)
    side_tables: list[File] = field(default_factory=list)
    """Times and phases of time-lapses."""
    problems: list[str] = field(default_factory=list)


class UnplacedSheetError(UserError):
    """No column says which embryo a row is about. `mapping` is how each header was read."""

    def __init__(self, name: str, mapping: dict[str, str]) -> None:
        shortened = [header[:LONGEST_HEADER_SHOWN] for header in mapping]
        listed = ", ".join(shortened[:MOST_HEADERS_SHOWN])
        super().__init__(
            f"{name} has no patient_id, cycle_id, embryo_id or image column. Its headers: {listed}."
        )
        self.mapping = mapping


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
            delivery.problems.append(f"{file.name} is not a picture, video, sheet or ZIP.")
    return delivery


def read_sheet(file: File, chosen: Mapping[str, str] | None = None) -> Sheet:
    """Read every worksheet that names patients or embryos. `chosen` maps headers to columns."""
    chosen = chosen or {}
    chosen_headers = set(map(headers.fold, chosen))

    def is_known(header: str) -> bool:
        return headers.recognise(header) is not None or headers.fold(header) in chosen_headers

    worksheets = tables.read_tables(file, is_known)
    sheet = Sheet()
    unplaced = []
    for table in worksheets:
        if kromp.is_kromp(table):
            kromp.read(table, sheet)
            continue
        names = headers.map_columns(table.header, chosen)
        sheet.note_mapping(table, names)
        if NAMING_COLUMNS.isdisjoint(names):
            unplaced.append(f"{table.name} names no patient or embryo, and was not read.")
        else:
            read_table(table, names, sheet)
    if len(unplaced) == len(worksheets):
        raise UnplacedSheetError(file.name, sheet.mapping)
    sheet.problems += unplaced
    return sheet


def make_batch(
    delivery: Delivery, sheets: Iterable[Sheet], species: Species | None = None, phases: bool = True
) -> Batch:
    """Match the sheets' rows with the delivery's pictures and time-lapses.

    `species` is for embryos whose rows give none. With `phases`, tables of phases are read too.
    """
    batch = Batch(problems=list(delivery.problems))
    rows: list[Row] = []
    for sheet in sheets:
        rows += sheet.rows
        batch.problems += sheet.problems
    kromp.prefer_gold(rows)
    suggestions = time_lapses.gather(delivery.pictures, batch.problems)
    side_tables.attach_tables(suggestions, delivery.side_tables, batch.problems, phases)
    match(suggestions, rows, batch)
    for embryo in batch.embryos:
        embryo.species = embryo.species or species
    return batch


def read_batch(
    paths: Iterable[str | Path],
    sheet: str | Path | None = None,
    species: Species | None = None,
    columns: Mapping[str, str] | None = None,
    archive_tables: bool = False,
) -> Batch:
    """Read paths on disk. An ambiguous match raises, since nobody is there to ask.

    A sheet is read if it is `sheet` or is itself one of the paths. With `archive_tables`, a public
    archive's own tables are read too.
    """
    paths = list(paths)
    delivery = sort_files(find_files(paths))
    sheet_files = _sheets_to_read(delivery, paths, sheet, archive_tables)
    sheets = [read_sheet(file, columns) for file in sheet_files]
    batch = make_batch(delivery, sheets, species, phases=archive_tables).settled()
    if not (batch.embryos or batch.cycle_facts):
        raise _nothing_found("No pictures or embryos were found.", batch.problems)
    return batch


def read_recordings(paths: Iterable[str | Path]) -> Batch:
    """Take every video, and every folder of pictures, as a time-lapse."""
    delivery = sort_files(find_files(paths))
    problems = delivery.problems
    embryos = time_lapses.gather(delivery.pictures, problems, all_are_frames=True)
    side_tables.attach_tables(embryos, delivery.side_tables, problems, phases=False)
    recorded = [embryo for embryo in embryos if embryo.time_lapse]
    if not recorded:
        raise _nothing_found("No time-lapse was found.", problems)
    return Batch(recorded, problems=problems)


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
