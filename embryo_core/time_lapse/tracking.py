"""Follow an embryo from frame to frame, and measure how much it changes."""

from collections.abc import Sequence
from dataclasses import astuple

import cv2
import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.imaging.crop import cut
from embryo_core.imaging.locate import Circle

SIDE = 64
WINDOW = cv2.createHanningWindow((SIDE, SIDE), cv2.CV_32F)
FROM_CENTRE = np.hypot(*(np.mgrid[:SIDE, :SIDE] - (SIDE - 1) / 2)) / (SIDE / 2) * 1.3
BODY = (FROM_CENTRE < 1.0).astype(np.float32)


def settled(circles: Sequence[Circle]) -> Circle:
    """The median outline, which one frame's mistake does not move."""
    return Circle(*np.median([astuple(circle) for circle in circles], axis=0).tolist())


def _detail(grey: Array, circle: Circle) -> Array:
    """Membranes, without the lighting and without the grain that video coding changes."""
    small = cut(grey, circle, SIDE).astype(np.float32)
    return cv2.GaussianBlur(small, (0, 0), 1.0) - cv2.GaussianBlur(small, (0, 0), 4)


def change(before: Array, after: Array, circle: Circle) -> float:
    """One less the correlation of two frames, once drift is taken out. A division makes it leap."""
    first, second = _detail(before, circle), _detail(after, circle)
    (x, y), _ = cv2.phaseCorrelate(first * WINDOW, second * WINDOW)
    moved = cv2.warpAffine(
        second, np.array([[1, 0, -x], [0, 1, -y]]), (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT
    )

    def likeness(other: Array) -> float:
        a, b = first * BODY, other * BODY
        return float((a * b).sum() / (np.sqrt((a * a).sum() * (b * b).sum()) + 1e-6))

    return 1 - max(likeness(second), likeness(moved))


def inner_detail(grey: Array, circle: Circle) -> float:
    """Contrast at the scale of nucleoli in a zygote's middle. It falls when the pronuclei fade."""
    middle = cut(grey, circle, SIDE, margin=0.62).astype(np.float32)
    detail = cv2.GaussianBlur(middle, (0, 0), 1.2) - cv2.GaussianBlur(middle, (0, 0), 3)
    return float(np.log(np.sqrt(np.mean(detail**4 * WINDOW)) / (middle.mean() ** 2 + 1) + 1e-9))
