"""List the files in paths, folders and ZIP archives. Nothing is ever unpacked to disk."""

import io
import os
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.common.files import UNREADABLE, File
from embryo_core.common.text import natural

CLUTTER = {"__macosx", "thumbs.db", "desktop.ini"}
UTF8_NAMES = 0x800


def find_files(paths: Iterable[str | Path]) -> list[File]:
    """Every file at or under the paths, named from the folder that was given."""
    given = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))  # noqa: PTH100
    namesakes = Counter(path.name for path in given)
    found: dict[Path, File] = {}
    for path in given:
        if not path.exists():
            raise UserError(f"There is no file or folder at {path}.")
        base = path.parent
        if namesakes[path.name] > 1:
            base = Path(os.path.commonpath([other for other in given if other.name == path.name]))
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file():
                found.setdefault(file, File.on_disk(file, _tidy(file.relative_to(base).as_posix())))
    return list(found.values())


def unpack(files: Iterable[File], problems: list[str]) -> list[File]:
    """Replace archives by their entries and drop what operating systems leave behind."""
    return sorted(_unpack(files, problems, 0), key=lambda file: natural(file.name))


def _unpack(files: Iterable[File], problems: list[str], depth: int) -> Iterator[File]:
    for file in files:
        if _is_clutter(file.path):
            continue
        if file.suffix != ".zip":
            yield file
            continue
        try:
            yield from _unpack(_entries(file, depth), problems, depth + 1)
        except UserError as error:
            problems.append(f"{file.name}: {error}")
        except (*UNREADABLE, ValueError):
            problems.append(f"{file.name}: The archive is damaged or is not a ZIP.")


def _is_clutter(path: PurePosixPath) -> bool:
    hidden = path.name.startswith((".", "~$")) or any(p.startswith(".") for p in path.parts[1:])
    return hidden or any(part.lower() in CLUTTER for part in path.parts)


def _entries(file: File, depth: int) -> list[File]:
    if depth >= limits.ARCHIVE_DEPTH:
        raise UserError(f"Archives may be nested {limits.ARCHIVE_DEPTH} deep at most.")
    # An inner archive needs seeking, which a compressed entry does by starting again.
    stream = io.BytesIO(file.read(limits.INNER_ARCHIVE_BYTES)) if depth else file.open()
    size = stream.seek(0, os.SEEK_END)
    archive = zipfile.ZipFile(stream)
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    if len(entries) > limits.ARCHIVE_ENTRIES:
        raise UserError(f"The archive holds more than {limits.ARCHIVE_ENTRIES:,} files.")
    if sum(e.file_size for e in entries) > max(size * limits.ARCHIVE_SWELLING, limits.SHEET_BYTES):
        raise UserError(f"The archive unpacks to over {limits.ARCHIVE_SWELLING} times its size.")
    if any(entry.flag_bits & 1 for entry in entries):
        raise UserError("The archive has a password. Unpack it first.")
    folder = file.path.with_suffix("")
    names = [PurePosixPath(_entry_name(entry)) for entry in entries]
    # An archive is usually named after the one folder in it.
    if all(name.parts[:1] == (folder.name,) or _is_clutter(name) for name in names):
        folder = folder.parent
    return [
        File((folder / name).as_posix(), partial(archive.open, entry))
        for name, entry in zip(names, entries, strict=True)
    ]


def _entry_name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & UTF8_NAMES:
        # macOS and Info-ZIP write UTF-8 without the flag; Windows writes code page 437.
        as_utf8 = name.encode("cp437", "replace").decode("utf-8", "replace")
        name = name if "\ufffd" in as_utf8 else as_utf8
    return "/".join(part for part in _tidy(name).split("/") if part not in ("", ".", ".."))


def _tidy(name: str) -> str:
    """macOS spells accents apart from their letters, and Windows turns its slashes."""
    printable = name.encode(errors="replace").decode()
    return unicodedata.normalize("NFC", printable).replace("\\", "/")
