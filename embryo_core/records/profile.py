"""What a lab has taught of its files, so that nothing is asked twice."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

AROUND_COLON = re.compile(r" ?: ?")
SPACING = re.compile(r"[\s_.-]+")
UNHEADED = "column {}"
"""What a column with no header is called, with its number."""


class Topic(StrEnum):
    """What a question, or a lesson, is about."""

    COLUMN = "column"
    VALUE = "value"
    SCALE = "scale"
    """Which end of a numeric grade is best."""
    DATES = "dates"
    """The order of day, month and year."""
    ENCODING = "encoding"
    WORKSHEET = "worksheet"
    """Whether one that is hidden, or names no embryo, is left out."""
    BLANKS = "blanks"
    """Whether a row with no patient is of the one above."""
    NAMES = "names"
    """What the parts of a file's name mean."""
    SERIES = "series"
    """Whether pictures that look alike are of one embryo."""

    BREAKS = "breaks"
    """Whether another embryo begins within a series."""
    FILES = "files"
    """Whether files that match no row are other embryos than the rows that match no file."""
    PATIENT = "patient"
    """Whether two ids that look alike are one patient's."""
    NAME = "name"
    """Which of two names or dates of birth is hers."""
    COHORT = "cohort"
    """Which cohort some embryos are of."""
    EMBRYO = "embryo"
    """Whether a row or file is of a stored embryo."""
    RECORD = "record"
    """Whether a sheet may overrule what is recorded."""
    TIME_LAPSE = "recording"
    """Whether an export may overrule a stored time-lapse, or its corrected clock."""
    MERGE = "merge"
    """Whether a correction may make one embryo of two."""


class Lesson(NamedTuple):
    topic: Topic
    subject: str
    """A header, "HEADER:TEXT" for a value, or the shape of a file's name."""
    answer: str

    @property
    def key(self) -> tuple[Topic, str]:
        return _key(self.topic, self.subject)

    @property
    def is_lasting(self) -> bool:
        """Not if it would reach further in other sheets: a word in any column, or a position."""
        if self.topic is Topic.VALUE:
            return ":" in self.subject
        is_position = re.fullmatch(UNHEADED.format(r"\d+"), self.subject)
        return not (self.topic is Topic.COLUMN and is_position)


class Profile:
    """Of two lessons on one subject, the later stands.

    >>> Profile([Lesson(Topic.COLUMN, "Destino", "fate")]).answer(Topic.COLUMN, "DESTINO")
    'fate'
    """

    def __init__(self, lessons: Iterable[Lesson] = ()) -> None:
        self._lessons = {lesson.key: lesson for lesson in lessons}

    def __iter__(self) -> Iterator[Lesson]:
        return iter(self._lessons.values())

    def __len__(self) -> int:
        return len(self._lessons)

    def __or__(self, later: "Profile") -> "Profile":
        return Profile([*self, *later])

    def answer(self, topic: Topic, subject: str) -> str | None:
        lesson = self._lessons.get(_key(topic, subject))
        return lesson.answer if lesson else None

    def answers(self, topic: Topic) -> list[str]:
        return [lesson.answer for lesson in self if lesson.topic is topic]

    def words(self) -> dict[str, str]:
        """Each of the lab's words in lower case, whatever its column, and what it means."""
        values = (lesson for lesson in self if lesson.topic is Topic.VALUE)
        return {each.subject.split(":", 1)[-1].strip().casefold(): each.answer for each in values}


def _key(topic: Topic, subject: str) -> tuple[Topic, str]:
    """Spacing is nothing in a header, but "PGT?" is not "PGT", and "+" and "-" are two values."""
    if topic in (Topic.VALUE, Topic.NAMES, Topic.SERIES):
        return topic, AROUND_COLON.sub(":", " ".join(subject.casefold().split()))
    return topic, SPACING.sub("", subject.casefold())
