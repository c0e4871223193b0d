"""Join two exports of one recording, whichever came first and however they overlap.

A person's marks stay on the pictures that they were made on, so they keep their hours unless the
clock itself is corrected.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from embryo_core.common.errors import UnusablePictureError, UserError
from embryo_core.intake.media import joined_clocks, overlaps
from embryo_core.intake.media.overlaps import Pair
from embryo_core.intake.media.recordings import read_frames
from embryo_core.records.events import DETECTED_EVENTS, TIMINGS, Event, Source
from embryo_core.records.frames import Frame, Original
from embryo_core.records.time_lapse import ClockSource, TimeLapse

# Frames are of one instant if they are no further apart than this, or this share of a step.
INSTANT_HOURS = 0.08
INSTANT_SHARE = 0.45
TIE_HOURS = 0.001
CHECKING_SIDE = 48

UNPLACED = (
    "cannot be placed in the stored time-lapse: they share no frames, and one has no clock."
    " Giving its start and interval, or its times table, settles that."
)
UNLIKE = (
    "does not show what the stored time-lapse shows at the same hours. Check its embryo and its"
    " clock."
)

Slot = tuple[Frame | None, Frame | None]
"""One instant: its stored frame and its new one, of which one may be missing."""


class MisfitError(UserError):
    """The two cannot be joined. Its text follows the new one's name."""


class Joined(NamedTuple):
    recording: TimeLapse
    numbers: dict[int, int]
    """The new number of each stored frame."""


def joined(
    stored: TimeLapse, new: TimeLapse, may_overrule_clock: Callable[[], bool] = lambda: False
) -> Joined:
    """Neither is changed. The new clock wins, unless the stored one is the later word."""
    stored, new = stored.copy(), new.copy()
    same = overlaps.common_frames(stored, new)
    by_number = _share_numbers(stored, new, same)
    if same:
        leader = joined_clocks.follow_leader(stored, new, same, may_overrule_clock)
    else:
        leader = joined_clocks.place_apart(stored, new, by_number)
    if not (same or by_number):
        if not (stored.clock and new.clock):
            raise MisfitError(UNPLACED)
        if overlaps.contradict(stored, new):
            raise MisfitError(UNLIKE)
    slots = list(_slots(stored, new, same, by_number))
    frames = list(_frames(slots, stored, new, leader))
    _number(frames, slots, by_number)
    recording = replace(leader, name=stored.name, frames=frames, analysed=False, outlines={})
    recording.is_counted = not by_number
    if recording.clock:
        _fill_clock(recording, recording.clock, leader, slots, stored)
    old_numbers, new_numbers = (_renumbering(slots, frames, side) for side in (0, 1))
    recording.events = _events(stored, new, old_numbers, new_numbers, frames[-1].number)
    return Joined(recording, old_numbers)


def is_news(stored: TimeLapse, recording: TimeLapse) -> bool:
    """Whether joining has given the stored one anything."""
    given = {name: e for name, e in stored.events.items() if e.source is not Source.DETECTED}
    return recording.frames != stored.frames or recording.events != given


def _share_numbers(stored: TimeLapse, new: TimeLapse, same: list[Pair]) -> bool:
    """Whether a number means the same frame in both. Some exports begin again at 1."""
    if stored.is_counted or new.is_counted:
        return False
    if same:
        return all(old.number == fresh.number for old, fresh in same)
    known = {frame.number: frame.hours for frame in stored.frames}
    shared = [frame for frame in new.frames if frame.number in known]
    # Frames of another plane are paired by their hours, and so keep their numbers.
    is_other_plane = set(stored.planes).isdisjoint(new.planes) and stored.clock and new.clock
    return all(is_other_plane and known[frame.number] == frame.hours for frame in shared)


def _slots(stored: TimeLapse, new: TimeLapse, same: list[Pair], by_number: bool) -> Iterator[Slot]:
    """In order of time: the frames in common, and between those the others."""
    reach: float = 0
    if stored.clock and new.clock and not by_number:
        old, fresh = ([frame.hours or 0 for frame in each.frames] for each in (stored, new))
        steps = [b - a for times in (old, fresh) for a, b in pairwise(times)]
        reach = min(INSTANT_HOURS, INSTANT_SHARE * min(steps, default=INSTANT_HOURS))
        if not reach and not set(stored.planes).isdisjoint(new.planes):
            # Names that give whole hours do not tell frames apart.
            fresh = [time + (TIE_HOURS if fresh[0] >= old[0] else -TIE_HOURS) for time in fresh]
    else:
        offset = same[0][0].number - same[0][1].number if same else 0
        old = [frame.number for frame in stored.frames]
        fresh = [frame.number + offset for frame in new.frames]

    old_left = deque(zip(old, stored.frames, strict=True))
    new_left = deque(zip(fresh, new.frames, strict=True))
    for next_old, next_new in (*same, (None, None)):
        while True:
            has_old = bool(old_left) and old_left[0][1] is not next_old
            has_new = bool(new_left) and new_left[0][1] is not next_new
            if not (has_old or has_new):
                break
            if has_old and has_new:
                lead = new_left[0][0] - old_left[0][0]
                has_old, has_new = lead >= -reach, lead <= reach
            yield (
                old_left.popleft()[1] if has_old else None,
                new_left.popleft()[1] if has_new else None,
            )
        if next_old:
            yield old_left.popleft()[1], new_left.popleft()[1]


def _frames(
    slots: list[Slot], stored: TimeLapse, new: TimeLapse, leader: TimeLapse
) -> Iterator[Frame]:
    """Of two files with the same picture, the longer is kept. A damaged one gives way."""
    sizes: Counter[Original] = Counter()
    for frame in (*stored.frames, *new.frames):
        sizes.update(shot.original for shot in frame.shots.values())
    known = stored.digests

    for old, fresh in slots:
        if not (old and fresh):
            yield from (replace(frame, position=None) for frame in (old, fresh) if frame)
            continue
        shots = dict(old.shots)
        for plane, shot in fresh.shots.items():
            if plane not in shots:
                shots[plane] = shot
            elif shot.original.digest not in known:
                more = sizes[shot.original] - sizes[shots[plane].original]
                may_mend = shot.place is None and shot.original.digest
                if more > 0 or (may_mend and not _is_readable(stored, old, plane)):
                    shots[plane] = shot
        hours = old.hours if leader is stored else fresh.hours
        yield Frame(old.number, hours, dict(sorted(shots.items())))


def _is_readable(recording: TimeLapse, frame: Frame, plane: int) -> bool:
    try:
        for _, pixels in read_frames(replace(recording, frames=[frame]), [frame.number], plane):
            pixels(CHECKING_SIDE)
    except UnusablePictureError:
        return False
    return True


def _number(frames: list[Frame], slots: list[Slot], by_number: bool) -> None:
    """Counted frames are counted anew. Where one export dropped a frame, the gap stays."""
    if by_number:
        return
    number = 0
    previous: Slot = (None, None)
    for frame, slot in zip(frames, slots, strict=True):
        steps = [
            now.number - then.number
            for now, then in zip(slot, previous, strict=True)
            if now and then
        ]
        number += steps[0] if steps else 1
        frame.number, previous = number, slot


def _fill_clock(
    recording: TimeLapse,
    clock: ClockSource,
    leader: TimeLapse,
    slots: list[Slot],
    stored: TimeLapse,
) -> None:
    """Frames with no hours, or with hours that run against the leader's, go on at its pace."""
    side = 0 if leader is stored else 1
    timed = [frame for frame in recording.frames if frame.hours is not None]
    if any((a.hours or 0) > (b.hours or 0) for a, b in pairwise(timed)):
        timed = [frame for frame, slot in zip(recording.frames, slots, strict=True) if slot[side]]
    if len(timed) < len(recording.frames):
        recording.set_hours({frame.number: frame.hours or 0 for frame in timed}, clock)


def _renumbering(slots: list[Slot], frames: list[Frame], side: int) -> dict[int, int]:
    before = (slot[side] for slot in slots)
    return {was.number: now.number for was, now in zip(before, frames, strict=True) if was}


def _events(
    stored: TimeLapse,
    new: TimeLapse,
    old_numbers: dict[int, int],
    new_numbers: dict[int, int],
    last_number: int,
) -> dict[str, Event]:
    """A person's, else the new table's, else the stored table's. Others are detected anew."""
    events = {name: event.renumbered(new_numbers) for name, event in new.events.items()}
    watched_until = old_numbers[stored.frames[-1].number]
    for name, event in stored.events.items():
        event = event.renumbered(old_numbers)
        if event.source is Source.SHEET:
            events.setdefault(name, event)
        elif event.source is Source.CONFIRMED:
            if event.frame is None and event.watched_until is None and watched_until < last_number:
                event = replace(event, watched_until=watched_until)
            events[name] = event
    if watched_until < last_number and not new.events:
        unseen = Event(None, source=Source.SHEET, watched_until=watched_until)
        events = dict.fromkeys(_after_table(stored), unseen) | events
    return events


def _after_table(recording: TimeLapse) -> list[str]:
    """The events that its table of phases, if it has one, did not reach."""
    events = recording.events.items()
    listed = [TIMINGS.index(name) for name, event in events if event.source is Source.SHEET]
    return (
        [name for name in TIMINGS[max(listed) + 1 :] if name in DETECTED_EVENTS] if listed else []
    )
