"""Read a backup: a ZIP, one in a folder of backups, or a workspace that was set aside."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from embryo_core.common.errors import UserError
from embryo_core.common.files import UNREADABLE, File
from embryo_core.storage import originals, removals
from embryo_core.storage.backups import folders
from embryo_core.storage.home import DATABASE
from embryo_core.storage.removals import Removal

# All else is passed over, so no entry can land outside the workspace.
ENTRY = re.compile(
    r"embryo\.db(-wal)?"
    r"|originals/[0-9a-f]{2}/[0-9a-f]{64}"
    r"|models/[A-Za-z0-9][A-Za-z0-9._-]*/(card\.json|[a-z_]+\.onnx)"
    r"|languages/\w[\w -]*\.toml"
)
DIGEST = re.compile(r"[0-9a-f]{64}")


class Source(NamedTuple):
    files: dict[str, File]
    """By their paths inside a workspace."""
    sizes: dict[str, int]
    removals: Sequence[Removal] = ()
    """Up to the latest backup in its folder."""


@contextmanager
def opened(backup: Path) -> Iterator[Source]:
    """Of a folder of backups, it is the latest."""
    if (backup / DATABASE).is_file():
        if not (backup / DATABASE).stat().st_size:
            raise UserError(f"The database in {backup} is empty, so nothing was restored.")
        yield _on_disk({path.relative_to(backup).as_posix(): path for path in backup.rglob("*")})
        return
    in_folder = [*folders.backups_in(backup), *folders.backups_in(backup / folders.FOLDER)]
    path = in_folder[-1] if in_folder else backup
    try:
        archive = zipfile.ZipFile(path)
        is_in_folder = folders.CONTENTS in archive.namelist()
        listed = folders.contents_of(archive) if is_in_folder else {}
    except (*UNREADABLE, ValueError, KeyError, TypeError) as error:
        instead = f" The one before it is {in_folder[-2]}." if len(in_folder) > 1 else ""
        raise UserError(f"{path} is not a readable backup.{instead}") from error
    with archive:
        source = _on_disk(
            {
                name: path.parent / originals.name_of(digest)
                for name, digest in listed.items()
                if DIGEST.fullmatch(digest)
            }
        )
        for entry in archive.infolist():
            if ENTRY.fullmatch(entry.filename):
                source.files[entry.filename] = File(entry.filename, partial(archive.open, entry))
                source.sizes[entry.filename] = entry.file_size
        if not source.sizes.get(DATABASE):
            raise UserError(f"{path} is not a backup of a workspace.")
        known = removals.mirrored(path.parent) if is_in_folder else None
        yield source._replace(removals=known or ())


def _on_disk(paths: dict[str, Path]) -> Source:
    there = {name: path for name, path in paths.items() if ENTRY.fullmatch(name) and path.is_file()}
    return Source(
        {name: File.on_disk(path) for name, path in there.items()},
        {name: path.stat().st_size for name, path in there.items()},
    )
