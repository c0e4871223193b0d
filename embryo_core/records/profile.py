"""What a lab has taught of its files, so that nothing is asked twice."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from embryo_core.common.text import fold

AROUND_COLON = re.compile(r" ?: ?")


class Topic(StrEnum):
    """What a question, or a lesson, is about."""

    COLUMN = "column"
    VALUE = "value"
    SCALE = "scale"
    """Which end of a numeric grade is best."""
    DATES = "dates"
    """The order of day, month and year."""
    ENCODING = "encoding"
    BLANKS = "blanks"
    """Whether a row with no patient is of the one above."""
    NAMES = "names"
    """What the parts of a file's name mean."""
    SERIES = "series"
    """Whether pictures that look alike are of one embryo."""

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


def _key(topic: Topic, subject: str) -> tuple[Topic, str]:
    """Punctuation is nothing in a header, but "+" and "-" are two values."""
    if topic in (Topic.VALUE, Topic.NAMES, Topic.SERIES):
        return topic, AROUND_COLON.sub(":", " ".join(subject.casefold().split()))
    return topic, fold(subject) or subject
