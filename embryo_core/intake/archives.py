"""List the files in ZIP archives. Nothing is ever unpacked to disk."""

import io
import os
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import PurePosixPath

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.common.files import UNREADABLE, File
from embryo_core.common.problems import FileProblem
from embryo_core.common.text import natural
from embryo_core.intake.files import tidy_name
from embryo_core.intake.zip_names import names_of

CLUTTER = {"__macosx", "thumbs.db", "desktop.ini"}
# Hidden files, and the locks that Office keeps beside an open file.
HIDDEN_PREFIXES = (".", "~$")
# A bit in an entry's flags.
HAS_PASSWORD = 0x1
READABLE_METHODS = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA}
# By their numbers in the ZIP specification. Windows packs large folders with Deflate64.
OTHER_METHODS = {
    1: "Shrink",
    6: "Implode",
    9: "Deflate64",
    93: "Zstandard",
    95: "XZ",
    96: "WinZip's JPEG method",
    98: "PPMd",
}
# What a packer writes for a letter that its code page lacks.
LOST_LETTER = "?"


def unpack(files: Iterable[File], problems: list[str]) -> list[File]:
    """Replace archives by their entries and drop what operating systems leave behind."""
    return sorted(_unpack(files, problems, depth=0), key=lambda file: natural(file.name))


def _unpack(files: Iterable[File], problems: list[str], depth: int) -> Iterator[File]:
    for file in files:
        if _is_clutter(file.path):
            continue
        if file.suffix != ".zip":
            yield file
            continue
        try:
            yield from _unpack(_files_in(file, depth), problems, depth + 1)
        except UserError as error:
            problems.append(FileProblem(f"{file.name}: {error}", file.name))
        except (*UNREADABLE, ValueError):
            problems.append(
                FileProblem(f"{file.name}: The archive is damaged or is not a ZIP.", file.name)
            )


def _is_clutter(path: PurePosixPath) -> bool:
    # The outermost folder is the one that was given, so it may be hidden.
    is_in_hidden_folder = any(folder.startswith(".") for folder in path.parts[1:-1])
    if is_in_hidden_folder or path.name.startswith(HIDDEN_PREFIXES):
        return True
    return any(part.lower() in CLUTTER for part in path.parts)


def _files_in(file: File, depth: int) -> list[File]:
    """An archive's entries, as if it were a folder. `depth` counts the archives around it."""
    if depth >= limits.ARCHIVE_DEPTH:
        raise UserError(f"Archives may be nested {limits.ARCHIVE_DEPTH} deep at most.")
    # An inner archive needs seeking, which a compressed entry does by starting again.
    stream = io.BytesIO(file.read(limits.INNER_ARCHIVE_BYTES)) if depth else file.open()
    packed_size = stream.seek(0, os.SEEK_END)
    archive = zipfile.ZipFile(stream)
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    _check_entries(entries, packed_size)

    paths = list(map(_path_of, names_of(entries)))
    _check_paths(paths)
    folder = file.path.with_suffix("")
    # An archive is usually named after the one folder in it.
    if all(path.parts[:1] == (folder.name,) or _is_clutter(path) for path in paths):
        folder = folder.parent
    return [
        File((folder / path).as_posix(), partial(archive.open, entry))
        for path, entry in zip(paths, entries, strict=True)
    ]


def _check_entries(entries: list[zipfile.ZipInfo], packed_size: int) -> None:
    if len(entries) > limits.ARCHIVE_ENTRIES:
        raise UserError(f"The archive holds more than {limits.ARCHIVE_ENTRIES:,} files.")
    unpacked_size = sum(entry.file_size for entry in entries)
    if unpacked_size > max(packed_size * limits.ARCHIVE_SWELLING, limits.SHEET_BYTES):
        raise UserError(f"The archive unpacks to over {limits.ARCHIVE_SWELLING} times its size.")
    if any(entry.flag_bits & HAS_PASSWORD for entry in entries):
        raise UserError("The archive has a password. Unpack it first.")
    for entry in entries:
        _check_method(entry)


def _check_method(entry: zipfile.ZipInfo) -> None:
    if entry.compress_type not in READABLE_METHODS:
        method = OTHER_METHODS.get(entry.compress_type, f"method {entry.compress_type}")
        raise UserError(
            f"The archive is compressed with {method}, which cannot be read here."
            " Unpack it first, or pack it again with plain Deflate."
        )


def _check_paths(paths: list[PurePosixPath]) -> None:
    """Refuse files that nothing tells apart any more: they may be of different patients."""
    for path, count in Counter(path for path in paths if LOST_LETTER in str(path)).items():
        if count > 1:
            raise UserError(
                f'{count} files are named "{path}", because letters were lost in packing.'
                " Pack them again with Unicode names."
            )


def _path_of(name: str) -> PurePosixPath:
    """The entry's path, without any part that would lead out of the archive."""
    parts = tidy_name(name).split("/")
    return PurePosixPath("/".join(part for part in parts if part not in ("", ".", "..")))
