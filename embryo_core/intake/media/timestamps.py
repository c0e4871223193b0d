"""Place a video's frames on a grid of intervals, by their timestamps.

The playback rate says nothing of hours. But where a frame was dropped, or the camera changed its
pace, the timestamps keep the proportions.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import median_low

from embryo_core.records.frames import Frame

# Timestamps are rounded, so a step this near to a whole number of intervals is that number.
ROUNDING = 0.1
# This share of the steps, the shortest, may be glitches and do not set the interval.
RARE_SHARE = 0.1


def frames_at(stamps: Sequence[int]) -> list[Frame]:
    """A frame for each of the rising timestamps. A dropped frame leaves a gap in the numbers.

    >>> [frame.number for frame in frames_at([100, 133, 167, 267, 300])]
    [1, 2, 3, 6, 7]
    """
    frames = []
    number = 0
    for position in _positions(stamps):
        number = max(round(position), number + 1)
        frames.append(Frame(number, position=None if position == number else position))
    return frames


def delayed(stamps: list[int], delay: int) -> list[int]:
    """When frames are shown, if each is shown as the one `delay` places later is decoded.

    >>> delayed([0, 1, 2, 3, 6, 7], 2)
    [2, 3, 6, 7, 8, 9]
    """
    if len(stamps) < 2:
        return stamps
    interval = _interval(_steps(stamps))
    beyond = [stamps[-1] + interval * (later + 1) for later in range(delay)]
    return (stamps + beyond)[delay:]


def _steps(stamps: Sequence[int]) -> list[int]:
    return [later - earlier for earlier, later in pairwise(stamps)]


def _positions(stamps: Sequence[int]) -> list[float]:
    steps = _steps(stamps)
    if not steps:
        return [1.0] * len(stamps)
    interval = _interval(steps)
    lengths = [step / interval for step in steps]
    return list(
        accumulate((round(each) if _is_whole(each) else each for each in lengths), initial=1)
    )


def _interval(steps: list[int]) -> int:
    """The short step of which the longer ones are multiples, or else the middle one."""
    short = sorted(steps)[round(len(steps) * RARE_SHARE)]
    if all(_is_whole(step / short) for step in steps if step > short):
        return short
    return median_low(steps)


def _is_whole(intervals: float) -> bool:
    return round(intervals) > 0 and abs(intervals - round(intervals)) <= ROUNDING
