"""A time-lapse's frames as people are shown them."""

import cv2
import numpy as np

from embryo_core.common.arrays import Array

MIDDLE_GREY = 125
MOST_GAIN = 2.5


def brightened(grey: Array) -> Array:
    """Bring the middle rows of a dim [height, width] frame towards mid-grey."""
    quarter = len(grey) // 4
    middle = max(float(np.median(grey[quarter : len(grey) - quarter : 4, ::4])), 1)
    gain = min(max(MIDDLE_GREY / middle, 1), MOST_GAIN)
    return cv2.convertScaleAbs(grey, alpha=gain)
