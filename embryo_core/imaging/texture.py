"""Search a picture for the disc that is richest in the texture of cells.

Cells give edges in every direction, while a well's rim and grooves run one way. A picture's
richness is its texture from 0 to 1, where 1 is any texture at or above `rich_level`.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from embryo_core.common.arrays import Array

# Texture is judged by its mean over a patch of this size.
PATCH = (7, 7)
# Texture is rich from this share of the richest patch's.
RICH_SHARE = 0.5
# Text is burned in near the edge, so the outer sixth of each side hardly counts.
EDGE_PARTS = 6
EDGE_WEIGHT = 0.1
# The radii tried run from so many pixels to this share of the shorter side.
SMALLEST_RADIUS = 2.5
LARGEST_RADIUS_SHARE = 0.55
RADII_TRIED = 13
# A pixel that is richer than this counts for a disc, and a poorer one against it.
NEUTRAL_RICHNESS = 0.5
# Reaching past the picture's edge costs only a little: the embryo may be cut by it.
GAIN_OUTSIDE = -0.15


class Slopes(NamedTuple):
    """How steeply a picture's shade changes, each [height, width]."""

    across: Array
    down: Array


class Disc(NamedTuple):
    """A centre and a radius, in pixels."""

    x: float
    y: float
    radius: float

    def mask(self, shape: tuple[int, ...]) -> Array:
        """[height, width]: 1 inside the disc and 0 outside."""
        centre = round(self.x), round(self.y)
        return cv2.circle(np.zeros(shape, np.uint8), centre, round(self.radius), 1, cv2.FILLED)


def texture_of(slopes: Slopes) -> Array:
    """[height, width]: the weaker axis of the structure tensor, damped where edges run one way."""
    across, down = slopes
    xx, yy, xy = (
        cv2.GaussianBlur(product, (9, 9), 1.8)
        for product in (across * across, down * down, across * down)
    )
    both_axes = xx + yy
    weaker_axis = np.maximum(both_axes - cv2.magnitude(xx - yy, 2 * xy), 0)
    return np.asarray(weaker_axis / np.sqrt(both_axes + 1e-9))


def rich_level(texture: Array) -> float:
    """The value of a [height, width] texture that counts as rich."""
    height, width = texture.shape
    top, left = height // EDGE_PARTS, width // EDGE_PARTS
    middle = texture[top : height - top, left : width - left]
    peak = max(richest_patch(middle), richest_patch(EDGE_WEIGHT * texture))
    return RICH_SHARE * peak + 1e-6


def richness_of(texture: Array, level: float) -> Array:
    """A [height, width] texture as a share of the level, up to 1."""
    return np.asarray(np.minimum(texture / level, 1))


def richest_patch(texture: Array) -> float:
    """The highest mean of any patch of a [height, width] texture or richness."""
    return float(cv2.blur(texture, PATCH).max())


def richest_disc(richness: Array) -> Disc:
    """The disc that takes in the most of the rich pixels and the least of the poor ones.

    `richness` is [height, width]. Each radius is tried at every centre by one convolution.
    """
    height, width = richness.shape
    kernels = _disc_kernels(height, width)
    canvas = np.full(kernels[0].spectrum.shape, GAIN_OUTSIDE, np.float32)
    canvas[:height, :width] = richness - NEUTRAL_RICHNESS
    spectrum = cv2.dft(canvas)
    gains = np.empty((len(kernels), height, width), np.float32)
    for size, kernel in enumerate(kernels):
        gains[size] = cv2.idft(cv2.mulSpectrums(spectrum, kernel.spectrum, 0))[:height, :width]
    best_size, y, x = np.unravel_index(gains.argmax(), gains.shape)
    return Disc(float(x), float(y), kernels[best_size].radius)


class _DiscKernel(NamedTuple):
    radius: float
    spectrum: Array


@cache
def _disc_kernels(height: int, width: int) -> list[_DiscKernel]:
    """A disc of each radius to try, on a canvas so wide that a convolution does not wrap."""
    radii = np.geomspace(SMALLEST_RADIUS, LARGEST_RADIUS_SHARE * min(height, width), RADII_TRIED)
    sides = [cv2.getOptimalDFTSize(side + int(radii[-1]) + 1) for side in (height, width)]
    y, x = (np.fft.fftfreq(side, 1 / side) for side in sides)
    from_origin = np.hypot(y[:, None], x)
    kernels = []
    for radius in radii:
        soft_disc = np.clip(radius + 0.5 - from_origin, 0, 1).astype(np.float32)
        kernels.append(_DiscKernel(float(radius), cv2.dft(soft_disc)))
    return kernels
