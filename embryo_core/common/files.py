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


@dataclass(frozen=True, eq=False, slots=True)
class File:
    name: str
    """The path as the user knows it, with forward slashes."""
    open: Callable[[], IO[bytes]]

    @classmethod
    def on_disk(cls, path: Path, name: str = "") -> "File":
        return cls(name or path.name, lambda: path.open("rb"))

    @classmethod
    def in_memory(cls, name: str, data: bytes) -> "File":
        return cls(name, partial(io.BytesIO, data))

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name)

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def chunks(self, limit: int = limits.PICTURE_BYTES) -> Iterator[bytes]:
        size = 0
        try:
            with self.open() as stream:
                while chunk := stream.read(1 << 18):
                    if (size := size + len(chunk)) > limit:
                        raise UnusablePictureError(
                            f"The file is larger than {limit // limits.MEGABYTE} MB."
                        )
                    yield chunk
        except UNREADABLE as error:
            raise UnusablePictureError(
                "The file cannot be read: it is damaged, locked or gone."
            ) from error

    def read(self, limit: int = limits.PICTURE_BYTES) -> bytes:
        return b"".join(self.chunks(limit))


def digest_of(data: bytes) -> str:
    """The SHA-256 by which originals, weights and heads are known."""
    return hashlib.sha256(data).hexdigest()
