"""From files and sheets to a batch of embryos."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.intake.files import find_files, unpack
from embryo_core.intake.matching.matcher import match
from embryo_core.intake.media import pictures, recordings, time_lapses
from embryo_core.intake.public_datasets import kromp
from embryo_core.intake.sheets import headers, tables
from embryo_core.intake.sheets.rows import Sheet, read_table
from embryo_core.records.columns import IDS
from embryo_core.records.embryo import Batch
from embryo_core.records.words import Species

NOTES = (".txt", ".md", ".pdf", ".json", ".xml", ".ini", ".log")
NAMING = {*IDS, "image", headers.WELL}
KROMP_TABLES = (
    "clincial_annotations",
    "clinical_annotations",
    "gardner_train_silver",
    "gardner_test_gold_onlygardnerscores",
)


@dataclass
class Delivery:
    """Files sorted by kind."""

    pictures: list[File] = field(default_factory=list)
    sheets: list[File] = field(default_factory=list)
    side_tables: list[File] = field(default_factory=list)
    """Times and phases of time-lapses."""
    problems: list[str] = field(default_factory=list)


class UnplacedSheetError(UserError):
    """No column says which embryo a row is about."""

    def __init__(self, name: str, mapping: dict[str, str]) -> None:
        found = ", ".join(header[:40] for header in list(mapping)[:12])
        super().__init__(
            f"{name} has no patient_id, cycle_id, embryo_id or image column. Its headers: {found}."
        )
        self.mapping = mapping


def sort_files(files: Iterable[File]) -> Delivery:
    delivery = Delivery()
    for file in unpack(files, delivery.problems):
        if file.suffix in pictures.SUFFIXES + recordings.VIDEO_SUFFIXES:
            delivery.pictures.append(file)
        elif file.suffix in tables.SUFFIXES:
            (delivery.side_tables if time_lapses.is_side_table(file) else delivery.sheets).append(
                file
            )
        elif file.suffix not in NOTES:
            delivery.problems.append(f"{file.name} is not a picture, video, sheet or ZIP.")
    return delivery


def read_sheet(file: File, chosen: Mapping[str, str] | None = None) -> Sheet:
    """Read every worksheet that names patients or embryos. `chosen` maps headers to columns."""
    chosen = chosen or {}
    taught = set(map(headers.fold, chosen))
    found = tables.read_tables(
        file, lambda text: headers.recognise(text) or headers.fold(text) in taught
    )
    sheet, unplaced = Sheet(), []
    for table in found:
        if kromp.is_kromp(table):
            kromp.read(table, sheet)
            continue
        names = headers.map_columns(table.header, chosen)
        sheet.mapping |= {
            text: name for text, name in zip(table.header, names, strict=True) if text
        }
        if NAMING.isdisjoint(names):
            unplaced.append(f"{table.name} names no patient or embryo, and was not read.")
        else:
            read_table(table, names, sheet)
    if len(unplaced) == len(found):
        raise UnplacedSheetError(file.name, sheet.mapping)
    sheet.problems += unplaced
    return sheet


def make_batch(
    delivery: Delivery, sheets: Iterable[Sheet], species: Species | None = None, phases: bool = True
) -> Batch:
    batch, rows = Batch(problems=list(delivery.problems)), []
    for sheet in sheets:
        rows += sheet.rows
        batch.problems += sheet.problems
    kromp.prefer_gold(rows)
    suggested = time_lapses.gather(delivery.pictures, batch.problems)
    time_lapses.attach_tables(suggested, delivery.side_tables, batch.problems, phases)
    match(suggested, rows, batch)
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

    With `archive_tables`, a public archive's own tables are read too.
    """
    paths = list(paths)
    delivery = sort_files(find_files(paths))
    if sheet and not Path(sheet).is_file():
        raise UserError(f"There is no sheet at {sheet}.")
    files = [File.on_disk(Path(sheet))] if sheet else []
    named = {Path(path).name for path in paths}
    for file in delivery.sheets:
        if file.name in named or (
            archive_tables and not sheet and file.path.stem.lower() in KROMP_TABLES
        ):
            files += [file] * (not sheet or file.name != Path(sheet).name)
    batch = make_batch(
        delivery, [read_sheet(file, columns) for file in files], species, archive_tables
    ).settled()
    if not (batch.embryos or batch.cycle_facts):
        raise UserError("\n".join([*batch.problems[:10], "No pictures or embryos were found."]))
    return batch


def read_recordings(paths: Iterable[str | Path]) -> Batch:
    """Take every video, and every folder of pictures, as a time-lapse."""
    delivery = sort_files(find_files(paths))
    embryos = time_lapses.gather(delivery.pictures, delivery.problems, all_are_frames=True)
    time_lapses.attach_tables(embryos, delivery.side_tables, delivery.problems, phases=False)
    if not (embryos := [embryo for embryo in embryos if embryo.time_lapse]):
        raise UserError("\n".join([*delivery.problems[:10], "No time-lapse was found."]))
    return Batch(embryos, problems=delivery.problems)
