"""The name of an entry in a ZIP, in whichever way its packer wrote it."""

import re
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress

# A bit in an entry's flags.
HAS_UTF8_NAME = 0x800
# The format's own code page. Read in it, other alphabets' letters can differ only in case.
CODE_PAGE = "cp437"
OTHER_ALPHABET = re.compile(rb"[\x80-\xff]{3}|[\x80-\xff]\\[\x80-\xff]")
# Words that are wholly in the letters of code page 866, which Russian Windows writes.
CYRILLIC_WORD = re.compile(rb"(?<![A-Za-z])[\x80-\xaf\xe0-\xf7]+(?![A-Za-z\\])")
# In East Asian code pages, a letter's second byte may be a Latin letter or a backslash.
UNKNOWN_LETTER = re.compile(rb"[\x80-\xff][@-~]?")
# An extra field starts with its kind and its length.
FIELD_HEADER = struct.Struct("<HH")
UNICODE_PATH = 0x7075
# Before its name, that field has its version and the checksum of the plain name.
UNICODE_PATH_HEADER = struct.Struct("<BI")
UNICODE_PATH_VERSION = 1


def names_of(entries: Sequence[zipfile.ZipInfo]) -> list[str]:
    """Names that differ stay different, whatever their code page."""
    names = list(map(_as_unicode, entries))
    unknown = b"/".join(name for name in names if isinstance(name, bytes))
    code_page: str | None = CODE_PAGE
    if OTHER_ALPHABET.search(unknown):
        code_page = "cp866" if CYRILLIC_WORD.sub(b"", unknown).isascii() else None
    return [name if isinstance(name, str) else _decoded(name, code_page) for name in names]


def _decoded(name: bytes, code_page: str | None) -> str:
    if code_page:
        return name.decode(code_page)
    return UNKNOWN_LETTER.sub(lambda found: b"%x" + found[0].hex().encode(), name).decode()


def _as_unicode(entry: zipfile.ZipInfo) -> str | bytes:
    """Or else its bytes. zipfile itself reads the Unicode path only from Python 3.12 on."""
    if entry.flag_bits & HAS_UTF8_NAME:
        return entry.filename
    plain = entry.orig_filename.encode(CODE_PAGE)
    # macOS and Info-ZIP write UTF-8 without the flag.
    for name in (*_unicode_paths(entry, plain), plain):
        with suppress(UnicodeDecodeError):
            if name:
                return name.decode()
    return plain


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
