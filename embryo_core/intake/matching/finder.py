"""Find the files that a sheet's row may mean."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from embryo_core.intake.matching import names
from embryo_core.intake.matching.companions import PHONE_SUFFIXES
from embryo_core.intake.sheets import headers
from embryo_core.intake.sheets.rows import Row
from embryo_core.records import ids
from embryo_core.records.embryo import Embryo, Picture

ANYWHERE = ""
SUFFIX = re.compile(r"\.\w{3,4}$")
WORD = re.compile(r"[^\W_]+")
UNPADDED_NUMBER = re.compile(r"[1-9]\d*")
SLIDE_AND_WELL = re.compile(r"(?P<slide>[^/]+?)[_-]WELL_?(?P<well>\d+)", re.IGNORECASE)


class Found(NamedTuple):
    """An embryo that files suggest, or one picture of it."""

    suggestion: Embryo
    picture: Picture | None = None

    @property
    def file_name(self) -> str:
        """The file or time-lapse by which the user knows it."""
        if self.suggestion.time_lapse:
            return self.suggestion.time_lapse.name
        picture = self.picture or self.suggestion.pictures[0]
        return picture.file.name

    @property
    def folder(self) -> str:
        return self.file_name.rpartition("/")[0]


class _Name(NamedTuple):
    """What a row might call an embryo, in plain spelling."""

    within: str
    """A folder, patient, cycle or slide, or ANYWHERE."""
    embryo: str


class Finder:
    """Indexes of the files, so that matching takes time in step with their number."""

    def __init__(self, suggestions: list[Embryo]) -> None:
        self._by_path: dict[str, list[Found]] = defaultdict(list)
        self._by_name: dict[_Name, list[Found]] = defaultdict(list)
        for suggestion in suggestions:
            for found in _files_of(suggestion):
                for ending in _path_endings(found.file_name):
                    self._by_path[ending].append(found)
            whole = Found(suggestion)
            for name in _names_of(whole):
                self._by_name[name].append(whole)

    def find(self, row: Row) -> list[Found]:
        """All that fit the row equally well: by its image cell if it has one, else by its ids."""
        candidates = self._find_image(row.image) if row.image else self._find_ids(row)
        candidates = [found for found in candidates if _may_belong_to(row, found)]
        for id_ in row.key:
            if id_ and len(candidates) > 1:
                candidates = _in_folder_named(id_, candidates) or candidates
        return candidates

    def _find_image(self, image: str) -> list[Found]:
        """Drop the path's folders one by one, until the rest is how some file's path ends."""
        parts = image.casefold().replace("\\", "/").strip("/").split("/")
        for dropped in range(len(parts)):
            candidates = self._by_path.get("/".join(parts[dropped:]))
            if not candidates:
                continue
            # With its folders dropped, a name must not land in some other folder's file.
            lost_its_folders = 0 < dropped == len(parts) - 1
            if lost_its_folders and _are_namesakes_in_folders(candidates):
                return []
            return candidates
        if image.casefold().endswith(PHONE_SUFFIXES):
            # Only its JPEG copy is kept, if it came with one.
            return self._find_image(image.rpartition(".")[0])
        return self._by_name.get(_Name(ANYWHERE, _plain(image)), [])

    def _find_ids(self, row: Row) -> list[Found]:
        for name in _names_meant_by(row):
            if name in self._by_name:
                return self._by_name[name]
        # An id may be a file's whole name, with the day that the embryo's own name has lost.
        whole_name = row.key.embryo_id.casefold()
        return [] if whole_name.isdecimal() else self._by_path.get(whole_name, [])


def folder_in(image: str) -> str:
    """The folders of the path in an image cell, in lower case."""
    return image.casefold().replace("\\", "/").rpartition("/")[0]


def stem_in(image: str) -> str:
    """The path in an image cell, without its folders and suffix."""
    return SUFFIX.sub("", image.replace("\\", "/").rpartition("/")[2])


def _plain(text: str) -> str:
    """One spelling for names that people take to be the same.

    >>> _plain("E03"), _plain("embryo 3"), _plain("Dish_007")
    ('3', '3', 'dish 7')
    """
    if numbered := names.EMBRYO.fullmatch(text):
        text = numbered["number"]
    return " ".join(
        [word.lstrip("0") or "0" for word in WORD.findall(ids.without_dish_ending(text))]
    )


def _files_of(suggestion: Embryo) -> list[Found]:
    files = [Found(suggestion, picture) for picture in suggestion.pictures]
    if suggestion.time_lapse:
        files.append(Found(suggestion))
    return files


def _path_endings(path: str) -> set[str]:
    """Each way to write a path with fewer of its folders, with and without the suffix.

    >>> sorted(_path_endings("A/1.jpg"))
    ['1', '1.jpg', 'a/1', 'a/1.jpg']
    """
    parts = path.casefold().split("/")
    endings = {"/".join(parts[start:]) for start in range(len(parts))}
    return endings | {SUFFIX.sub("", ending) for ending in endings}


def _names_of(found: Found) -> set[_Name]:
    """Each name that a row might give the embryo, alone and within each of its folders."""
    key = found.suggestion.key
    path = found.file_name
    embryo_names = {key.embryo_id, key.folded.embryo_id}
    places = {ANYWHERE, key.patient_id, key.cycle_id, *path.split("/")[:-1]}
    if dish := SLIDE_AND_WELL.search(f"{key.embryo_id}/{path}"):
        embryo_names |= {dish["well"], f"{dish['slide']}-{dish['well']}"}
        places.add(dish["slide"])
    if whole := names.IDS_IN_NAME.fullmatch(key.embryo_id):
        embryo_names.add(whole["number"])
    plain_names = [_plain(name) for name in embryo_names]
    return {_Name(place, name) for place in map(_plain, places) for name in plain_names}


def _names_meant_by(row: Row) -> Iterator[_Name]:
    """The names that a row's ids may stand for, the most exact first."""
    slide = _plain(str(row.facts.get(headers.SLIDE, "")))
    well = _plain(str(row.facts.get(headers.WELL, "")))
    if slide and well:
        yield _Name(slide, well)
        yield _Name(ANYWHERE, f"{slide} {well}")
    patient, cycle, embryo = map(_plain, row.key)
    for parts in ((patient, cycle, embryo), (cycle, embryo), (patient, embryo)):
        if all(parts):
            yield _Name(ANYWHERE, " ".join(parts))
    for folder in (cycle, patient):
        if folder:
            yield _Name(folder, embryo)
    yield _Name(ANYWHERE, embryo)
    if (number := row.key.folded.embryo_id).isdecimal() and number != embryo:
        yield from _names_meant_by(replace(row, key=row.key._replace(embryo_id=number)))


def _are_namesakes_in_folders(candidates: list[Found]) -> bool:
    return len(candidates) > 1 and all("/" in found.file_name for found in candidates)


def _in_folder_named(id_: str, candidates: list[Found]) -> list[Found]:
    """The candidates whose folders hold the id as whole words."""
    words = f" {_plain(id_)} "
    return [found for found in candidates if words in f" {_plain(found.folder)} "]


def _may_belong_to(row: Row, found: Found) -> bool:
    """A file that names its patient or cycle is not another's, unless the row gives its folder."""
    folder = folder_in(row.image)
    if folder and found.folder.casefold().endswith(folder):
        return True
    if found.suggestion.is_named_by_pattern:
        pairs = zip(found.suggestion.cohort_in_name, row.key.cohort, strict=True)
        return all(
            ids.likeness(named) == ids.likeness(id_) for named, id_ in pairs if named and id_
        )
    suggested = found.suggestion.key
    is_other_patient = _numbers_differ(names.PATIENT, suggested.patient_id, row.key.patient_id)
    is_other_cycle = _numbers_differ(names.CYCLE, suggested.cycle_id, row.key.cycle_id)
    return not (is_other_patient or is_other_cycle)


def _numbers_differ(kind: re.Pattern[str], suggested: str, written: str) -> bool:
    """Whether two ids are both numbered, like `P01` and `2`, and with different numbers."""
    if not kind.fullmatch(suggested):
        return False
    if not (kind.fullmatch(written) or written.isdecimal()):
        return False
    return UNPADDED_NUMBER.findall(suggested) != UNPADDED_NUMBER.findall(written)
