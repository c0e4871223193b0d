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
PAIRS_LOOKED_AT = 5
# Frames that are further apart cannot vouch for each other.
SEAM_HOURS = 2
SEAM_FRAMES = 8


def common_frames(stored: TimeLapse, new: TimeLapse) -> list[Pair]:
    """By their bytes, their numbers or their looks, and never by a clock, which may be wrong."""
    if not (stored.is_counted or new.is_counted):
        by_number = _paired(stored.frames, new.frames, 0)
        if not differ(stored, new, by_number):
            return by_number
    if pairs := _of_same_bytes(stored, new):
        return pairs
    has_two_clocks = bool(stored.clock and new.clock)
    is_other_plane = set(stored.planes).isdisjoint(new.planes)
    if is_other_plane and not has_two_clocks and len(stored.frames) == len(new.frames):
        return list(zip(stored.frames, new.frames, strict=True))
    if has_two_clocks and not (stored.has_video or new.has_video):
        return []
    if pairs := _of_same_footage(stored, new):
        return pairs
    first = [(stored.frames[0], new.frames[0])]
    least = likeness.ALIKE if is_other_plane else likeness.SAME
    if not has_two_clocks and _likeness(stored, new, first) > least:
        return _paired(stored.frames, new.frames, first[0][0].number - first[0][1].number)
    return []


def differ(stored: TimeLapse, new: TimeLapse, pairs: Sequence[Pair]) -> bool:
    """Whether frames that should be the same are nothing alike, as those of two embryos are."""
    doubtful = [
        (old, fresh)
        for old, fresh in pairs
        if old.plane_near() == fresh.plane_near() and not _have_same_bytes(old, fresh)
    ]
    if 2 * len(doubtful) <= len(pairs):
        return False
    sample = doubtful[:: max(len(doubtful) // PAIRS_LOOKED_AT, 1)]
    return _likeness(stored, new, sample, unreadable=1) < likeness.UNRELATED


def is_continued_by(stored: TimeLapse, new: TimeLapse) -> bool:
    """Whether the pictures themselves show that the two are of one recording."""
    if _of_same_bytes(stored, new):
        return True
    times = _on_one_scale(stored, new)
    if times is None:
        return bool(_of_same_footage(stored, new))
    reach = SEAM_HOURS if stored.clock and new.clock else SEAM_FRAMES
    gaps = np.abs(np.subtract.outer(*times))
    old, fresh = np.unravel_index(gaps.argmin(), gaps.shape)
    nearest = [(stored.frames[old], new.frames[fresh])]
    return bool(gaps.min() <= reach) and _likeness(stored, new, nearest) > SAME_FOOTAGE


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


def _have_same_bytes(old: Frame, fresh: Frame) -> bool:
    return bool(fresh.middle.original.digest) and old.middle.content == fresh.middle.content


def _of_same_bytes(stored: TimeLapse, new: TimeLapse) -> list[Pair]:
    """A picture that comes twice in either, such as a blank one, says nothing."""
    known, arrived = _by_content(stored), _by_content(new)
    is_same_video = new.has_video and bool(new.digests) and new.digests == stored.digests
    if is_same_video and len(stored.frames) == len(new.frames):
        # Format 1 only counted a video's frames, so their places may differ.
        return list(zip(stored.frames, new.frames, strict=True))
    return [(known[content], frame) for content, frame in arrived.items() if content in known]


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
    old, fresh = (
        _details(each, [p[side] for p in pairs]) for side, each in enumerate((stored, new))
    )
    are_read = old.any(axis=1) & fresh.any(axis=1)
    return median(np.where(are_read, (old * fresh).sum(axis=1), unreadable).tolist())


def _details(recording: TimeLapse, frames: Sequence[Frame]) -> Array:
    """[frames, pixels], with zeros for one that cannot be read."""
    details = np.zeros((len(frames), likeness.SIDE**2), np.float32)
    rows = {frame.number: row for row, frame in enumerate(frames)}

    def fill(job: tuple[Frame, Pixels]) -> None:
        frame, pixels = job
        with suppress(UnusablePictureError):
            details[rows[frame.number]] = likeness.detail_of(pixels(likeness.SIDE))

    for _ in in_parallel(fill, read_frames(recording, rows)):
        pass
    return details
