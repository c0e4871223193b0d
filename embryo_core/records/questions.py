"""What only a person can settle, and what they answered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from embryo_core.common.errors import UserError
from embryo_core.common.files import digest_of
from embryo_core.common.text import first_few

MOST_SHOWN = 10
ID_DIGITS = 8

Answers = Mapping[str, str]
"""A choice for each question's id or, for all the questions of a topic at once, for the topic."""


class Topic(StrEnum):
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


class Choice(StrEnum):
    """The usual answers. One that picks from several has a number after it."""

    SAME = "same"
    OTHER = "other"
    NEW = "new"
    ADD = "add"
    SKIP = "skip"
    KEEP = "keep"
    SHEET = "sheet"
    YES = "yes"


@dataclass(frozen=True)
class Question:
    topic: Topic
    text: str
    choices: Mapping[str, str]
    """Each answer, and what it means."""
    default: str | None = None
    """The answer that changes nothing, if the work can go on with that."""

    @cached_property
    def id(self) -> str:
        """It follows from the text, so that an answer holds only while the case is the same."""
        return f"{self.topic}-{digest_of(self.text.encode())[:ID_DIGITS]}"

    def __str__(self) -> str:
        """With the options that answer it."""
        options = [
            f"  --answer {self.id}={choice}  {meaning}"
            for choice, meaning in self.choices.items()
            if choice != self.default
        ]
        kept = " The record was kept." if self.default else ""
        return "\n".join([self.text + kept, *options])


class UnansweredError(UserError):
    """Nothing was changed, since these have no answer yet."""

    def __init__(self, questions: Sequence[Question]) -> None:
        super().__init__("\n".join(listed(questions)))
        self.questions = questions


class Questions:
    """Notes each question that comes up, and looks up its answer."""

    def __init__(self, answers: Answers | None = None) -> None:
        self.answers = answers or {}
        self.asked: dict[str, Question] = {}

    def ask(
        self, topic: Topic, text: str, choices: Mapping[str, str], default: str | None = None
    ) -> str:
        """The answer. If there is none and no default, it raises UnansweredError."""
        question = Question(topic, text, choices, default)
        self.asked.setdefault(question.id, question)
        answer = self.answer_to(question) or default
        if answer is None:
            raise UnansweredError([question])
        return answer

    def answer_to(self, question: Question) -> str | None:
        given = (self.answers.get(question.id), self.answers.get(question.topic))
        return next((answer for answer in given if answer in question.choices), None)

    @property
    def unanswered(self) -> list[Question]:
        """Those that hold up the work."""
        return [question for question in self._left() if question.default is None]

    @property
    def defaulted(self) -> list[Question]:
        return [question for question in self._left() if question.default is not None]

    def _left(self) -> list[Question]:
        return [question for question in self.asked.values() if self.answer_to(question) is None]


def listed(questions: Sequence[Question]) -> list[str]:
    """The first few with their options, and how to answer many at once."""
    lines = first_few([str(question) for question in questions], MOST_SHOWN)
    topics = [question.topic for question in questions]
    for topic in dict.fromkeys(topics):
        if topics.count(topic) > 1:
            lines.append(f"--answer {topic}=CHOICE answers every {topic} question.")
    return lines
