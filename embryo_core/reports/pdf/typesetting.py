"""Text in any script, broken into lines. Each line is runs in one font, from left to right."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from fontTools.unicodedata import script as script_of
from fpdf.bidi import BidiParagraph
from fpdf.enums import TextDirection

from embryo_core.reports.pdf.typefaces import Typeface, typeface_for, usual

# Unicode's codes for digits, spaces and punctuation, and for accents and joiners.
NO_SCRIPT = "Zyyy"
AS_THE_LETTER_BEFORE = "Zinh"
JOINERS = "\u200c\u200d"
ISOLATE, END_OF_ISOLATE = "\u2068", "\u2069"
RIGHT_TO_LEFT_CLASSES = ("R", "AL", "AN")
NO_BREAK_SPACE = "\u00a0"
LONGEST_UNBROKEN = 40
WORD = re.compile(r" *[^ ]+")
NOT_PLAIN = re.compile(r"[^ -ɏ–—‘’“”…]")


class Run(NamedTuple):
    text: str
    typeface: Typeface
    script: str
    level: int
    """Of Unicode's bidirectional algorithm. An odd one is read from the right."""

    @property
    def needs_shaping(self) -> bool:
        """Shaping is slow, and plain Latin letters do without it."""
        return bool(self.level % 2 or NOT_PLAIN.search(self.text))

    @property
    def width(self) -> float:
        """In units of the font's size."""
        return self.typeface.width(self.text, self.needs_shaping)


def isolated(text: str) -> str:
    """A name or a note, so that its direction does not reorder the words around it."""
    return "\n".join(f"{ISOLATE}{line}{END_OF_ISOLATE}" for line in text.splitlines())


def unbroken(text: str) -> str:
    """A few words that are better kept on one line."""
    return text.replace(" ", NO_BREAK_SPACE) if len(text) <= LONGEST_UNBROKEN else text


def lines_of(text: str, width: float, bold: bool, from_right: bool) -> Iterator[list[Run]]:
    """All of the text, in lines no wider than `width`, which is in units of the font's size."""
    for paragraph in unicodedata.normalize("NFC", text).splitlines():
        letters, levels = _drawn_letters(paragraph, from_right)
        for start, end in _breaks(letters, width, bold):
            yield _from_left_to_right(_runs(letters[start:end], levels[start:end], bold))


def _drawn_letters(paragraph: str, from_right: bool) -> tuple[str, list[int]]:
    """Without the characters that only steer the direction, and with each letter's level."""
    paragraph = "".join(" " if unicodedata.category(each) == "Cc" else each for each in paragraph)
    levels = [0] * len(paragraph)
    if from_right or any(unicodedata.bidirectional(c) in RIGHT_TO_LEFT_CLASSES for c in paragraph):
        direction = TextDirection.RTL if from_right else TextDirection.LTR
        ordered = BidiParagraph(paragraph, direction, preserve_bn_chars=True)
        levels = [each.embedding_level for each in ordered.get_characters_with_embedding_level()]
    drawn = [
        (letter, level)
        for letter, level in zip(paragraph, levels, strict=True)
        if letter in JOINERS or unicodedata.category(letter) != "Cf"
    ]
    return "".join(letter for letter, _ in drawn), [level for _, level in drawn]


def _breaks(letters: str, width: float, bold: bool) -> Iterator[tuple[int, int]]:
    """Where each line starts and ends."""

    def width_of(start: int, end: int) -> float:
        return sum(run.width for run in _runs(letters[start:end], [0] * (end - start), bold))

    def pieces() -> Iterator[tuple[int, int]]:
        """Words, each with the space before it. One too long for a line comes letter by letter."""
        for word in WORD.finditer(letters):
            if width_of(*word.span()) <= width:
                yield word.span()
            else:
                ends = [
                    end for end in range(word.start() + 1, word.end()) if _may_part(letters, end)
                ]
                yield from zip([word.start(), *ends], [*ends, word.end()], strict=True)

    line_start, filled = 0, 0.0
    for start, end in pieces():
        needed = width_of(start, end)
        if filled and filled + needed > width:
            yield line_start, start
            line_start, filled = end - len(letters[start:end].lstrip(" ")), 0
        filled += needed
    yield line_start, len(letters.rstrip(" "))


def _may_part(letters: str, position: int) -> bool:
    """A letter keeps its accents and vowel signs."""
    return not unicodedata.category(letters[position]).startswith(("M", "Cf"))


def _runs(letters: str, levels: Sequence[int], bold: bool) -> list[Run]:
    """In the order of reading, and each as long as its font, script and direction allow."""
    letters = letters.replace(NO_BREAK_SPACE, " ")
    if letters.isascii() and not any(levels):
        return [Run(letters, usual(bold), "Latn", 0)] if letters else []
    runs: list[Run] = []
    places = zip(letters, _scripts(letters), levels, strict=True)
    for (script, level), group in groupby(places, key=lambda place: place[1:]):
        word = "".join(letter for letter, _, _ in group)
        for text, typeface in _in_typefaces(word, script, bold):
            last = runs[-1] if runs else None
            is_alike = last and (last.typeface, last.level) == (typeface, level)
            if last and is_alike and script in (last.script, NO_SCRIPT):
                runs[-1] = last._replace(text=last.text + text)
            else:
                runs.append(Run(text, typeface, script, level))
    return runs


def _scripts(letters: str) -> Iterator[str]:
    script = NO_SCRIPT
    for letter in letters:
        if script_of(letter) != AS_THE_LETTER_BEFORE:
            script = script_of(letter)
        yield script


def _in_typefaces(word: str, script: str, bold: bool) -> Iterator[tuple[str, Typeface]]:
    """A letter that no font has is printed as its code, so that a name never loses one unseen."""
    # A space or a comma is not to be drawn coarsely for the sake of the sign beside it.
    if script != NO_SCRIPT and (typeface := typeface_for(word, script, bold)):
        yield word, typeface
        return
    for letter in word:
        if typeface := typeface_for(letter, script, bold):
            yield letter, typeface
        else:
            yield f"[U+{ord(letter):04X}]", usual(bold)


def _from_left_to_right(runs: list[Run]) -> list[Run]:
    """Rule L2 of the bidirectional algorithm: from the highest level down, turn each stretch."""
    for level in range(max((run.level for run in runs), default=0), 0, -1):
        turned: list[Run] = []
        for is_within, group in groupby(runs, key=partial(_is_at_least, level)):
            stretch = list(group)
            turned += reversed(stretch) if is_within else stretch
        runs = turned
    return runs


def _is_at_least(level: int, run: Run) -> bool:
    return run.level >= level
