"""Read the files that a command or a Python call names, with what the lab has taught of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from embryo_core.common.errors import UserError
from embryo_core.intake.batches import read_batch
from embryo_core.intake.media.clocks import Clock, set_clock
from embryo_core.intake.sheets import headers
from embryo_core.records.columns import COLUMNS
from embryo_core.records.embryo import Batch
from embryo_core.records.roles import Right, User
from embryo_core.records.words import Species
from embryo_core.services.access import require
from embryo_core.storage import preferences
from embryo_core.storage.preferences import Preference
from embryo_core.storage.workspace import Workspace


@dataclass(frozen=True)
class BatchFiles:
    """Files on disk, and what the user says of them."""

    paths: Sequence[str | Path] = ()
    sheet: str | Path | None = None
    species: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """Headers, and the column that each is to be read as."""
    clock: Clock | None = None


def read_files(
    workspace: Workspace | None,
    files: BatchFiles,
    default_species: Species | None = None,
    archive_tables: bool = False,
) -> Batch:
    """With `archive_tables`, a public archive's own labels and phases are read too."""
    species = _species_named(files.species) if files.species else default_species
    _check_columns(files.columns)
    columns = {**remembered_columns(workspace), **files.columns}
    batch = read_batch(files.paths, files.sheet, species, columns, archive_tables)
    set_clock(batch.embryos, files.clock)
    return batch


def remembered_columns(workspace: Workspace | None) -> dict[str, str]:
    """The headers that have been mapped on the Upload page."""
    return dict(preferences.get(workspace, Preference.COLUMNS, {})) if workspace else {}


def remember_columns(workspace: Workspace, user: User, columns: Mapping[str, str]) -> None:
    require(user, Right.IMPORT)
    preferences.put(workspace, Preference.COLUMNS, dict(columns))


def _species_named(name: str) -> Species:
    try:
        return Species(name.lower())
    except ValueError:
        raise UserError(f'The species is human or bovine, not "{name}".') from None


def _check_columns(columns: Mapping[str, str]) -> None:
    for name in columns.values():
        if name not in (*COLUMNS, headers.OWN, headers.IGNORED):
            raise UserError(
                f'"{name}" is not a column. Use own, ignored or one of: {", ".join(COLUMNS)}.'
            )
