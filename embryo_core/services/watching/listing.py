"""List a folder's files, and tell which are finished. Nothing in it is written, or linked to."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from embryo_core.common import limits
from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.files import File
from embryo_core.intake.archives import CLUTTER, HIDDEN_PREFIXES
from embryo_core.intake.batches import NOTE_SUFFIXES
from embryo_core.intake.files import tidy_name
from embryo_core.intake.media.recordings import DATABASE_SUFFIX, VIDEO_SUFFIXES
from embryo_core.storage import originals
from embryo_core.storage.watched_files import Version, mark_of

# SQLite may keep a database's latest rows in this file beside it.
LOG_ENDING = "-wal"
PASSED_OVER = (*NOTE_SUFFIXES, ".tmp", ".part", ".partial", ".filepart", ".crdownload", ".lock")
# How a picture begins, and what stands at its end once it is whole.
PICTURE_ENDS = {b"\xff\xd8": b"\xff\xd9", b"\x89P": b"IEND"}
END_BYTES = 64
TEXT_TABLES = (".csv", ".tsv")
LINE_ENDS = (b"\n", b"\r")
DIGESTS_KEPT = 20_000
# Some pictures never get their end, and some copies have broken off for good.
SECONDS_FOR_AN_END = 120
SQLITE_START = b"SQLite format 3\0"
SQLITE_HEADER_BYTES = 32
LARGEST_SQLITE_PAGE = 65_536
# The tags by which Windows tells its two kinds of link.
WINDOWS_LINKS = (0xA0000003, 0xA000000C)


class FolderFile(NamedTuple):
    path: str
    name: str
    """From the watched folder's own name on, as `embryo import FOLDER` has it."""
    mark: str
    version: Version
    arrived: float
    """When it was last written or moved. A copy may have kept an earlier time of writing."""

    @property
    def file(self) -> File:
        return File.on_disk(Path(self.path), self.name)

    @property
    def directory(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def inner_path(self) -> list[str]:
        """Its folders inside the watched one, and its own name."""
        return self.name.split("/")[1:]

    @property
    def is_video(self) -> bool:
        return self.name.lower().endswith(VIDEO_SUFFIXES)

    @property
    def is_database(self) -> bool:
        return self.name.lower().endswith(DATABASE_SUFFIX)

    @property
    def seconds_since_written(self) -> float:
        """A share's clock may be ahead of ours."""
        return abs(time.time() - self.version.modified / 1e9)


def list_files(folder: Path, closed: list[str]) -> list[FolderFile]:
    """It raises OSError if the folder cannot be read. Any such inside are added to `closed`."""
    return list(_files_in(str(folder), tidy_name(folder.name) or "drive", closed))


def is_unchanged(file: FolderFile) -> bool:
    try:
        return _version(file.path, os.lstat(file.path)) == file.version
    except OSError:
        return False


def content_of(file: FolderFile) -> str:
    """Its digest, or nothing if it cannot be read. A database is too big to read at each look."""
    if file.is_database:
        return mark_of(*file.version)
    try:
        return _digest(file)
    except UnusablePictureError:
        return ""


def is_finished(file: FolderFile, can_wait: bool) -> bool:
    """Whether it is as it was listed, and whole. It raises OSError if it cannot be opened.

    A database is written for days on end, and can be read meanwhile. A table with no final
    newline may have stopped in its last cell, and so waits if there is a later look to wait for.
    """
    if not (file.is_database or is_unchanged(file)):
        return False
    with Path(file.path).open("rb") as stream:
        start = stream.read(SQLITE_HEADER_BYTES)
        size = stream.seek(0, os.SEEK_END)
        stream.seek(max(size - END_BYTES, 0))
        end = stream.read()
    if start.startswith(SQLITE_START):
        is_whole = size >= _size_of_database(start)
    elif can_wait and file.name.lower().endswith(TEXT_TABLES):
        # In UTF-16, a zero follows it.
        is_whole = end.rstrip(b"\0").endswith(LINE_ENDS)
    else:
        is_whole = size > 0 and PICTURE_ENDS.get(start[:2], b"") in end
    is_abandoned = file.seconds_since_written > SECONDS_FOR_AN_END and is_unchanged(file)
    return is_whole or is_abandoned


@lru_cache(DIGESTS_KEPT)
def _digest(file: FolderFile) -> str:
    return originals.digest_only(file.file, limits.VIDEO_BYTES)


def _files_in(directory: str, name: str, closed: list[str]) -> Iterator[FolderFile]:
    with os.scandir(directory) as listing:
        entries = [entry for entry in listing if not _is_passed_over(entry)]
    for entry in entries:
        inner = f"{name}/{entry.name if entry.name.isascii() else tidy_name(entry.name)}"
        try:
            status = entry.stat(follow_symlinks=False)
            if getattr(status, "st_reparse_tag", 0) in WINDOWS_LINKS:
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _files_in(entry.path, inner, closed)
            elif entry.is_file(follow_symlinks=False):
                version = _version(entry.path, status)
                yield FolderFile(entry.path, inner, mark_of(entry.path), version, status.st_ctime)
        except FileNotFoundError:
            continue
        except OSError:
            closed.append(inner)


def _is_passed_over(entry: os.DirEntry[str]) -> bool:
    name = entry.name.lower()
    if name.startswith(HIDDEN_PREFIXES) or name in CLUTTER:
        return True
    return name.endswith(PASSED_OVER) and not entry.is_dir()


def _version(path: str, status: os.stat_result) -> Version:
    if path.lower().endswith(DATABASE_SUFFIX):
        with suppress(FileNotFoundError):
            log = os.lstat(path + LOG_ENDING)
            if log.st_size:
                modified = max(status.st_mtime_ns, log.st_mtime_ns)
                return Version(status.st_size + log.st_size, modified)
    return Version(status.st_size, status.st_mtime_ns)


def _size_of_database(header: bytes) -> int:
    """As https://sqlite.org/fileformat.html has it."""
    page_size, pages = int.from_bytes(header[16:18]), int.from_bytes(header[28:32])
    return pages * (LARGEST_SQLITE_PAGE if page_size == 1 else page_size)
