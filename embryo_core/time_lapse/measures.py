"""What a frame's pixels tell without a model: how much has changed, and how detailed it is."""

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


class _MeasuredFrame(NamedTuple):
    grey: Array
    circle: Circle
    membranes: Array


class ChangeMeter:
    """Compares each frame that it is given with the one before."""

    def __init__(self) -> None:
        self._previous: _MeasuredFrame | None = None

    def measure(self, grey: Array, circle: Circle) -> float:
        """One less the frames' correlation within the circle. A division makes it leap.

        `grey` is [height, width]. The first frame, or the first of another size, gives 0.
        """
        previous = self._previous
        membranes = _membranes(grey, circle)
        self._previous = _MeasuredFrame(grey, circle, membranes)
        if previous is None or previous.grey.shape != grey.shape:
            return 0.0
        before = previous.membranes
        if previous.circle != circle:
            before = _membranes(previous.grey, circle)
        aligned = _without_drift(membranes, before)
        return 1 - max(_correlation(before, membranes), _correlation(before, aligned))


def inner_detail(grey: Array, circle: Circle) -> float:
    """Contrast at the scale of nucleoli in a zygote's middle. It falls when the pronuclei fade."""
    middle = cut(grey, circle, SIDE, MIDDLE).astype(np.float32)
    detail = _band_pass(middle, finest=1.2, coarsest=3)
    contrast = np.sqrt(np.mean(detail**4 * TAPER)) / (middle.mean() ** 2 + 1)
    return float(np.log(contrast + 1e-9))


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
