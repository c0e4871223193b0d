"""Know the same picture when it has been turned, mirrored or saved again."""

import cv2
import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.imaging.crop import cut, normalised
from embryo_core.imaging.locate import Circle, shrink
from embryo_core.imaging.preprocessing import CROP_1

SIDE = 24
LEVELS_A_DEVIATION = 40
SAME_CORRELATION = 0.97
# One rule for all, so that pictures are comparable whichever model they were cropped for.
RULE = CROP_1.crop


def fingerprint(grey: Array, circle: Circle) -> bytes:
    """A tiny upright copy of the embryo."""
    crop = normalised(cut(grey, circle, 2 * SIDE, RULE.margin), RULE)
    return np.rint(shrink(crop, SIDE, SIDE) * LEVELS_A_DEVIATION).astype(np.int8).tobytes()


def same_pictures(fingerprints: list[bytes]) -> list[tuple[int, int]]:
    """The pairs of positions that show one picture."""
    details = np.array([_detail(fingerprint) for fingerprint in fingerprints], np.float32)
    details = details.reshape(-1, SIDE, SIDE)
    details /= np.sqrt((details**2).sum((1, 2), keepdims=True)) + 1e-6
    plain = details.reshape(-1, SIDE * SIDE)
    mirrored = details[:, ::-1].reshape(-1, SIDE * SIDE)
    correlation = np.maximum(plain @ plain.T, plain @ mirrored.T)
    pairs = np.argwhere(correlation > SAME_CORRELATION).tolist()
    return [(first, second) for first, second in pairs if first < second]


def _detail(fingerprint: bytes) -> Array:
    """[SIDE, SIDE], without the smooth part that all embryos share."""
    tiny = np.frombuffer(fingerprint, np.int8).astype(np.float32).reshape(SIDE, SIDE)
    return tiny - cv2.blur(tiny, (5, 5))
