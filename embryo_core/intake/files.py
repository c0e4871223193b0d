"""List the files in paths and folders, under the names that the user knows them by."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from embryo_core.common.errors import UserError
from embryo_core.common.files import File

# Python hands over a name's undecodable byte as a lone surrogate: the byte with these bits set.
UNDECODED = re.compile(r"[\ud800-\udfff]")
BYTE_ESCAPE = 0xDC00


def find_files(paths: Iterable[str | Path]) -> list[File]:
    """Every file at or under the paths, named from the folder that was given."""
    # Path.resolve would follow links, and so change the names.
    given = dict.fromkeys(Path(os.path.abspath(path)) for path in paths)  # noqa: PTH100
    bases = _bases_by_name(given)
    found: dict[Path, File] = {}
    for path in given:
        for file_path in _files_at(path):
            name = tidy_name(file_path.relative_to(bases[path.name]).as_posix())
            found.setdefault(file_path, File.on_disk(file_path, name))
    return list(found.values())


def tidy_name(name: str) -> str:
    r"""macOS spells accents apart from their letters, and Windows turns its slashes.

    A byte that is no text is spelt out, so that names that differ only there stay apart.

    >>> tidy_name("May\\M\udcfcller.jpg")
    'May/M%xfcller.jpg'
    """
    printable = UNDECODED.sub(_spelt_out, name)
    return unicodedata.normalize("NFC", printable).replace("\\", "/")


def _spelt_out(undecoded: re.Match[str]) -> str:
    # Without the x, %e2 would be read as embryo 2.
    return f"%x{ord(undecoded[0]) ^ BYTE_ESCAPE:02x}"


def _bases_by_name(paths: Iterable[Path]) -> dict[str, Path]:
    """The folder that names start from. Namesakes keep the folders that tell them apart."""
    namesakes = defaultdict(list)
    for path in paths:
        namesakes[path.name].append(path)
    return {
        name: Path(os.path.commonpath(group)) if len(group) > 1 else group[0].parent
        for name, group in namesakes.items()
    }


def _files_at(path: Path) -> list[Path]:
    if not path.exists():
        raise UserError(f"There is no file or folder at {path}.")
    entries = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [entry for entry in entries if entry.is_file()]
