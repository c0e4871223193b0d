"""Read the files that a command or a Python call names, with what the lab has taught of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.intake import profile_files
from embryo_core.intake.batches import read_batch
from embryo_core.intake.media.clocks import Clock, set_clock
from embryo_core.records.embryo import Batch
from embryo_core.records.profile import Lesson, Profile, Topic
from embryo_core.records.questions import Answers, Questions
from embryo_core.records.words import Species
from embryo_core.services import profiles
from embryo_core.storage import recordings
from embryo_core.storage.workspace import Workspace


@dataclass(frozen=True)
class Teaching:
    """What the user says of the lab's words. An import adds all but `profile` to the lab's own."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """Headers, and the column that each is to be read as."""
    values: Mapping[str, str] = field(default_factory=dict)
    """Each "HEADER:TEXT", and what it means."""
    names: Sequence[str] = ()
    """Patterns of file names."""
    profile: str | Path | None = None
    answers: Answers = field(default_factory=dict)


@dataclass(frozen=True)
class BatchFiles:
    """Files on disk, and what the user says of them."""

    paths: Sequence[str | Path] = ()
    sheet: str | Path | None = None
    species: str | None = None
    teaching: Teaching = field(default_factory=Teaching)
    clock: Clock | None = None


def read_files(
    workspace: Workspace | None,
    files: BatchFiles,
    default_species: Species | None = None,
    to_import: bool = False,
) -> Batch:
    """With `to_import`, a public archive's own labels and phases are read too."""
    species = _species_named(files.species) if files.species else default_species
    questions = _questions(workspace, files.teaching)
    stored_well = partial(recordings.of_well, workspace) if workspace and to_import else None
    batch = read_batch(files.paths, files.sheet, species, questions, to_import, stored_well)
    set_clock(batch.embryos, files.clock)
    if not to_import:
        batch.problems += [f"{table.name} belongs to no time-lapse." for table in batch.lone_times]
    return batch


def read_profile(path: str | Path) -> Profile:
    if not Path(path).is_file():
        raise UserError(f"There is no profile at {path}.")
    return profile_files.from_bytes(File.on_disk(Path(path)).read(limits.SHEET_BYTES))


def _questions(workspace: Workspace | None, teaching: Teaching) -> Questions:
    for name in teaching.answers:
        if name.partition("-")[0] not in list(Topic):
            raise UserError(f'"{name}" is no question or topic. The topics: {", ".join(Topic)}.')
    profile = profiles.profile_of(workspace)
    if teaching.profile:
        profile |= read_profile(teaching.profile)
    told = [
        *(Lesson(Topic.COLUMN, *column) for column in teaching.columns.items()),
        *(Lesson(Topic.VALUE, *value) for value in teaching.values.items()),
        *(Lesson(Topic.NAMES, "", pattern) for pattern in teaching.names),
    ]
    return Questions(teaching.answers, profile, profile_files.checked(told))


def _species_named(name: str) -> Species:
    try:
        return Species(name.lower())
    except ValueError:
        raise UserError(f'The species is human or bovine, not "{name}".') from None
