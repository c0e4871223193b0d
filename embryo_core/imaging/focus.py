"""Which focal plane shows an embryo most sharply."""

from collections.abc import Mapping

import cv2
import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.imaging.crop import cut
from embryo_core.imaging.locate import Circle

SIDE = 192
# Detail between these scales, in pixels of that side, is membranes and cells and not yet noise.
FINEST = 0.8
COARSEST = 2
_RADII = np.hypot(*(np.mgrid[:SIDE, :SIDE] - (SIDE - 1) / 2)) / (SIDE / 2)
BODY = (_RADII < 1).astype(np.uint8)
# Planes within this share of the sharpest are as good, and the one nearest the middle is taken.
AS_SHARP = 0.97
# Planes that were each outlined on their own are measured less alike.
AS_SHARP_APART = 0.9


def sharpness(grey: Array, circle: Circle) -> float:
    """The fine detail within the circle of a [height, width] picture, against its brightness."""
    body = cut(grey, circle, SIDE, margin=1).astype(np.float32)
    detail = cv2.GaussianBlur(body, (0, 0), FINEST) - cv2.GaussianBlur(body, (0, 0), COARSEST)
    return float(cv2.meanStdDev(detail, mask=BODY)[1][0, 0] / (cv2.mean(body, BODY)[0] + 1))


def sharpest_plane(sharpness_of: Mapping[int, float], as_sharp: float = AS_SHARP) -> int:
    """Of planes that are about as sharp, the one nearest the middle.

    >>> sharpest_plane({-15: 0.5, 0: 0.7, 15: 0.99, 30: 1.0})
    15
    """
    enough = as_sharp * max(sharpness_of.values())
    sharp = [plane for plane, measured in sharpness_of.items() if measured >= enough]
    return min(sharp, key=lambda plane: (abs(plane), plane))
