"""Find the frames that two exports of one recording have in common."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from statistics import median

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.parallel import in_parallel
from embryo_core.intake.media import likeness
from embryo_core.intake.media.frame_names import names_a_well, short_name
from embryo_core.intake.media.recordings import Pixels, read_frames
from embryo_core.records.frames import Frame
from embryo_core.records.time_lapse import TimeLapse

Pair = tuple[Frame, Frame]
"""A stored frame, and a new one of the same instant."""

# The same pictures differ at most this share as much as pictures one frame apart do,
SHARE_OF_NEIGHBOURS = 0.7
# and are at least so alike, however they were compressed.
SAME_FOOTAGE = 0.85
# So many frames must match, and more if both exports have a clock that this could overrule.
FEWEST_MATCHED = 3
FEWEST_AGAINST_CLOCKS = 8
HOLE_STEPS = 1.5
PAIRS_LOOKED_AT = 9
# Smaller, a JPEG and a video's frame of it would be shrunk too differently to compare.
READING_SIDE = 200
# Frames so near in time look as alike as the same footage does.
NEAR_HOURS = 0.3
# Frames that are further apart cannot vouch for each other.
SEAM_HOURS = 2
SEAM_FRAMES = 8
SEAM_PAIRS = 4
SAME_EMBRYO = 0.7


def common_frames(stored: TimeLapse, new: TimeLapse) -> list[Pair]:
    """By their bytes, their numbers or their looks, and never by a clock, which may be wrong."""
    are_numbered = not (stored.is_counted or new.is_counted)
    by_number = _paired(stored.frames, new.frames, 0) if are_numbered else []
    if pairs := _of_same_bytes(stored, new):
        keep_numbers = by_number and all(old.number == fresh.number for old, fresh in pairs)
        return by_number if keep_numbers else pairs
    is_one_well = names_a_well(new.name) and short_name(stored.name) == short_name(new.name)
    if are_numbered and (is_one_well or not by_number):
        return by_number
    has_two_clocks = bool(stored.clock and new.clock)
    if set(stored.planes).isdisjoint(new.planes):
        return [] if has_two_clocks else by_number or _of_other_plane(stored, new)
    if has_two_clocks and are_apart(stored, new) and not (stored.has_video or new.has_video):
        return []
    if pairs := _of_same_footage(stored, new):
        return pairs
    if has_two_clocks:
        return []
    # Too short or too still to be slid along each other.
    offset = 0 if by_number else stored.frames[0].number - new.frames[0].number
    pairs = _paired(stored.frames, new.frames, offset)
    return pairs if _likeness(stored, new, pairs, unreadable=1) > likeness.SAME else []


def _of_other_plane(stored: TimeLapse, new: TimeLapse) -> list[Pair]:
    if len(stored.frames) == len(new.frames):
        return list(zip(stored.frames, new.frames, strict=True))
    pairs = _paired(stored.frames, new.frames, stored.frames[0].number - new.frames[0].number)
    return pairs if _likeness(stored, new, pairs[:1]) > likeness.ALIKE else []


def contradict(stored: TimeLapse, new: TimeLapse) -> bool:
    """Of two with clocks and no footage in common: whether both show the same hours all the same.

    Then one is of another embryo, or has the wrong clock.
    """
    hours = np.array([frame.hours for frame in stored.frames], float)
    pairs = []
    for frame in new.frames:
        gaps = np.abs(hours - (frame.hours or 0))
        old = stored.frames[int(gaps.argmin())]
        is_within = hours[0] <= (frame.hours or 0) <= hours[-1] and gaps.min() < NEAR_HOURS
        if is_within and old.plane_near() == frame.plane_near():
            pairs.append((old, frame))
    if not pairs:
        return False
    same_hours = sum(old.hours == fresh.hours for old, fresh in pairs)
    # So many frames would have been found as footage, unless nothing moves in them.
    least = likeness.SAME if same_hours >= FEWEST_AGAINST_CLOCKS else SAME_FOOTAGE
    if len(pairs) < FEWEST_AGAINST_CLOCKS:
        least = likeness.UNRELATED
    return _likeness(stored, new, pairs, unreadable=1) < least


def is_continued_by(stored: TimeLapse, new: TimeLapse) -> bool:
    """Whether the pictures themselves show that the two are of one recording."""
    if _of_same_bytes(stored, new):
        return True
    if _on_one_scale(stored, new) is None:
        return bool(_of_same_footage(stored, new))
    seam = at_seam(stored, new)
    # A division may part any two frames, so the best of a few counts.
    return any(_likeness(stored, new, [pair]) > SAME_EMBRYO for pair in seam)


def at_seam(stored: TimeLapse, new: TimeLapse) -> list[Pair]:
    """The few pairs that are nearest in time, if they are near enough to vouch for each other."""
    times = _on_one_scale(stored, new)
    if times is None:
        return []
    reach = SEAM_HOURS if stored.clock and new.clock else SEAM_FRAMES
    after = np.searchsorted(times[0], times[1]).tolist()
    near = sorted(
        (abs(float(times[0][old] - times[1][fresh])), old, fresh)
        for fresh, place in enumerate(after)
        for old in range(max(place - 2, 0), min(place + 2, len(stored.frames)))
    )
    return [
        (stored.frames[old], new.frames[fresh])
        for gap, old, fresh in near[:SEAM_PAIRS]
        if gap <= reach
    ]


def are_apart(stored: TimeLapse, new: TimeLapse) -> bool:
    """Whether they cover different times, so that they could be two parts of one recording."""
    times = _on_one_scale(stored, new)
    return times is not None and bool(times[0][-1] < times[1][0] or times[1][-1] < times[0][0])


def _on_one_scale(stored: TimeLapse, new: TimeLapse) -> list[Array] | None:
    """The [frames] hours of each, or else their numbers, if they have either in common."""
    if stored.clock and new.clock:
        return [np.array([f.hours for f in each.frames], np.float32) for each in (stored, new)]
    if stored.is_counted or new.is_counted:
        return None
    return [np.array([f.number for f in each.frames], np.float32) for each in (stored, new)]


def _paired(stored: list[Frame], new: list[Frame], offset: int) -> list[Pair]:
    by_number = {frame.number: frame for frame in stored}
    return [(by_number[f.number + offset], f) for f in new if f.number + offset in by_number]


def _of_same_bytes(stored: TimeLapse, new: TimeLapse) -> list[Pair]:
    """A picture that comes twice in either, such as a blank one, says nothing."""
    known, arrived = _by_content(stored), _by_content(new)
    is_same_video = new.has_video and bool(new.digests) and new.digests == stored.digests
    if is_same_video and len(stored.frames) == len(new.frames):
        # Format 1 only counted a video's frames, so their places may differ.
        return list(zip(stored.frames, new.frames, strict=True))
    pairs: list[Pair] = []
    for content, frame in arrived.items():
        if content in known and (not pairs or pairs[-1][0].number < known[content].number):
            pairs.append((known[content], frame))
    return pairs


def _by_content(recording: TimeLapse) -> dict[str, Frame]:
    frames: dict[str, Frame] = {}
    repeated = set()
    for frame in recording.frames:
        if frame.middle.original.digest:
            content = frame.middle.content
            if frames.setdefault(content, frame) is not frame:
                repeated.add(content)
    return {content: frame for content, frame in frames.items() if content not in repeated}


def _of_same_footage(stored: TimeLapse, new: TimeLapse) -> list[Pair]:
    """Each unbroken stretch of the stored one is sought in the new one."""
    fewest = FEWEST_AGAINST_CLOCKS if stored.clock and new.clock else FEWEST_MATCHED
    if min(len(stored.frames), len(new.frames)) < fewest:
        return []
    unlike = 1 - _details(stored, stored.frames) @ _details(new, new.frames).T
    pairs: list[Pair] = []
    for start, end in pairwise([0, *_after_holes(stored), len(stored.frames)]):
        shift = _best_shift(unlike[start:end], fewest)
        if shift is None:
            continue
        old, fresh = stored.frames[start + max(-shift, 0) : end], new.frames[max(shift, 0) :]
        if not pairs or pairs[-1][1].number < fresh[0].number:
            pairs += zip(old, fresh, strict=False)
    return pairs


def _after_holes(recording: TimeLapse) -> list[int]:
    """The positions of the frames before which an export may be missing."""
    if not recording.clock:
        return []
    frames = recording.frames
    steps = np.diff([frame.hours or 0 for frame in frames])
    after_long_steps = 1 + np.flatnonzero(steps > HOLE_STEPS * np.median(steps))
    return [
        position
        for position in after_long_steps.tolist()
        if frames[position].middle.original is not frames[position - 1].middle.original
    ]


def _best_shift(unlike: Array, fewest: int) -> int | None:
    """The diagonal of [stored, new] on which frames match far better than on those beside it."""
    shifts = range(1 - unlike.shape[0], unlike.shape[1])
    misfits = [float(np.median(unlike.diagonal(shift))) for shift in shifts]
    lengths = {
        shift: len(unlike.diagonal(shift))
        for shift, before, misfit, after in zip(
            shifts[1:], misfits, misfits[1:], misfits[2:], strict=False
        )
        if misfit < min(SHARE_OF_NEIGHBOURS * min(before, after), 1 - SAME_FOOTAGE)
    }
    # A few frames may match by chance, so the longest match is taken.
    longest = max(lengths, key=lengths.__getitem__, default=None)
    return longest if longest is not None and lengths[longest] >= fewest else None


def _likeness(
    stored: TimeLapse, new: TimeLapse, pairs: Sequence[Pair], unreadable: float = 0
) -> float:
    """The median correlation of some of the pairs."""
    sample = pairs[:: max(len(pairs) // PAIRS_LOOKED_AT, 1)]
    old = _details(stored, [frame for frame, _ in sample])
    fresh = _details(new, [frame for _, frame in sample])
    are_read = old.any(axis=1) & fresh.any(axis=1)
    return median(np.where(are_read, (old * fresh).sum(axis=1), unreadable).tolist())


def _details(recording: TimeLapse, frames: Sequence[Frame]) -> Array:
    """[frames, pixels], with zeros for one that cannot be read."""
    rows = {frame.number: row for row, frame in enumerate(frames)}
    details = np.zeros((len(frames), likeness.SIDE**2), np.float32)

    def fill(job: tuple[Frame, Pixels]) -> None:
        frame, pixels = job
        with suppress(UnusablePictureError):
            details[rows[frame.number]] = likeness.detail_of(pixels(READING_SIDE))

    for _ in in_parallel(fill, read_frames(recording, rows)):
        pass
    return details[[rows[frame.number] for frame in frames]]
