"""What can be told of a picture before any model sees it."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.imaging.crop import cut, normalised
from embryo_core.imaging.locate import CLEAR_OUTLINE, Circle, locate, shrink

SMALLEST_SIDE, SMALLEST_EMBRYO, SMALL_EMBRYO = 48, 32, 70
EMPTY_CONTRAST = 0.018
BLURRED = 0.27
FLAT_SHARE, STEP_SHARE, SCREEN_SHARE = 0.3, 0.004, 0.12
CUT_SHARE = 0.06
SIDE = 96
FROM_CENTRE = np.hypot(*(np.mgrid[:SIDE, :SIDE] - (SIDE - 1) / 2)) / (SIDE / 2)
INSIDE, CORE = ((reach > FROM_CENTRE).astype(np.uint8) for reach in (0.96, 0.7))

NO_EMBRYO = "No embryo was found: the well or field looks empty."
NOT_AN_EMBRYO = "No embryo was recognised: it may be an empty well, a screenshot or something else."
SCREENSHOT = "This looks like a screenshot or a drawing. Export the picture itself."


@dataclass
class Inspection:
    circle: Circle | None = None
    refusal: str = ""
    flags: list[str] = field(default_factory=list)
    fingerprint: bytes = b""
    """A tiny copy of the crop, to know the same picture when it is saved another way."""


def inspect(grey: Array, circle: Circle | None = None) -> Inspection:
    """Find the embryo, unless its outline is given, and judge whether it can be scored."""
    height, width = grey.shape
    if min(height, width) < SMALLEST_SIDE or max(height, width) > 8 * min(height, width):
        return Inspection(refusal="The picture is too small or too narrow to show an embryo.")
    sample = grey[:: max(height // 60, 1)].astype(np.float32)
    if (spread := _spread(sample)) < 1:
        return Inspection(refusal="The picture is blank.")
    if _spread(np.diff(sample)) > 1.3 * spread:
        return Inspection(refusal="The picture is only noise.")

    circle, *others = [circle] if circle else locate(grey)
    diameter = 2 * circle.radius * width
    body = cut(grey, circle, SIDE, margin=1).astype(np.float32)
    fine, middle, coarse = (cv2.GaussianBlur(body, (0, 0), sigma) for sigma in (0.7, 1.6, 4))
    if _is_plain(body, fine - coarse):
        return Inspection(refusal=SCREENSHOT if _is_drawn(sample) else NO_EMBRYO)
    if np.pi * (diameter / 2) ** 2 < SCREEN_SHARE * grey.size and _is_drawn(sample):
        return Inspection(refusal=SCREENSHOT)
    if diameter < SMALLEST_EMBRYO:
        return Inspection(refusal="No embryo large enough to judge was found.")

    flags = []
    if _spread(body - fine, INSIDE) < BLURRED * _spread(middle - coarse, INSIDE):
        flags.append("The picture is blurred or out of focus.")
    elif diameter < SMALL_EMBRYO:
        flags.append(f"The embryo is only {diameter:.0f} pixels wide.")
    if _share_outside(circle, height / width) > CUT_SHARE:
        flags.append("The embryo is cut by the edge of the picture.")
    if any(_is_second_embryo(other, circle) for other in others):
        flags.append("There may be a second embryo in the picture. Check the outline.")
    tiny = shrink(normalised(cut(grey, circle, 48)), 24, 24)
    return Inspection(circle, flags=flags, fingerprint=np.rint(tiny * 40).astype(np.int8).tobytes())


def _is_plain(body: Array, detail: Array) -> bool:
    return _spread(detail, CORE) < EMPTY_CONTRAST * cv2.mean(body, CORE)[0] + 0.05


def is_empty(grey: Array, circle: Circle) -> bool:
    body = cut(grey, circle, SIDE, margin=1).astype(np.float32)
    return _is_plain(body, body - cv2.blur(body, (13, 13)))


def _is_drawn(sample: Array) -> bool:
    """A screen is mostly one exact shade, with the sharp steps of text and lines on it."""
    commonest = np.bincount(sample.astype(np.uint8).ravel()).max() / sample.size
    return bool(commonest > FLAT_SHARE and (np.abs(np.diff(sample)) > 60).mean() > STEP_SHARE)


def _spread(pixels: Array, where: Array | None = None) -> float:
    return float(cv2.meanStdDev(pixels, mask=where)[1][0, 0])


def _share_outside(circle: Circle, aspect: float) -> float:
    """How much of the outline lies clearly beyond the picture."""
    angles = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    x = circle.x + 0.95 * circle.radius * np.cos(angles)
    y = circle.y + 0.95 * circle.radius * np.sin(angles)
    return float(((x < 0) | (x > 1) | (y < 0) | (y > aspect)).mean())


def _is_second_embryo(other: Circle, first: Circle) -> bool:
    apart = np.hypot(other.x - first.x, other.y - first.y) > 0.85 * (other.radius + first.radius)
    return bool(apart and other.outline >= CLEAR_OUTLINE and other.radius > 0.6 * first.radius)


def same_pictures(fingerprints: list[bytes]) -> list[tuple[int, int]]:
    """The pairs that show one picture, perhaps turned, mirrored or saved again."""
    tiny = np.array([np.frombuffer(mark, np.int8) for mark in fingerprints], np.float32)
    # Without their smooth part, which all embryos share.
    tiny = np.array([t - cv2.blur(t, (5, 5)) for t in tiny.reshape(-1, 24, 24)]).reshape(-1, 24, 24)
    tiny /= np.sqrt((tiny**2).sum((1, 2), keepdims=True)) + 1e-6
    plain, mirrored = tiny.reshape(-1, 576), tiny[:, ::-1].reshape(-1, 576)
    likeness = np.maximum(plain @ plain.T, plain @ mirrored.T)
    return [(int(a), int(b)) for a, b in np.argwhere(likeness > 0.97) if a < b]
