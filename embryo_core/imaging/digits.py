"""Read a few small digits, by matching them with those of several typefaces.

Ink is a [height, width] picture from 0, the ground, to 1, enlarged ZOOM times.
"""

import io
from collections.abc import Iterator
from functools import cache
from itertools import combinations, pairwise
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from embryo_core.common.arrays import Array

ZOOM = 3
# A pixel with more ink than this is part of a mark.
INKED = 0.4

# Incubators differ in typeface and size.
TYPEFACES = ("figo", "figbo", "fimo", "notos", "notosbo", "ubuntu", "ubuntubo", "cascadia")
FONT_SIZES = (13, 30)
# Digits are compared at this width and height, and must correlate by more than LEAST_LIKENESS.
GLYPH_SIZE = (10, 14)
LEAST_LIKENESS = 0.6

# A digit's size, in heights of the line.
SHORTEST_DIGIT = 0.7
WIDEST_DIGIT = 0.95
USUAL_WIDTH = 0.55
NARROWEST_PLACE = 0.42
# Where two or three digits of equal width meet, as shares of their whole width.
EVEN_CUTS = (1 / 3, 1 / 2, 2 / 3)


class _Match(NamedTuple):
    likeness: float
    digit: int


NO_MATCH = _Match(likeness=-1, digit=0)


def read_digits(ink: Array, most: int) -> str:
    """Up to `most` digits that fill the ink's height, or "" if any of them is unclear.

    Small digits touch, so each way of cutting between them is tried.
    """
    height, width = ink.shape
    if not 2 < width <= most * height:
        return ""

    @cache
    def match(start: int, end: int) -> _Match:
        if most > 1 and end - start < NARROWEST_PLACE * height:
            return NO_MATCH
        return _best_match(ink[:, start:end])

    readings = []
    for cuts in _ways_to_cut(ink, most):
        readings.append([match(start, end) for start, end in pairwise((0, *cuts, width))])
    best = max(readings, key=_least_likeness)
    if _least_likeness(best) <= LEAST_LIKENESS:
        return ""
    return "".join(str(found.digit) for found in best)


def inked_rows(ink: Array) -> Array:
    """[height]: whether each row crosses a mark."""
    return np.asarray(ink.max(axis=1) > INKED)


def inked_columns(ink: Array) -> Array:
    """[width]: whether each column crosses a mark."""
    return np.asarray(ink.max(axis=0) > INKED)


def _least_likeness(reading: list[_Match]) -> float:
    return min(reading).likeness


def _ways_to_cut(ink: Array, most_parts: int) -> Iterator[tuple[int, ...]]:
    """Columns to cut at: where the ink is thinnest, or where digits of equal width would meet."""
    weight = cv2.blur(ink.sum(axis=0, keepdims=True), (ZOOM, 1))[0]
    is_thinnest = (weight[1:-1] <= weight[:-2]) & (weight[1:-1] < weight[2:])
    columns = set((1 + np.flatnonzero(is_thinnest)).tolist())
    columns |= {round(len(weight) * share) for share in EVEN_CUTS}
    for count in range(most_parts):
        yield from combinations(sorted(columns), count)


def _best_match(ink: Array) -> _Match:
    height = len(ink)
    if np.count_nonzero(inked_rows(ink)) < SHORTEST_DIGIT * height:
        return NO_MATCH
    if np.count_nonzero(inked_columns(ink)) > WIDEST_DIGIT * height:
        return NO_MATCH
    likeness = (_templates() @ _glyph(ink)).max(axis=0)
    return _Match(float(likeness.max()), int(likeness.argmax()))


def _glyph(ink: Array) -> Array:
    """[pixels]: one digit at a fixed size, scaled so that a dot product is a correlation."""
    rows = np.flatnonzero(inked_rows(ink))
    columns = np.flatnonzero(inked_columns(ink))
    ink = ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    # A narrow 1 is padded, not stretched.
    height, width = ink.shape
    padding = max(round(USUAL_WIDTH * height) - width, 0) // 2
    padded = np.pad(ink, ((0, 0), (padding, padding)))
    small = cv2.resize(padded, GLYPH_SIZE, interpolation=cv2.INTER_AREA)
    flat = cv2.GaussianBlur(small, (3, 3), 0.7).ravel()
    centred = flat - flat.mean()
    return np.asarray(centred / (np.linalg.norm(centred) + 1e-6))


@cache
def _templates() -> Array:
    """[fonts, 10 digits, pixels]."""
    from pymupdf_fonts import myfont

    templates = []
    for typeface in TYPEFACES:
        font_file = myfont(typeface)
        for size in FONT_SIZES:
            font = ImageFont.truetype(io.BytesIO(font_file), size)
            templates.append([_glyph(_drawn(digit, font)) for digit in range(10)])
    return np.array(templates)


def _drawn(digit: int, font: ImageFont.FreeTypeFont) -> Array:
    """The digit's ink."""
    page = Image.new("L", (round(font.size) + 4, round(1.5 * font.size)))
    pen = ImageDraw.Draw(page)
    # Older incubators draw small digits in hard pixels.
    pen.fontmode = "1"
    pen.text((2, 0), str(digit), 255, font)
    return cv2.resize(np.asarray(page, np.float32) / 255, None, fx=ZOOM, fy=ZOOM)
