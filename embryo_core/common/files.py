"""A file, wherever it lies: on disk, in an archive or in an upload."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from embryo_core.common import limits
from embryo_core.common.errors import UnusablePictureError

# What zipfile raises for a damaged, locked or oddly packed entry.
UNREADABLE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError, NotImplementedError)
CHUNK_BYTES = 256 * 1024


@dataclass(frozen=True, eq=False, slots=True)
class File:
    """A name, and a way to get at the bytes when they are needed.

    >>> file = File.in_memory("P1/E3.JPG", b"pixels")
    >>> file.suffix, file.read()
    ('.jpg', b'pixels')
    """

    name: str
    """The path as the user knows it, with forward slashes."""
    open: Callable[[], IO[bytes]]
    """Gives a new stream each time."""
    location: Path | None = None
    """For a reader that needs it on disk, if that is where it lies."""

    @classmethod
    def on_disk(cls, path: Path, name: str = "") -> "File":
        """The file at a path. Unless it is given a name, it has the path's last part."""
        return cls(name or path.name, lambda: path.open("rb"), path)

    @classmethod
    def in_memory(cls, name: str, data: bytes) -> "File":
        return cls(name, partial(io.BytesIO, data))

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name)

    @property
    def suffix(self) -> str:
        """In lower case, with its dot."""
        # As `path.suffix`, which is too slow to ask of every file many times over.
        stem, _, ending = self.name.rpartition("/")[2].rpartition(".")
        return f".{ending.lower()}" if stem and ending else ""

    def chunks(self, limit: int = limits.PICTURE_BYTES) -> Iterator[bytes]:
        """The bytes, piece by piece. It raises if they cannot be read or are more than `limit`."""
        size = 0
        try:
            with self.open() as stream:
                while chunk := stream.read(CHUNK_BYTES):
                    size += len(chunk)
                    if size > limit:
                        raise UnusablePictureError(
                            f"The file is larger than {limit // limits.MEGABYTE} MB."
                        )
                    yield chunk
        except UNREADABLE as error:
            raise UnusablePictureError(
                "The file cannot be read: it is damaged, locked or gone."
            ) from error

    def read(self, limit: int = limits.PICTURE_BYTES) -> bytes:
        """All the bytes at once. It raises as `chunks` does."""
        return b"".join(self.chunks(limit))


def digest_of(data: bytes) -> str:
    """The SHA-256 by which originals, weights and heads are known."""
    return hashlib.sha256(data).hexdigest()


def digest_of_file(path: Path) -> str:
    """As `digest_of`, without holding the file in memory."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
