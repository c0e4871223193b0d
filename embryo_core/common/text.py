"""Small things done to text."""

import re
from collections.abc import Sequence

NOT_LETTER_OR_DIGIT = re.compile(r"[\W_]+")


def counted(count: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "embryo"), counted(1200, "embryo")
    ('1 embryo', '1,200 embryos')
    """
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def capitalised(text: str) -> str:
    """With a capital first letter. Unlike `str.capitalize`, it leaves "PGT" as it is."""
    return text[:1].upper() + text[1:]


def sentences(*parts: str | None) -> str:
    """Join those of the sentences that are there.

    >>> sentences("It is frozen.", "", None, "Ask us.")
    'It is frozen. Ask us.'
    """
    return " ".join(part for part in parts if part)


def first_few(lines: list[str], most: int) -> list[str]:
    """Cut a long list short, and say so.

    >>> first_few(["a", "b", "c"], 1)
    ['a', 'And 2 more.']
    """
    if len(lines) <= most:
        return lines
    return [*lines[:most], f"And {len(lines) - most} more."]


def all_of(names: Sequence[str]) -> str:
    """A whole list within a sentence.

    >>> all_of(["a", "b", "c"]), all_of(["a"])
    ('a, b and c', 'a')
    """
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def some_of(names: Sequence[str], most: int = 4, separator: str = ", ") -> str:
    """A long list within a sentence.

    >>> some_of(["a", "b", "c"], 2)
    'a, b and 1 more'
    """
    listed = separator.join(names[:most])
    return f"{listed} and {len(names) - most:,} more" if len(names) > most else listed


def fold(header: str) -> str:
    """Headers are the same in any letter case, spacing or punctuation.

    >>> fold("Patient_ID") == fold("patient id")
    True
    """
    return NOT_LETTER_OR_DIGIT.sub("", header.casefold())


def natural(text: str) -> list[tuple[int, str]]:
    """A sort key that reads digits as numbers.

    >>> sorted(["E10", "e2"], key=natural)
    ['e2', 'E10']
    """
    key = []
    for position, part in enumerate(re.split(r"([0-9]+)", text.casefold())):
        is_number = position % 2 == 1
        if is_number:
            # By length and then by digits, since `int` refuses a very long number.
            digits = part.lstrip("0")
            key.append((len(digits), digits))
        else:
            key.append((0, part))
    return key
