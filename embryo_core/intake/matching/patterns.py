"""A lab's own way of naming files, such as `#_{patient#}_W{embryo#}_z{plane}`.

A role in braces stands for letters and digits or, with `#`, for digits alone. So do `*` and `#`
for a part that means nothing, and `?` is any one character. The rest must be there as written.
"""

import re
from collections.abc import Sequence
from enum import StrEnum
from itertools import groupby
from pathlib import PurePosixPath
from typing import NamedTuple

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.records.profile import Lesson, Profile, Topic


class Role(StrEnum):
    PATIENT = "patient"
    CYCLE = "cycle"
    EMBRYO = "embryo"
    DAY = "day"
    PLANE = "plane"
    FRAME = "frame"


NUMBERS = {Role.DAY: "0?[1-9]", Role.PLANE: r"[+-]?\d{1,4}", Role.FRAME: r"\d{1,9}"}
DIGITS = r"\d+(?!\d)"
# It ends with its word, or where letters follow digits, as P12 does in P12C3.
WORD_END = r"(?:(?![^\W_])|(?<=\d)(?=[^\W\d_]))"
# As in van Dijk, O'Neil and Smith-Jones, unless the pattern uses them as separators.
WITHIN_SURNAMES = " '’-"
PLACEHOLDER = re.compile(r"(\{[^{}]*\}|\*|#)")
SPECIAL = re.compile(r"[{}*#]")
MOST_PLACEHOLDERS = 16
# A minus is a sign in F-15 and a_-15, and a separator in a-15.
PART = re.compile(
    r"(?:[fz][+-]|(?<=[_ ])[+-]|[^\W\d_]*)\d+|[^\W\d_]+",
    re.IGNORECASE,
)
LETTERS_THEN_NUMBER = re.compile(r"(?P<letters>[^\W\d_]*)(?P<number>[+-]?\d+)")
EMBRYO_WORDS = ("", "e", "emb", "embryo", "w", "well")
CAMERA_WORD = re.compile(r"img|image|dsc[nf]?|pxl|snap|capture|photo|pic", re.IGNORECASE)


class Part(NamedTuple):
    """A word or number in a file's path, which a user may mark."""

    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class NamePattern:
    """
    >>> NamePattern("#_{patient#}_W{embryo#}").read("May/20260102_4471_W03")
    {<Role.PATIENT: 'patient'>: '4471', <Role.EMBRYO: 'embryo'>: '03'}
    """

    def __init__(self, text: str) -> None:
        self.text = text.strip()
        pieces = PLACEHOLDER.split(self.text)
        self._roles = [_role_of(piece) for piece in pieces[1::2]]
        if not any(self._roles) or len(self._roles) > MOST_PLACEHOLDERS:
            raise UserError(
                f"A pattern of names has 1 to {MOST_PLACEHOLDERS} parts, with a role such as"
                ' "{patient}_{embryo}".'
            )
        if Role.EMBRYO not in self._roles and {Role.PLANE, Role.FRAME}.intersection(self._roles):
            raise UserError("Mark the embryo too, so that its planes or frames can be gathered.")
        word = _word_expression("".join(pieces[::2]))
        expression = "".join(
            f"({_expression(piece, word)})" if position % 2 else _literal_expression(piece)
            for position, piece in enumerate(pieces)
        )
        self._expression = re.compile(expression, re.IGNORECASE)
        self.depth = self.text.count("/")
        """How many folders it reads."""

    @property
    def lesson(self) -> Lesson:
        """It replaces any other pattern for names of the same shape."""
        shape = PLACEHOLDER.sub(lambda found: "#" if _is_number(found[0]) else "*", self.text)
        return Lesson(Topic.NAMES, shape, self.text)

    def read(self, path: str) -> dict[Role, str] | None:
        """What the end of a path with no suffix gives for each role. None if it does not fit."""
        name = "/".join(path.split("/")[-self.depth - 1 :])
        found = self._expression.fullmatch(name) if len(name) <= limits.ID_LENGTH else None
        if found is None:
            return None
        values: dict[Role, str] = {}
        for role, numbered in groupby(enumerate(self._roles, 1), key=lambda pair: pair[1]):
            groups = [number for number, _ in numbered]
            if role:
                text = name[found.start(groups[0]) : found.end(groups[-1])]
                values[role] = f"{values[role]}_{text}" if role in values else text
        return values


def patterns_in(profile: Profile) -> list[NamePattern]:
    """The most exact first."""
    patterns = map(NamePattern, profile.answers(Topic.NAMES))
    return sorted(patterns, key=lambda pattern: pattern.lesson.subject.count("*"))


def parts_of(file_name: str) -> list[Part]:
    """
    >>> [part.text for part in parts_of("May/4471E3_F-15.jpg")]
    ['May', '4471', 'E3', 'F-15']
    """
    return [Part(found[0], found.start()) for found in PART.finditer(without_suffix(file_name))]


def pattern_of(file_name: str, roles: Sequence[Role | None]) -> NamePattern:
    """From an example, with a role or None for each of its parts.

    >>> pattern_of("May/Lee_4471_W03.jpg", [None, None, Role.PATIENT, Role.EMBRYO]).text
    '*_{patient#}_W{embryo#}'
    """
    path = without_suffix(file_name)
    marked = list(zip(parts_of(file_name), roles, strict=True))
    first_marked = next((part.start for part, role in marked if role), len(path))
    position = path.rfind("/", 0, first_marked) + 1
    pattern = ""
    for part, role in marked:
        if part.start >= position:
            pattern += SPECIAL.sub("?", path[position : part.start]) + _placeholder(part.text, role)
            position = part.end
    return NamePattern(pattern + SPECIAL.sub("?", path[position:]))


def without_suffix(file_name: str) -> str:
    return file_name.removesuffix(PurePosixPath(file_name).suffix)


def _placeholder(text: str, role: Role | None) -> str:
    numbered = LETTERS_THEN_NUMBER.fullmatch(text)
    if role in NUMBERS:
        if numbered is None or not re.fullmatch(NUMBERS[role], numbered["number"]):
            raise UserError(f'"{text}" does not give a {role} as a number.')
        return f"{numbered['letters']}{{{role}}}"
    if sign := re.search("[+-]", text):
        before, after = text[: sign.start()], text[sign.end() :]
        return f"{_placeholder(before, role) if before else ''}{sign[0]}{_placeholder(after, role)}"
    if role is Role.EMBRYO and numbered and numbered["letters"].lower() in EMBRYO_WORDS:
        return f"{numbered['letters']}{{{role}#}}"
    if role:
        return f"{{{role}#}}" if text.isdecimal() else f"{{{role}}}"
    if CAMERA_WORD.fullmatch(text):
        return text
    return "#" if text.isdecimal() else "*"


def _role_of(placeholder: str) -> Role | None:
    if not placeholder.startswith("{"):
        return None
    name = placeholder.strip("{}#").lower()
    try:
        return Role.EMBRYO if name == "well" else Role(name)
    except ValueError:
        raise UserError(f"{placeholder} is none of: {', '.join(Role)}.") from None


def _is_number(placeholder: str) -> bool:
    return "#" in placeholder or _role_of(placeholder) in NUMBERS


def _expression(placeholder: str, word: str) -> str:
    role = _role_of(placeholder)
    if role in NUMBERS:
        return rf"{NUMBERS[role]}(?!\d)"
    return DIGITS if "#" in placeholder else word


def _word_expression(separators: str) -> str:
    joiners = re.escape("".join(each for each in WITHIN_SURNAMES if each not in separators))
    more_words = rf"(?:(?<!\d)[{joiners}][^\W\d_]+){{0,2}}?" if joiners else ""
    return rf"[^\W_]+?{more_words}{WORD_END}"


def _literal_expression(text: str) -> str:
    return ".".join(map(re.escape, text.split("?")))
