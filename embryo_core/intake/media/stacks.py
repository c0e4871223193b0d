"""Keep the focal planes of one frame in one file, as a ZIP of its JPEGs.

A dish has over 100,000 of them, and a file for each would take minutes to store or back up.
"""

import io
import zipfile
from collections.abc import Mapping
from functools import lru_cache

from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.files import UNREADABLE, File
from embryo_core.intake.media.pixels import HALF_WRITTEN

# The default depends on the operating system, and the same planes must give the same bytes.
MADE_ON_UNIX = 3


def packed(jpegs: Mapping[int, bytes]) -> bytes:
    """`jpegs` are by focal plane.

    >>> plane_of(File.in_memory("stack", packed({-15: b"low", 0: b"middle"})), -15)
    b'low'
    """
    stack = io.BytesIO()
    with zipfile.ZipFile(stack, "w") as archive:
        for plane in sorted(jpegs):
            entry = zipfile.ZipInfo(_name(plane))
            entry.create_system = MADE_ON_UNIX
            archive.writestr(entry, jpegs[plane])
    return stack.getvalue()


def packed_size(lengths: Mapping[int, int]) -> int:
    """Of a stack whose planes have so many bytes.

    >>> packed_size({-15: 3, 0: 6}) == len(packed({-15: b"low", 0: b"middle"}))
    True
    """
    return _size_when_empty(tuple(lengths)) + sum(lengths.values())


@lru_cache(maxsize=64)
def _size_when_empty(planes: tuple[int, ...]) -> int:
    return len(packed(dict.fromkeys(planes, b"")))


def plane_of(stack: File, plane: int) -> bytes:
    try:
        with stack.open() as stream, zipfile.ZipFile(stream) as archive:
            return archive.read(_name(plane))
    except (KeyError, *UNREADABLE) as error:
        raise UnusablePictureError(HALF_WRITTEN) from error


def _name(plane: int) -> str:
    return f"F{plane}.jpg"
