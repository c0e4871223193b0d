"""Find the stored time-lapses that a batch goes on with, before it is compared with the record."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from embryo_core.common import limits
from embryo_core.common.errors import UnusablePictureError, UserError
from embryo_core.common.files import File
from embryo_core.intake.matching import names
from embryo_core.intake.media import overlaps, side_tables
from embryo_core.intake.media.clocks import Clock
from embryo_core.intake.media.frame_names import (
    FrameName,
    as_time_lapse,
    names_a_well,
    short_name,
    stray_name,
)
from embryo_core.records import ids
from embryo_core.records.embryo import Batch, Embryo, Key
from embryo_core.records.frames import Container, Frame, Original
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Choice, Questions, UnansweredError
from embryo_core.records.record import OPEN_FOR
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.storage import cohorts as stored_cohorts
from embryo_core.storage import embryos as stored_embryos
from embryo_core.storage import originals, recordings
from embryo_core.storage.workspace import Workspace

# Of stored time-lapses with the same name, only the latest can still be growing.
MOST_LOOKED_AT = 3


def without_stored_frames(workspace: Workspace, batch: Batch) -> Batch:
    """An incubator's database only grows, so what is stored of a well is not read again."""

    def shortened(embryo: Embryo) -> Embryo:
        recording = embryo.time_lapse
        if not (recording and recording.frames):
            return embryo
        if kept := next((each for each in recording.originals if each.is_stored), None):
            if originals.size_of(workspace, kept.digest) is None:
                raise UserError(f"The stored frames of {recording.name} have just been erased.")
            return embryo
        if recording.frames[0].middle.original.container is not Container.STACK:
            return embryo
        for stored in recordings.beginning_with(workspace, _digest(recording.frames[0])):
            if short_name(stored.name) == short_name(recording.name):
                return replace(embryo, time_lapse=_with_frames_of(workspace, stored, recording))
        return embryo

    return replace(batch, embryos=list(map(shortened, batch.embryos)))


def with_continuations(
    workspace: Workspace, batch: Batch, dataset: str, problems: list[str], questions: Questions
) -> Batch:
    """Each later part of a stored time-lapse points to its embryo. The files must have digests.

    A few late frames, which were read as stills, and a times table alone become such parts.
    """
    finder = _Finder(workspace, dataset, questions)
    embryos: list[Embryo] = []
    strays: dict[tuple[Key, str], list[Embryo]] = defaultdict(list)
    for embryo in batch.embryos:
        if series := _series_of_strays(embryo):
            strays[embryo.key.cohort, series].append(embryo)
    gathered: dict[Embryo, Embryo | None] = {}
    for (cohort, series), group in strays.items():
        part = as_time_lapse(series, _as_frames(group))
        if stored := finder.continued_by(cohort, part, is_stray=True):
            gathered |= dict.fromkeys(group)
            gathered[group[0]] = Embryo(stored.key, time_lapse=part, continues=stored.id)
    for embryo in batch.embryos:
        recording = embryo.time_lapse
        if embryo in gathered:
            embryos += filter(None, [gathered[embryo]])
        elif recording and (stored := finder.continued_by(embryo.key, recording)):
            embryos.append(_pointing_to(stored, embryo, names_a_well(recording.name)))
        else:
            embryos.append(embryo)
    for table in batch.lone_times:
        try:
            embryos += finder.with_clock_of(table)
        except UserError as error:
            problems.append(str(error))
    return replace(batch, embryos=embryos)


def _pointing_to(stored: Embryo, new: Embryo, is_well: bool) -> Embryo:
    """It takes the stored ids, unless a sheet or its path gives others. A well's path does not."""
    if not new.is_listed and (is_well or not any(new.key.cohort)):
        return replace(new, key=stored.key, continues=stored.id)
    is_namesake = stored.key.folded.embryo_id == new.key.folded.embryo_id
    return replace(new, continues=stored.id) if is_namesake else new


class _Finder:
    """The dataset's time-lapses, by their names."""

    def __init__(self, workspace: Workspace, dataset: str, questions: Questions) -> None:
        self._questions = questions
        self._workspace = workspace
        self._dataset = dataset

    @cached_property
    def _stored(self) -> list[recordings.Listed]:
        return recordings.in_dataset(self._workspace, self._dataset)

    @cached_property
    def _by_name(self) -> dict[str, list[recordings.Listed]]:
        by_name = defaultdict(list)
        for listed in self._stored:
            by_name[short_name(listed.name)].append(listed)
        return by_name

    def continued_by(self, key: Key, part: TimeLapse, is_stray: bool = False) -> Embryo | None:
        """By the ids where they leave no doubt, and otherwise by the pictures or by asking.

        Beside a video, a few pictures that are named like frames are stills.
        """
        given = key.folded
        namesakes = self._by_name.get(short_name(part.name), [])
        if is_well := names_a_well(part.name):
            # Its cycle may only be the name of a copy of the file.
            given = Key(given.patient_id)
        fitting = [each for each in namesakes if _may_be_of(given, each.key.folded)]
        is_sure = ids.is_serial(given.cycle_id) or bool(given.patient_id and given.cycle_id)
        same = [each for each in fitting if each.key.folded.cohort == given.cohort]
        if is_well:
            is_sure, same = True, fitting
        is_sure = is_sure and len(same) == 1
        if is_sure and not is_stray:
            return Embryo(same[0].key, id=same[0].embryo)
        latest = [each.embryo for each in (same if is_sure else fitting[-MOST_LOOKED_AT:])]
        recorded = {
            embryo: embryo.time_lapse
            for embryo in stored_embryos.by_ids(self._workspace, latest)
            if embryo.time_lapse and not (is_stray and embryo.time_lapse.is_all_video)
        }
        found = [
            each for each in recorded if is_sure or overlaps.is_continued_by(recorded[each], part)
        ]
        if len(found) == 1:
            return found[0]
        if any(given.cohort):
            # Whose they are is asked when their cohort is sought.
            return None
        may_go_on = overlaps.at_seam if is_stray else overlaps.are_apart
        return self._ask(
            part, found or [each for each in recorded if may_go_on(recorded[each], part)]
        )

    def _ask(self, part: TimeLapse, possible: list[Embryo]) -> Embryo | None:
        cohorts = {
            each: stored_cohorts.by_id(self._workspace, each.cohort or 0) for each in possible
        }
        titles = {
            embryo: f"embryo {embryo.key.embryo_id} of {cohort.title}"
            for embryo, cohort in cohorts.items()
            if cohort and datetime.now().astimezone() - cohort.created < OPEN_FOR
        }
        if not titles:
            return None
        by_choice = {f"{Choice.SAME}-{number}": each for number, each in enumerate(titles, 1)}
        if len(titles) == 1:
            by_choice = {Choice.SAME: next(iter(titles))}
        text = (
            f"The frames of {part.name} may or may not be more of {' or '.join(titles.values())}."
            " Giving the patient and cycle settles it too."
        )
        choices = {choice: f"They are of {titles[each]}" for choice, each in by_choice.items()}
        choices[Choice.NEW] = "They are of another embryo"
        with suppress(UnansweredError):
            return by_choice.get(self._questions.ask(Topic.COHORT, text, choices))
        return None

    def with_clock_of(self, table: File) -> list[Embryo]:
        """The stored embryos that the table is named for, as if they had come again with it."""
        name, folder = side_tables.embryo_named_by(table), table.path.parent
        given = Key(*(names.innermost(folder.parts, word) for word in (names.PATIENT, names.CYCLE)))
        meant = [
            each
            for each in self._stored
            if _may_be_of(given.folded, each.key.folded)
            if (_is_called(each, name) if name else side_tables.lies_beside(table, each.name))
        ]
        if not meant:
            raise UserError(f"{table.name} belongs to no time-lapse, and was left out.")
        if len({each.key.cohort for each in meant}) > 1 or (name and len(meant) > 1):
            raise UserError(
                f"{table.name} could belong to several time-lapses, and was left out. Give it on"
                " the Time-lapse page, or in the folders of its patient and cycle."
            )
        embryos = []
        for stored in stored_embryos.by_ids(self._workspace, [each.embryo for each in meant]):
            if stored.time_lapse:
                again = _with_table(stored.time_lapse, table)
                embryos.append(Embryo(stored.key, time_lapse=again, continues=stored.id))
        return embryos


def _with_table(stored: TimeLapse, table: File) -> TimeLapse:
    """A table that only goes on from the last one corrects nothing."""
    again = replace(stored.copy(), events={})
    Clock(table).give_to([again])
    if stored.clock is again.clock and stored.frames[0].hours == again.frames[0].hours:
        again.correction = stored.correction
    return again


def _is_called(stored: recordings.Listed, name: str) -> bool:
    return stored.key._replace(embryo_id=name).folded == stored.key.folded


def _may_be_of(given: Key, stored: Key) -> bool:
    """Whether the patient and cycle are the stored ones, as far as they are given."""
    return given.patient_id in ("", stored.patient_id) and given.cycle_id in ("", stored.cycle_id)


def _series_of_strays(embryo: Embryo) -> str:
    """Empty unless all that came of the embryo is stills named as frames of one series."""
    if embryo.time_lapse or embryo.is_listed:
        return ""
    series = {name.series if (name := stray_name(still)) else "" for still in embryo.pictures}
    return series.pop() if len(series) == 1 else ""


def _as_frames(embryos: list[Embryo]) -> dict[Original, FrameName]:
    stills = [still for embryo in embryos for still in embryo.pictures]
    return {
        Original(still.file, digest=still.digest): name
        for still in stills
        if (name := stray_name(still))
    }


def _digest(frame: Frame) -> str:
    try:
        return originals.digest_only(frame.middle.original.file, limits.PICTURE_BYTES)
    except UnusablePictureError:
        return ""


def _with_frames_of(workspace: Workspace, stored: TimeLapse, new: TimeLapse) -> TimeLapse:
    """Their last common frame is compared too. One that was lost or has changed is read again."""
    known = {frame.number: frame for frame in stored.frames}
    shortened = new.copy()
    shared = [
        frame
        for frame in shortened.frames
        if frame.number in known and frame.shots.keys() == known[frame.number].shots.keys()
    ]
    if not shared or _digest(shared[-1]) != known[shared[-1].number].middle.original.digest:
        return new
    for frame in shared:
        size = originals.size_of(workspace, known[frame.number].middle.original.digest)
        if size == frame.middle.original.size:
            frame.shots = known[frame.number].shots
    return shortened
