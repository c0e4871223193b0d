"""The name of an entry in a ZIP, in whichever way its packer wrote it."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress

# A bit in an entry's flags.
HAS_UTF8_NAME = 0x800
# The format's own code page. It has a character for every byte, so no two names become one.
CODE_PAGE = "cp437"
# An extra field starts with its kind and its length.
FIELD_HEADER = struct.Struct("<HH")
UNICODE_PATH = 0x7075
# Before its name, that field has its version and the checksum of the plain name.
UNICODE_PATH_HEADER = struct.Struct("<BI")
UNICODE_PATH_VERSION = 1


def name_of(entry: zipfile.ZipInfo) -> str:
    """Decoded without loss. zipfile itself reads the Unicode path only from Python 3.12 on."""
    if entry.flag_bits & HAS_UTF8_NAME:
        return entry.filename
    plain = entry.orig_filename.encode(CODE_PAGE)
    # macOS and Info-ZIP write UTF-8 without the flag.
    for name in (*_unicode_paths(entry, plain), plain):
        with suppress(UnicodeDecodeError):
            if name:
                return name.decode()
    return entry.filename


def _unicode_paths(entry: zipfile.ZipInfo, plain_name: bytes) -> Iterator[bytes]:
    """A path with another checksum is out of date: the entry was renamed after it was written."""
    header = UNICODE_PATH_HEADER.pack(UNICODE_PATH_VERSION, zlib.crc32(plain_name))
    for kind, content in _extra_fields(entry.extra):
        if kind == UNICODE_PATH and content.startswith(header):
            yield content.removeprefix(header)


def _extra_fields(extra: bytes) -> Iterator[tuple[int, bytes]]:
    while len(extra) >= FIELD_HEADER.size:
        kind, length = FIELD_HEADER.unpack_from(extra)
        end = FIELD_HEADER.size + length
        yield kind, extra[FIELD_HEADER.size : end]
        extra = extra[end:]
