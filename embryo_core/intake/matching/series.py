"""Numbered pictures that may be the frames or planes of one embryo, and not several embryos."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from embryo_core.common.text import natural, some_of
from embryo_core.intake.matching import names
from embryo_core.intake.matching.names import Clues
from embryo_core.intake.matching.patterns import CAMERA_WORD, NamePattern
from embryo_core.intake.media import pictures
from embryo_core.intake.media.likeness import breaks_in, look_like_a_series
from embryo_core.records import ids
from embryo_core.records.embryo import Picture
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Question, Questions

# Fewer frames are stills.
FEWEST_FRAMES = 8
FEWEST_IN_A_SERIES = 5
MOST_DIGITS = 9
# Once so many groups of one shape have shown different embryos, the rest are taken to.
GROUPS_LOOKED_AT = 8
TIME_POINT = re.compile(r"(?P<name>.*?)(?:^|[ _-])t(?P<number>\d{1,5})", re.IGNORECASE)
NUMBER = re.compile(r"(\d+)")
LETTERS = re.compile(r"[^\W\d_]+")
FRAMES = "frames"
PLANES = "planes"
EMBRYOS = "embryos"
SAME = "same"
CHOICES = {
    EMBRYOS: "Each is another embryo",
    FRAMES: "They are frames of one embryo",
    PLANES: "They are focal planes of one embryo",
}


class _Series(NamedTuple):
    name: str
    """What stands before the number that counts them."""
    members: list[Clues]
    """In order."""


def read_series(all_clues: Sequence[Clues], questions: Questions, listed: Collection[str]) -> None:
    """Give the pictures of a series one name, and each its frame or plane.

    `listed` has the `ids.file_key` of each file that a sheet gives a row of its own.
    """
    stills = [
        clues
        for clues in all_clues
        if clues.picture.frame is None and not clues.embryo_is_certain
        if clues.picture.file.suffix in pictures.SUFFIXES
    ]
    unlisted = [each for each in stills if ids.file_key(each.picture.file.name) not in listed]
    _read_time_points(unlisted, questions)
    unnamed = [
        clues
        for clues in unlisted
        if clues.picture.frame is None and not _ends_in_embryo(clues.name)
    ]
    for shape, group in _by_shape(unnamed).items():
        for series in _look_alikes(group):
            _settle(series, shape, questions)


def are_of_one_embryo(pattern: NamePattern, alike: list[Picture], questions: Questions) -> bool:
    """With no cycle in their names, pictures of one moment may be embryo 1 of two cycles."""
    text = (
        f"{some_of([picture.file.name for picture in alike])} give one patient and embryo, and no"
        " cycle. What are they, and others that are named like them?"
    )
    choices = {SAME: "Pictures of one embryo", EMBRYOS: CHOICES[EMBRYOS]}
    question = Question(Topic.SERIES, text, choices, subject=f"{pattern.text} twice")
    return questions.ask_once(question) == SAME


def _ends_in_embryo(name: str) -> bool:
    return any(found.end() == len(name) for found in names.NAMES_AN_EMBRYO.finditer(name))


def _read_time_points(stills: Sequence[Clues], questions: Questions) -> None:
    """`e1_t245` is a frame among many. Among few, `t2` may be an event, a tank or a transfer."""
    groups: dict[Hashable, dict[Clues, re.Match[str]]] = defaultdict(dict)
    for clues in stills:
        if point := TIME_POINT.fullmatch(clues.name):
            groups[*clues.folders, point["name"]][clues] = point
    for group in groups.values():
        count = len({point["number"] for point in group.values()})
        series = _Series(next(iter(group.values()))["name"], list(group))
        answer = FRAMES if count >= FEWEST_FRAMES else None
        if 1 < count < FEWEST_FRAMES:
            are_alike = not breaks_in([clues.picture.file for clues in group])
            answer = _ask(series, "*_t#" if are_alike else None, questions)
        if answer in (FRAMES, PLANES):
            _number(series, [int(point["number"]) for point in group.values()], answer)


def _by_shape(stills: Sequence[Clues]) -> dict[str, list[Clues]]:
    by_shape = defaultdict(list)
    for clues in stills:
        by_shape[LETTERS.sub("*", NUMBER.sub("#", clues.name))].append(clues)
    return by_shape


def _look_alikes(stills: list[Clues]) -> list[_Series]:
    """Each number in the names is tried as the one that counts, from the last to the first."""
    for position in reversed(range(len(NUMBER.findall(stills[0].name)))):
        found: list[_Series] = []
        for looked_at, series in enumerate(_counted_by(position, stills)):
            if looked_at == GROUPS_LOOKED_AT and not found:
                break
            if look_like_a_series([clues.picture.file for clues in series.members]):
                found.append(series)
        if found:
            return found
    return []


def _counted_by(position: int, stills: list[Clues]) -> Iterator[_Series]:
    """Those that share all that comes before that number, and of which few share the number."""
    groups: dict[Hashable, dict[Clues, list[str]]] = defaultdict(dict)
    for clues in stills:
        pieces = NUMBER.split(clues.name)
        before = "".join(pieces[: 2 * position + 1])
        groups[*clues.folders, names.Position.of(clues.picture), before][clues] = pieces
    for group in groups.values():
        numbers = Counter(pieces[2 * position + 1] for pieces in group.values())
        if len(numbers) >= FEWEST_IN_A_SERIES and len(numbers) == len(group):
            name = "".join(next(iter(group.values()))[: 2 * position + 1])
            yield _Series(name, sorted(group, key=lambda clues: natural(clues.name)))


def _settle(series: _Series, shape: str, questions: Questions) -> None:
    answer = _ask(series, shape, questions)
    if answer not in (FRAMES, PLANES):
        return
    parts = _parted(series, questions)
    for members in parts:
        counts = [NUMBER.match(clues.name, len(series.name)) for clues in members]
        numbers = [int(count[0][-MOST_DIGITS:]) for count in counts if count]
        if answer == PLANES:
            # So that the middle one is scored.
            numbers = [position - len(numbers) // 2 for position in range(len(numbers))]
        says_nothing = len(parts) > 1 or CAMERA_WORD.fullmatch(series.name.rstrip(" _.-"))
        _number(_Series(members[0].name if says_nothing else series.name, members), numbers, answer)


def _parted(series: _Series, questions: Questions) -> list[list[Clues]]:
    """A camera goes on counting from one embryo to the next."""
    files = [clues.picture.file for clues in series.members]
    breaks = breaks_in(files)
    if not breaks:
        return [series.members]
    text = (
        f"From {files[0].name} on, the picture changes abruptly at"
        f" {some_of([files[position].path.name for position in breaks])}."
    )
    choices = {EMBRYOS: "Another embryo begins at each", SAME: "It is still the same embryo"}
    if questions.ask_once(Question(Topic.BREAKS, text, choices)) == SAME:
        return [series.members]
    return [series.members[start:end] for start, end in pairwise([0, *breaks, len(files)])]


def _ask(series: _Series, shape: str | None, questions: Questions) -> str | None:
    first, last = (series.members[end].picture.file for end in (0, -1))
    others = ", and others that are named and look like them" if shape else ""
    text = (
        f"The {len(series.members)} pictures from {first.name} to {last.path.name} may be one"
        f" embryo's. What are they{others}?"
    )
    return questions.ask_once(Question(Topic.SERIES, text, CHOICES, subject=shape))


def _number(series: _Series, numbers: list[int], kind: str) -> None:
    first_name = series.members[0].name
    for clues, number in zip(series.members, numbers, strict=True):
        if kind == FRAMES:
            clues.picture.frame = number
        else:
            clues.picture.plane = number
        clues.name = series.name.rstrip(" _.-")
        names.read_rest(clues)
        clues.name = clues.name or first_name
