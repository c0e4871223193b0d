"""Give a stored embryo the pictures and the time-lapse that have come for it."""

from dataclasses import replace

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.intake.media.later_exports import MisfitError, is_news, joined
from embryo_core.records.columns import Value
from embryo_core.records.embryo import Embryo, latest_day
from embryo_core.records.events import Source
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Choice, Questions
from embryo_core.records.record import StoredEmbryo
from embryo_core.records.time_lapse import PAPER_OFFSETS, TimeLapse
from embryo_core.records.words import Moment


def files_say(entry: StoredEmbryo, name: str, value: Value) -> bool:
    """An export has a picture's day and a recording's timings among the embryo's facts."""
    recording = entry.time_lapse
    event = recording.events.get(name) if recording else None
    if recording and event and event.source is not Source.DETECTED:
        return value == recording.hours_at(event.frame)
    if name != "day" or name in entry.findings:
        return False
    frame = entry.as_embryo().moment_frames(PAPER_OFFSETS).get(Moment.BLASTOCYST)
    filmed = recording and frame and recording.day_of(frame, PAPER_OFFSETS[Moment.BLASTOCYST])
    return value in (latest_day(entry.pictures), filmed)


def add_files(entry: StoredEmbryo, new: Embryo, questions: Questions) -> list[str]:
    """Add what the embryo has not had yet, and return its names."""
    arrived = []
    removed = {picture.digest for picture in entry.removed_pictures}
    known = {(picture.digest, picture.plane): picture for picture in entry.pictures}
    for picture in new.pictures:
        same = known.get((picture.digest, picture.plane))
        if same is None and picture.digest in removed:
            continue
        both_are_timed = same and picture.is_timed and same.is_timed
        is_other_moment = same and both_are_timed and picture.moment != same.moment
        if same is None or (is_other_moment and same.file.name != picture.file.name):
            entry.pictures.append(replace(picture, id=None))
            arrived.append(picture.file.name)
        elif picture.is_timed and not same.is_timed:
            same.moment, same.day, same.stated = picture.moment, picture.day, picture.stated
            arrived.append(f"{picture.file.name} as {picture.moment}")
        elif picture.stated and not same.stated and picture.moment is same.moment:
            # What only followed from its day is now a person's word.
            same.stated = True
            arrived.append(f"{picture.file.name} as {picture.moment}")
    if new.time_lapse and _add_time_lapse(entry, new.time_lapse, questions):
        arrived.append(new.time_lapse.name)
    return arrived


def _add_time_lapse(entry: StoredEmbryo, new: TimeLapse, questions: Questions) -> bool:
    """Returns whether it brought new frames or events."""
    stored = entry.time_lapse
    if stored is None or not stored.frames:
        entry.time_lapse = new
        return True

    def is_chosen(text: str, keep: str, take: str) -> bool:
        choices: dict[str, str] = {Choice.KEEP: keep, Choice.NEW: take}
        return questions.ask(Topic.TIME_LAPSE, text, choices, Choice.KEEP) == Choice.NEW

    def may_overrule_clock() -> bool:
        text = (
            f"The clock of {entry.key} was corrected, or came with a later export, and"
            f" {new.name} has other hours."
        )
        return is_chosen(text, "Keep the stored clock", "Take the new hours")

    try:
        recording, numbers = joined(stored, new, may_overrule_clock)
    except MisfitError as error:
        text = f"{new.name}, for {entry.key}, {error}"
        if not is_chosen(text, "Leave it out", "Replace the stored one, and drop its marks"):
            return False
        recording, numbers = new, {}
    if len(recording.frames) > limits.FRAMES:
        raise UserError(f"The time-lapse of {entry.key} would pass {limits.FRAMES:,} frames.")
    if recording is not new and not is_news(stored, recording):
        return False
    entry.take_time_lapse(recording, numbers)
    return recording.digests != stored.digests or bool(new.events)
