"""The fonts that ship with the product, and which of them prints a word.

No system font is looked for, and nothing is unpacked to disk. docs/printing.md says where each
font comes from.
"""

import zipfile
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import uharfbuzz as harfbuzz
from fontTools import unicodedata
from pymupdf_fonts import myfont

FOLDER = Path(__file__).with_name("fonts")
# By Unicode's code for the script, those whose Noto font is not "NotoSans" and the script's name.
NOTO_NAMES = {"Tibt": "NotoSerifTibetan", "Nkoo": "NotoSansNKo", "Mtei": "NotoSansMeeteiMayek"}
# For what neither FiraGO nor the script's own font has, best first. Unifont is coarse.
LAST_RESORTS = (
    "NotoSans-Regular.ttf",
    "wqy-microhei.ttc",
    "unifont_jp.otf",
    "unifont_upper.otf",
)


class Typeface:
    """One font, which is shared by all threads and never changes."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        self._face = harfbuzz.Face(harfbuzz.Blob(content))
        self._font = harfbuzz.Font(self._face)

    def has(self, text: str) -> bool:
        return all(self._font.get_nominal_glyph(ord(letter)) for letter in text)

    def width(self, text: str, shaped: bool) -> float:
        """In units of the font's size. Shaping joins, reorders and kerns the letters."""
        if not shaped:
            glyphs = map(self._font.get_nominal_glyph, map(ord, text))
            return float(sum(map(self._font.get_glyph_h_advance, glyphs)) / self._face.upem)
        buffer = harfbuzz.Buffer()
        buffer.add_str(text)
        buffer.guess_segment_properties()
        harfbuzz.shape(self._font, buffer)
        return float(sum(glyph.x_advance for glyph in buffer.glyph_positions) / self._face.upem)

    def cut_down_to(self, letters: Iterable[str]) -> bytes:
        """A font of only these letters and their joined forms. fpdf2 reads a whole one slowly."""
        wanted = harfbuzz.SubsetInput()
        wanted.unicode_set.update({ord(letter) for letter in letters})
        wanted.flags = harfbuzz.SubsetFlags.NO_HINTING | harfbuzz.SubsetFlags.NOTDEF_OUTLINE
        return bytes(harfbuzz.subset(self._face, wanted).blob.data)


@cache
def usual(bold: bool) -> Typeface:
    """FiraGO, which has Latin, Greek, Cyrillic, Arabic, Hebrew, Thai and more."""
    name = "figbo" if bold else "figo"
    return Typeface(name, myfont(name))


def typeface_for(text: str, script: str, bold: bool) -> Typeface | None:
    """The best that has all of the text, since letters of two fonts do not join."""
    return next((typeface for typeface in _candidates(script, bold) if typeface.has(text)), None)


def _candidates(script: str, bold: bool) -> Iterator[Typeface]:
    """Each is read only once those before it have failed."""
    yield usual(bold)
    family = NOTO_NAMES.get(script) or f"NotoSans{unicodedata.script_name(script)}"
    for name in (f"{family.replace(' ', '').replace('_', '')}-Regular.ttf", *LAST_RESORTS):
        if name in _archives():
            yield _unpacked(name)


@cache
def _archives() -> dict[str, Path]:
    """The archive that holds each font."""
    found: dict[str, Path] = {}
    for path in FOLDER.glob("*.zip"):
        with zipfile.ZipFile(path) as archive:
            found |= dict.fromkeys(archive.namelist(), path)
    return found


@cache
def _unpacked(name: str) -> Typeface:
    with zipfile.ZipFile(_archives()[name]) as archive:
        return Typeface(Path(name).stem.lower(), archive.read(name))
