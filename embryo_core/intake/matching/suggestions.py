"""Group files into the embryos that their names suggest, before any sheet is looked at."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from embryo_core.common.files import File
from embryo_core.intake.matching import names
from embryo_core.intake.matching.names import Clues
from embryo_core.intake.matching.patterns import patterns_in, without_suffix
from embryo_core.intake.matching.series import are_of_one_embryo, read_series
from embryo_core.intake.media import pictures
from embryo_core.intake.media.recordings import DATABASE_SUFFIX
from embryo_core.records.columns import Value
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.questions import Questions

ENDS_IN_NUMBER = re.compile(r"(?P<name>.+)_(?P<number>[+-]?\d{1,3})")


class _Identity(NamedTuple):
    """What the files of one embryo have in common."""

    folded_key: Key
    folders: tuple[str, ...]
    quality: Value | None


def suggest(
    files: Sequence[File], questions: Questions, listed: Collection[str] = ()
) -> list[Embryo]:
    """Group files into embryos. Two files share one only where their names say how they differ.

    >>> files = [File.in_memory(name, b"") for name in ("a_pn.jpg", "a_day5.jpg", "b.jpg")]
    >>> [(embryo.key.embryo_id, len(embryo.pictures)) for embryo in suggest(files, Questions())]
    [('a', 2), ('b', 1)]
    """
    patterns = patterns_in(questions.profile)
    all_clues = [names.read_name(file, patterns) for file in files]
    _read_bare_planes(all_clues)
    read_series(all_clues, questions, listed)
    _name_wells_after_folders(all_clues)
    shared_folders = _count_shared_folders(all_clues)

    groups: dict[_Identity, list[Clues]] = defaultdict(list)
    for clues in all_clues:
        key = _key(clues, shared_folders)
        names_patient = clues.cohort.patient_id or names.IDS_IN_NAME.fullmatch(clues.name)
        folders = () if names_patient else tuple(clues.folders)
        groups[_Identity(key.folded, folders, clues.facts.get("quality"))].append(clues)
    namesakes = Counter(identity.folded_key for identity in groups)

    embryos = []
    for identity, group in groups.items():
        key = _key(group[0], shared_folders)
        embryos += _embryos_of(group, key, namesakes[identity.folded_key] > 1, questions)
    return embryos


def _read_bare_planes(all_clues: list[Clues]) -> None:
    """`a_0` and `a_15` may be two embryos. Beside `a_-15` they are focal planes."""
    stacks: dict[tuple[str, ...], list[tuple[Clues, int]]] = defaultdict(list)
    for clues in all_clues:
        numbered = ENDS_IN_NUMBER.fullmatch(clues.name)
        if numbered and clues.picture.plane is None:
            stacks[*clues.folders, numbered["name"]].append((clues, int(numbered["number"])))
    for (*_, name), stack in stacks.items():
        if len(stack) > 1 and any(plane < 0 for _, plane in stack):
            for clues, plane in stack:
                clues.name = name
                clues.picture.plane = plane


def _name_wells_after_folders(all_clues: list[Clues]) -> None:
    """A folder that holds one well's frames and nothing else names its embryo."""
    names_inside = defaultdict(set)
    for clues in all_clues:
        names_inside[tuple(clues.folders)].add(clues.name)
    for clues in all_clues:
        if not (clues.slide and clues.folders) or clues.picture.file.suffix == DATABASE_SUFFIX:
            continue
        folder = clues.folders[-1]
        is_cohorts_folder = names.PATIENT.fullmatch(folder) or names.CYCLE.fullmatch(folder)
        is_alone = len(names_inside[tuple(clues.folders)]) == 1
        if is_alone and not is_cohorts_folder:
            clues.name = clues.folders.pop()


def _count_shared_folders(all_clues: list[Clues]) -> int:
    """How many of the outermost folders every file lies in."""
    count = 0
    for level in zip(*(clues.folders for clues in all_clues), strict=False):
        if len(set(level)) > 1:
            break
        count += 1
    return count


def _key(clues: Clues, shared_folders: int) -> Key:
    """Folders that the whole batch shares count only if they look like a patient or a cycle."""
    if ids := names.IDS_IN_NAME.fullmatch(clues.name):
        return Key(ids["patient"], ids["cycle"] or "", clues.name)
    patient = clues.cohort.patient_id or names.innermost(clues.folders, names.PATIENT)
    cycle = clues.cohort.cycle_id or names.innermost(clues.folders, names.CYCLE)
    if clues.slide or any(clues.cohort):
        return Key(patient, cycle or clues.slide, clues.name)
    others = [folder for folder in clues.folders[shared_folders:] if folder not in (patient, cycle)]
    if others and not cycle:
        cycle = others.pop()
    return Key(patient or "/".join(others), cycle, clues.name)


def _embryos_of(
    group: list[Clues], key: Key, has_namesake: bool, questions: Questions
) -> list[Embryo]:
    """One embryo for the group, or one for each file if nothing says how the files differ."""
    first = group[0]
    # A video under a still's very name is that embryo's time-lapse.
    stills = {without_suffix(each.picture.file.name) for each in group if _is_still(each)}
    rivals = [
        clues.picture
        for clues in group
        if _is_still(clues) or without_suffix(clues.picture.file.name) not in stills
    ]
    is_numbered_in_cohort = any(key.cohort) and key.folded.embryo_id.isdecimal()
    is_certain = first.embryo_is_certain or is_numbered_in_cohort
    are_alike = names.any_share_a_position(rivals)
    if are_alike and first.pattern and is_certain and not key.cycle_id:
        is_certain = are_of_one_embryo(first.pattern, rivals, questions)
    if are_alike and not is_certain:
        return [
            _embryo(key._replace(embryo_id=clues.picture.file.name), [clues]) for clues in group
        ]
    if has_namesake:
        with_folder = first.picture.file.path.parent / key.embryo_id
        key = key._replace(embryo_id=with_folder.as_posix())
    return [_embryo(key, group)]


def _is_still(clues: Clues) -> bool:
    return clues.picture.file.suffix in pictures.SUFFIXES


def _embryo(key: Key, group: list[Clues]) -> Embryo:
    pictured = [clues.picture for clues in group]
    first = group[0]
    embryo = Embryo(key, pictured, dict(first.facts), cohort_in_name=first.cohort)
    embryo.is_named_by_pattern = any(first.cohort)
    return embryo
