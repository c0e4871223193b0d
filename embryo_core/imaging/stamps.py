"""Read the hours that an incubator burns into the bottom right of its frames."""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.imaging.digits import ZOOM, inked_columns, inked_rows, read_digits

# The corner is one of so many parts of the frame's height and width, but no fewer pixels than so.
CORNER_PARTS_DOWN = 14
CORNER_PARTS_ACROSS = 6
LEAST_CORNER_HEIGHT = 30
LEAST_CORNER_WIDTH = 80
# In grey levels. A flatter corner has no stamp.
LEAST_CONTRAST = 100

# A box is a patch with this share of the corner's lightest shade,
LIGHT_SHARE = 0.75
# that is so many pixels high, so many times as wide, and fills this share of its bounds.
LEAST_BOX_HEIGHT = 9
LEAST_BOX_ASPECT = 1.5
LEAST_BOX_FILL = 0.5

# In the frame's own pixels.
LEAST_LINE_HEIGHT = 6
# In heights of the line.
NARROWEST_GAP = 0.25
TENTHS_WIDTH = 0.72
# A gap with less ink than this in its middle is a space, and holds no point.
FAINTEST_POINT = 0.3
MOST_WHOLE_DIGITS = 3


class _Span(NamedTuple):
    """Rows or columns, from the start up to the end."""

    start: int
    end: int

    @property
    def length(self) -> int:
        return self.end - self.start


def read_stamp(grey: Array) -> float | None:
    """The hours in a [height, width] frame's stamp, such as `114.2 h`.

    It may be dark on a light box, or light on dark.
    """
    corner = _corner(grey)
    if np.ptp(corner) < LEAST_CONTRAST:
        return None
    line = _tallest_line(_ink(corner))
    if len(line) < LEAST_LINE_HEIGHT * ZOOM:
        return None
    point = _decimal_point(line)
    if point is None:
        return None
    first_column = inked_columns(line).argmax()
    whole = read_digits(line[:, first_column : point.start + ZOOM // 2], MOST_WHOLE_DIGITS)
    tenths = read_digits(line[:, point.end - 1 : point.end + round(TENTHS_WIDTH * len(line))], 1)
    return float(f"{whole}.{tenths}") if whole and tenths else None


def _corner(grey: Array) -> Array:
    height = max(grey.shape[0] // CORNER_PARTS_DOWN, LEAST_CORNER_HEIGHT)
    width = max(grey.shape[1] // CORNER_PARTS_ACROSS, LEAST_CORNER_WIDTH)
    return grey[-height:, -width:]


def _ink(corner: Array) -> Array:
    """The writing in the corner, from 0 to 1 and enlarged."""
    box = _inside_light_box(corner)
    shade = corner.astype(np.float32) if box is None else -box.astype(np.float32)
    ground = np.median(shade)
    ink = np.clip((shade - ground) / (shade.max() - ground + 1e-6), 0, 1)
    return cv2.resize(ink, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_LINEAR)


def _inside_light_box(corner: Array) -> Array | None:
    """The pixels within the largest light patch, if that is shaped like a stamp's box."""
    is_light = (corner > LIGHT_SHARE * corner.max()).astype(np.uint8)
    _, _, statistics, _ = cv2.connectedComponentsWithStats(is_light)
    patches = statistics[1:]  # The first is all that is dark.
    left, top, width, height, area = patches[patches[:, cv2.CC_STAT_AREA].argmax()]
    has_box_shape = height >= LEAST_BOX_HEIGHT and width > LEAST_BOX_ASPECT * height
    if has_box_shape and area > LEAST_BOX_FILL * width * height:
        return corner[top + 1 : top + height - 1, left + 1 : left + width - 1]
    return None


def _tallest_line(ink: Array) -> Array:
    """The rows of the tallest line of writing. There are none in blank ink."""
    line = max(_runs(inked_rows(ink)), key=lambda rows: rows.length, default=_Span(0, 0))
    return ink[line.start : line.end]


def _decimal_point(line: Array) -> _Span | None:
    """The gap between digits that holds the point, which has ink on the baseline only."""
    height = len(line)
    above_point = line[: height * 7 // 10]
    characters = _runs(inked_columns(above_point))
    gaps = [_Span(left.end, right.start) for left, right in pairwise(characters)]
    gaps = [gap for gap in gaps if gap.length > NARROWEST_GAP * height]
    if len(gaps) > 1 and _is_space(line, gaps[-1]):
        # That is the one before "h".
        gaps.pop()
    return gaps[-1] if gaps else None


def _is_space(line: Array, gap: _Span) -> bool:
    middle = (gap.start + gap.end) // 2
    return bool(line[:, middle : middle + ZOOM].max() < FAINTEST_POINT)


def _runs(is_marked: Array) -> list[_Span]:
    """Each stretch of true values in a [length] array."""
    edges = np.flatnonzero(np.diff(is_marked, prepend=False, append=False))
    return [_Span(start, end) for start, end in edges.reshape(-1, 2).tolist()]
