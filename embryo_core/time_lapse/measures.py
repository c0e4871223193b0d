"""What a frame's pixels tell without a model: how much has changed, and how detailed it is."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.imaging.crop import WITH_ZONA, cut
from embryo_core.imaging.locate import Circle

SIDE = 64
# Fades a crop towards its edges.
TAPER = cv2.createHanningWindow((SIDE, SIDE), cv2.CV_32F)
_RADII = np.hypot(*(np.mgrid[:SIDE, :SIDE] - (SIDE - 1) / 2)) / (SIDE / 2) * WITH_ZONA
BODY = (_RADII < 1).astype(np.float32)
# The pronuclei lie within so many radii of a zygote's centre.
MIDDLE = 0.62
# Left alone, an embryo's outline moves by fewer radii than this from frame to frame,
MOST_DRIFT = 0.45
# and the brighter frame is less than so many times as bright.
MOST_BRIGHTENING = 1.15


class Shown(NamedTuple):
    """A frame's pixels, [height, width], and where the embryo is in them."""

    grey: Array
    circle: Circle


def change_between(before: Shown, after: Shown) -> float:
    """One less the embryo's correlation with itself in two frames. A division makes it leap."""
    # An outline wavers, so the same one serves both frames unless the embryo has left it.
    circle = after.circle
    if _has_moved(before.circle, circle):
        circle = replace(before.circle, radius=circle.radius)
    earlier, later = _membranes(before.grey, circle), _membranes(*after)
    aligned = _without_drift(later, earlier)
    return 1 - max(_correlation(earlier, later), _correlation(earlier, aligned))


def was_handled(before: Shown, after: Shown) -> bool:
    """Whether the embryo lies elsewhere or is lit otherwise, as when its dish was taken out."""
    dimmer, brighter = sorted(cv2.mean(shown.grey)[0] for shown in (before, after))
    return brighter > MOST_BRIGHTENING * dimmer or _has_moved(before.circle, after.circle)


def inner_detail(grey: Array, circle: Circle) -> float:
    """Contrast at the scale of nucleoli in a zygote's middle. It falls when the pronuclei fade."""
    middle = cut(grey, circle, SIDE, MIDDLE).astype(np.float32)
    detail = _band_pass(middle, finest=1.2, coarsest=3)
    contrast = np.sqrt(np.mean(detail**4 * TAPER)) / (middle.mean() ** 2 + 1)
    return float(np.log(contrast + 1e-9))


def _has_moved(before: Circle, after: Circle) -> bool:
    distance = np.hypot(after.x - before.x, after.y - before.y)
    return bool(distance + abs(after.radius - before.radius) > MOST_DRIFT * before.radius)


def _membranes(grey: Array, circle: Circle) -> Array:
    """[SIDE, SIDE], without the lighting and without the grain that video coding changes."""
    crop = cut(grey, circle, SIDE, WITH_ZONA).astype(np.float32)
    return _band_pass(crop, finest=1, coarsest=4)


def _band_pass(crop: Array, finest: float, coarsest: float) -> Array:
    """The detail between two scales, in pixels, as a difference of Gaussians."""
    return cv2.GaussianBlur(crop, (0, 0), finest) - cv2.GaussianBlur(crop, (0, 0), coarsest)


def _without_drift(crop: Array, reference: Array) -> Array:
    (x, y), _ = cv2.phaseCorrelate(reference * TAPER, crop * TAPER)
    move_back = np.array([[1, 0, -x], [0, 1, -y]])
    return cv2.warpAffine(crop, move_back, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)


def _correlation(first: Array, second: Array) -> float:
    a, b = first * BODY, second * BODY
    return float((a * b).sum() / (np.sqrt((a * a).sum() * (b * b).sum()) + 1e-6))
