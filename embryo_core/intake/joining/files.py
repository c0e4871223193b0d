"""Give a stored embryo the pictures and the time-lapse that have come for it."""

from dataclasses import replace

from embryo_core.records.columns import Value
from embryo_core.records.embryo import Embryo, latest_day
from embryo_core.records.events import Source
from embryo_core.records.later_export import joined
from embryo_core.records.record import StoredEmbryo
from embryo_core.records.time_lapse import PAPER_OFFSETS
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


def add_files(entry: StoredEmbryo, new: Embryo) -> list[str]:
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
    if new.time_lapse and (recording := joined(entry.time_lapse, new.time_lapse)):
        entry.time_lapse = recording
        arrived.append(recording.name)
    return arrived
