"""What can be told of a picture before any model sees it."""

from dataclasses import dataclass, field
from enum import StrEnum

import cv2
import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.imaging.clusters import has_several_embryos
from embryo_core.imaging.crop import cut
from embryo_core.imaging.fingerprints import fingerprint
from embryo_core.imaging.locate import Circle
from embryo_core.imaging.preprocessing import Preprocessing

# In pixels.
SMALLEST_SIDE = 48
SMALLEST_EMBRYO = 32
SMALL_EMBRYO = 70
MOST_ELONGATED = 8
SAMPLED_ROWS = 60
# Neighbouring pixels of pure noise differ by √2 times the picture's own spread.
NOISE_STEP = 1.3
# Detail in an empty well, as a share of its brightness.
EMPTY_CONTRAST = 0.018
# The finest detail of a blurred embryo, as a share of its coarser detail.
BLURRED_DETAIL = 0.27
# A screen has this share of one exact shade, and this share of steps higher than SHARP_STEP.
FLAT_SHARE = 0.3
STEP_SHARE = 0.004
SHARP_STEP = 60
# An embryo that fills more of the picture than this is not a thumbnail on a screen.
SCREEN_SHARE = 0.12
# The share of an outline that may lie outside the picture.
CUT_SHARE = 0.06

BODY_SIDE = 96
_RADII = np.hypot(*(np.mgrid[:BODY_SIDE, :BODY_SIDE] - (BODY_SIDE - 1) / 2)) / (BODY_SIDE / 2)
INSIDE = (_RADII < 0.96).astype(np.uint8)
CORE = (_RADII < 0.7).astype(np.uint8)
_ANGLES = np.linspace(0, 2 * np.pi, 90, endpoint=False)
# In radii from the centre: points just inside an outline.
RIM_X, RIM_Y = 0.95 * np.cos(_ANGLES), 0.95 * np.sin(_ANGLES)


class PictureFault(StrEnum):
    """Why a picture gets no score."""

    UNREADABLE = "unreadable"
    TOO_SMALL = "too_small"
    BLANK = "blank"
    NOISE = "noise"
    SCREENSHOT = "screenshot"
    EMPTY = "empty"
    EMBRYO_TOO_SMALL = "embryo_too_small"
    NOT_AN_EMBRYO = "not_an_embryo"


class PictureWarning(StrEnum):
    """Why a picture's score deserves a second look."""

    BLURRED = "blurred"
    SMALL_EMBRYO = "small_embryo"
    CUT_BY_EDGE = "cut_by_edge"
    SECOND_EMBRYO = "second_embryo"


@dataclass(frozen=True)
class Inspection:
    """Where the embryo is, or else the fault that keeps the picture from being scored."""

    circle: Circle | None = None
    fault: PictureFault | None = None
    read_error: str = ""
    """For an unreadable file, what its reader said."""
    warnings: list[PictureWarning] = field(default_factory=list)
    diameter: float = 0
    """The embryo's, in pixels."""
    fingerprint: bytes = b""
    sharpness: float | None = None
    """Measured only where the focal planes of one embryo are to be compared."""


def inspect(grey: Array, preprocessing: Preprocessing, circle: Circle | None = None) -> Inspection:
    """Find the embryo in a [height, width] picture, unless `circle` gives it, and judge it."""
    sample = grey[:: max(len(grey) // SAMPLED_ROWS, 1)].astype(np.float32)
    if fault := _fault_of_whole(grey, sample):
        return Inspection(fault=fault)

    search = None
    if circle is None:
        search = preprocessing.search(grey)
        circle = search.likeliest_first()[0]
    height, width = grey.shape
    diameter = 2 * circle.radius * width
    body = cut(grey, circle, BODY_SIDE, margin=1).astype(np.float32)
    fine, middle, coarse = (cv2.GaussianBlur(body, (0, 0), sigma) for sigma in (0.7, 1.6, 4))
    is_plain = _is_plain(body, fine - coarse)
    is_thumbnail = np.pi * (diameter / 2) ** 2 < SCREEN_SHARE * grey.size
    if (is_plain or is_thumbnail) and _is_drawn(sample):
        return Inspection(fault=PictureFault.SCREENSHOT)
    if is_plain:
        return Inspection(fault=PictureFault.EMPTY)
    if diameter < SMALLEST_EMBRYO:
        return Inspection(fault=PictureFault.EMBRYO_TOO_SMALL)

    warnings = []
    if _spread(body - fine, INSIDE) < BLURRED_DETAIL * _spread(middle - coarse, INSIDE):
        warnings.append(PictureWarning.BLURRED)
    elif diameter < SMALL_EMBRYO:
        warnings.append(PictureWarning.SMALL_EMBRYO)
    if _share_outside(circle, height / width) > CUT_SHARE:
        warnings.append(PictureWarning.CUT_BY_EDGE)
    if search and has_several_embryos(search):
        warnings.append(PictureWarning.SECOND_EMBRYO)
    return Inspection(
        circle, warnings=warnings, diameter=diameter, fingerprint=fingerprint(grey, circle)
    )


def is_empty(grey: Array, circle: Circle) -> bool:
    """Whether the circle holds only medium. Quick enough for every frame of a recording."""
    body = cut(grey, circle, BODY_SIDE, margin=1).astype(np.float32)
    return _is_plain(body, body - cv2.blur(body, (13, 13)))


def _fault_of_whole(grey: Array, sample: Array) -> PictureFault | None:
    """What shows before the embryo is sought. `sample` is some of the picture's rows."""
    shorter, longer = sorted(grey.shape)
    if shorter < SMALLEST_SIDE or longer > MOST_ELONGATED * shorter:
        return PictureFault.TOO_SMALL
    spread = _spread(sample)
    if spread < 1:
        return PictureFault.BLANK
    if _spread(np.diff(sample)) > NOISE_STEP * spread:
        return PictureFault.NOISE
    return None


def _is_plain(body: Array, detail: Array) -> bool:
    return _spread(detail, CORE) < EMPTY_CONTRAST * cv2.mean(body, CORE)[0] + 0.05


def _is_drawn(sample: Array) -> bool:
    """A screen is mostly one exact shade, with the sharp steps of text and lines on it."""
    commonest_shade = np.bincount(sample.astype(np.uint8).ravel()).max() / sample.size
    sharp_steps = (np.abs(np.diff(sample)) > SHARP_STEP).mean()
    return bool(commonest_shade > FLAT_SHARE and sharp_steps > STEP_SHARE)


def _spread(pixels: Array, mask: Array | None = None) -> float:
    return float(cv2.meanStdDev(pixels, mask=mask)[1][0, 0])


def _share_outside(circle: Circle, aspect: float) -> float:
    """How much of the outline lies clearly beyond the picture."""
    x = circle.x + circle.radius * RIM_X
    y = circle.y + circle.radius * RIM_Y
    return float(((x < 0) | (x > 1) | (y < 0) | (y > aspect)).mean())
