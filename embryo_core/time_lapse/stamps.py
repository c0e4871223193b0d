"""Read the hours that an incubator burns into the bottom right of its frames."""

import io
from collections.abc import Mapping
from functools import cache
from itertools import combinations, pairwise

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from embryo_core.common.arrays import Array

# Incubators differ in typeface, so digits are matched against several.
TYPEFACES = ("figo", "figbo", "fimo", "notos", "notosbo", "ubuntu", "ubuntubo", "cascadia")
GLYPH = (10, 14)
ZOOM = 3
LEAST_MATCH = 0.6
LONGEST_GAP_HOURS, STEADY_SHARE = 1.1, 0.7


def _glyph(ink: Array) -> Array:
    """A digit at a fixed size. A narrow 1 is padded, not stretched."""
    rows, columns = (np.flatnonzero(ink.max(axis) > 0.4) for axis in (1, 0))
    ink = ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    pad = max(round(0.55 * len(ink)) - ink.shape[1], 0) // 2
    small = cv2.resize(np.pad(ink, ((0, 0), (pad, pad))), GLYPH, interpolation=cv2.INTER_AREA)
    flat = cv2.GaussianBlur(small, (3, 3), 0.7).ravel()
    return np.asarray((flat - flat.mean()) / (np.linalg.norm(flat - flat.mean()) + 1e-6))


@cache
def _templates() -> Array:
    """[typefaces, 10 digits, pixels]."""
    from pymupdf_fonts import myfont

    def drawn(digit: int, font: ImageFont.FreeTypeFont) -> Array:
        page = Image.new("L", (round(font.size) + 4, round(1.5 * font.size)))
        pen = ImageDraw.Draw(page)
        # Older incubators draw small digits in hard pixels.
        pen.fontmode = "1"
        pen.text((2, 0), str(digit), 255, font)
        return _glyph(cv2.resize(np.asarray(page, np.float32) / 255, None, fx=ZOOM, fy=ZOOM))

    fonts = [
        ImageFont.truetype(io.BytesIO(myfont(name)), size)
        for name in TYPEFACES
        for size in (13, 30)
    ]
    return np.array([[drawn(digit, font) for digit in range(10)] for font in fonts])


def corner(grey: Array) -> Array:
    return grey[-max(len(grey) // 14, 30) :, -max(grey.shape[1] // 6, 80) :].copy()


def read_stamp(grey_corner: Array) -> float | None:
    """The hours in a stamp like `114.2 h`, dark on a light box or light on dark."""
    if np.ptp(grey_corner) < 100:
        return None
    light = (grey_corner > 0.75 * grey_corner.max()).astype(np.uint8)
    _, _, boxes, _ = cv2.connectedComponentsWithStats(light)
    left, top, width, height, area = boxes[1 + boxes[1:, 4].argmax()]
    shade = grey_corner.astype(np.float32)
    if height >= 9 and width > 1.5 * height and area > 0.5 * width * height:
        shade = -shade[top + 1 : top + height - 1, left + 1 : left + width - 1]
    ground = np.median(shade)
    ink = np.clip((shade - ground) / (shade.max() - ground + 1e-6), 0, 1)
    return _read_line(cv2.resize(ink, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_LINEAR))


def _runs(marks: Array) -> Array:
    return np.flatnonzero(np.diff(np.pad(marks.astype(int), 1))).reshape(-1, 2)


def _read_line(ink: Array) -> float | None:
    lines = _runs(ink.max(1) > 0.4)
    if not len(lines):
        return None
    ink = ink[slice(*lines[np.diff(lines).argmax()])]
    # The point is where ink lies on the baseline only; digits stand on either side of it.
    height, tall = len(ink), ink[: len(ink) * 7 // 10].max(0) > 0.4
    marks = _runs(tall)
    gaps = [(end, start) for (_, end), (start, _) in pairwise(marks) if start - end > 0.25 * height]
    if len(gaps) > 1 and ink[:, sum(gaps[-1]) // 2 :][:, :ZOOM].max() < 0.3:
        gaps.pop()  # The space before "h".
    if height < 6 * ZOOM or not gaps:
        return None
    point = gaps[-1]
    whole = _number(ink[:, (ink.max(0) > 0.4).argmax() : point[0] + ZOOM // 2], 3)
    tenth = _number(ink[:, point[1] - 1 : point[1] + round(0.72 * height)], 1)
    return float(f"{whole}.{tenth}") if whole and tenth else None


def _number(ink: Array, most: int) -> str:
    """Small digits touch, so each way of cutting between them is tried."""
    height, width = ink.shape
    if not 2 < width <= most * height:
        return ""
    weight = cv2.blur(ink.sum(0, keepdims=True), (ZOOM, 1))[0]
    even = [width * share for share in (1 / 3, 1 / 2, 2 / 3)]
    thin = 1 + np.flatnonzero((weight[1:-1] <= weight[:-2]) & (weight[1:-1] < weight[2:]))

    @cache
    def digit(start: int, end: int) -> tuple[float, int]:
        part = ink[:, start:end]
        rows, columns = (np.count_nonzero(part.max(axis) > 0.4) for axis in (1, 0))
        if (
            rows < 0.7 * height
            or columns > 0.95 * height
            or (most > 1 and end - start < 0.42 * height)
        ):
            return -1, 0
        likeness = (_templates() @ _glyph(part)).max(0)
        return float(likeness.max()), int(likeness.argmax())

    cuts = (
        own
        for count in range(most)
        for own in combinations(sorted({*thin.tolist(), *map(round, even)}), count)
    )
    readings = [[digit(*span) for span in pairwise((0, *own, width))] for own in cuts]
    best = max(readings, key=lambda reading: min(reading)[0])
    return "".join(str(value) for _, value in best) if min(best)[0] > LEAST_MATCH else ""


def steady(readings: Mapping[int, float | None]) -> dict[int, float]:
    """The longest chain of readings that moves steadily forward, or none if too few join it."""
    read = {
        frame: hours
        for frame, hours in sorted(readings.items())
        if hours is not None and hours <= 220
    }
    frames, hours = np.array(list(read)), np.array(list(read.values()))
    if len(read) < 2:
        return {}
    pace = float(np.median(np.diff(hours) / np.diff(frames)))
    length, before = np.ones(len(read), int), np.full(len(read), -1)
    for i in range(1, len(read)):
        gone, due = hours[i] - hours[:i], pace * (frames[i] - frames[:i])
        # A dish taken out of the incubator makes one gap longer, but none much shorter.
        fits = (gone >= 0.5 * due - 0.1) & (gone <= 1.6 * due + LONGEST_GAP_HOURS)
        if fits.any():
            before[i] = np.where(fits, length[:i] - 1e-3 * np.abs(gone - due), 0).argmax()
            length[i] = length[before[i]] + 1
    chain = [int(length.argmax())]
    while before[chain[-1]] >= 0:
        chain.append(before[chain[-1]])
    if not 0.01 < pace < 3 or len(chain) < STEADY_SHARE * len(readings):
        return {}
    return {int(frames[i]): float(hours[i]) for i in reversed(chain)}
