"""Make a clock of the stamps that were read in a recording's frames, some of them wrongly."""

from collections.abc import Mapping

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.parallel import in_parallel
from embryo_core.intake.media.recordings import Pixels, read_frames
from embryo_core.records.frames import Frame
from embryo_core.records.time_lapse import LATEST_HOUR, ClockSource, TimeLapse

# The hours from frame to frame lie between these.
FASTEST_PACE = 0.01
SLOWEST_PACE = 3
# From one reading to a later one, at least this share of the hours due at that pace go by,
LEAST_SHARE_OF_DUE = 0.5
ROUNDING_HOURS = 0.1
# and at most this. A dish taken out of the incubator makes a gap longer, but none much shorter.
MOST_SHARE_OF_DUE = 1.6
LONGEST_PAUSE_HOURS = 1.1
# Of chains that are equally long, the one that keeps closest to the pace wins.
TIE_BREAK = 1e-3
# A chain is a clock if it holds this share of the frames.
STEADY_SHARE = 0.7


def set_stamped_clock(recording: TimeLapse) -> None:
    """Give a recording that has no clock the one that is stamped in its frames, if there is one."""
    if recording.clock:
        return
    # It brings in OpenCV, which most imports do without.
    from embryo_core.imaging.stamps import read_stamp

    def stamp_of(job: tuple[Frame, Pixels]) -> tuple[int, float | None]:
        frame, pixels = job
        try:
            return frame.number, read_stamp(pixels(None))
        except UnusablePictureError:
            return frame.number, None

    frames = read_frames(recording, {frame.number for frame in recording.frames})
    if hours := steady_hours(dict(in_parallel(stamp_of, frames))):
        recording.set_hours(hours, ClockSource.STAMPS)


def steady_hours(stamps: Mapping[int, float | None]) -> dict[int, float]:
    """The longest chain of readings that moves steadily forward, or none if too few join it.

    Both are by frame number.

    >>> steady_hours({1: 10.0, 2: 10.2, 3: 18.4, 4: 10.6, 5: 10.8})
    {1: 10.0, 2: 10.2, 4: 10.6, 5: 10.8}
    """
    readings = {
        number: hours
        for number, hours in sorted(stamps.items())
        if hours is not None and hours <= LATEST_HOUR
    }
    if len(readings) < 2:
        return {}
    numbers = np.array(list(readings))
    hours = np.array(list(readings.values()))
    pace = float(np.median(np.diff(hours) / np.diff(numbers)))
    if not FASTEST_PACE < pace < SLOWEST_PACE:
        return {}
    chain = _longest_chain(numbers, hours, pace)
    if len(chain) < STEADY_SHARE * len(stamps):
        return {}
    return {int(numbers[index]): float(hours[index]) for index in chain}


def _longest_chain(numbers: Array, hours: Array, pace: float) -> list[int]:
    """Indices into [readings], in order, by dynamic programming."""
    # Of the longest chain that ends at each reading.
    lengths = np.ones(len(hours), int)
    link_before: dict[int, int] = {}
    for index in range(1, len(hours)):
        gone = hours[index] - hours[:index]
        due = pace * (numbers[index] - numbers[:index])
        least = LEAST_SHARE_OF_DUE * due - ROUNDING_HOURS
        most = MOST_SHARE_OF_DUE * due + LONGEST_PAUSE_HOURS
        may_precede = (gone >= least) & (gone <= most)
        if may_precede.any():
            merit = lengths[:index] - TIE_BREAK * np.abs(gone - due)
            link_before[index] = int(np.where(may_precede, merit, 0).argmax())
            lengths[index] = lengths[link_before[index]] + 1

    chain = [int(lengths.argmax())]
    while chain[-1] in link_before:
        chain.append(link_before[chain[-1]])
    return chain[::-1]
