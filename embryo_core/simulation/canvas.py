"""A relief made of balls, and its picture under slanting light, the way an incubator shows it.

Lengths are in pixels, brightness is from 0 to 255, and every layer is [SIDE, SIDE].
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from embryo_core.common.arrays import Array

SIDE = 288
Y, X = np.mgrid[:SIDE, :SIDE].astype(np.float32)
WELL_RADIUS = 132
# How much a ball dims the outlines that lie under it.
OPACITY = 0.55
# How much brighter or darker each of these makes the picture, at most.
SLOPE_CONTRAST = 60
OUTLINE_DARKNESS = 38
BODY_DARKNESS = 12
JPEG_QUALITY = 88

Rng = np.random.Generator


class Material(NamedTuple):
    """How a ball shows."""

    relief: float
    """Its height, as a share of a true ball's. A hollow's is negative."""
    outline: float
    """How dark its edge is, from 0 to 1."""


class Canvas:
    """The embryo's layers. Places on it are given from the embryo's centre."""

    def __init__(self, centre_x: float, centre_y: float) -> None:
        self.centre_x = centre_x
        self.centre_y = centre_y
        self.height: Array = np.zeros((SIDE, SIDE), np.float32)
        self.outlines: Array = np.zeros((SIDE, SIDE), np.float32)
        # 1 inside the embryo, and 0 outside.
        self.body: Array = np.zeros((SIDE, SIDE), np.float32)

    def add_ball(self, x: float, y: float, radius: float, material: Material) -> None:
        """Lay a ball over what is there."""
        x += self.centre_x
        y += self.centre_y
        box = (_span(y, radius), _span(x, radius))
        distance = np.hypot(X[box] - x, Y[box] - y)
        inside = np.clip(radius - distance, 0, 1)
        edge = np.exp(-((distance - radius) ** 2))
        self.height[box] += material.relief * np.sqrt(np.maximum(radius**2 - distance**2, 0))
        self.outlines[box] = self.outlines[box] * (1 - OPACITY * inside) + material.outline * edge
        self.body[box] = np.maximum(self.body[box], inside)

    def add_paving(self, centres: Array, depth: float) -> None:
        """Cover the body with flat cells around the centres, [cells, 2], each sloping outwards."""
        is_off_centre = np.ones((SIDE, SIDE), np.uint8)
        for x, y in centres:
            is_off_centre[int(self.centre_y + y), int(self.centre_x + x)] = 0
        distance = cv2.distanceTransform(is_off_centre, cv2.DIST_L2, cv2.DIST_MASK_5)
        self.height -= depth * blur(distance, sigma=1) * self.body

    def ring(self, inner_radius: float, thickness: float) -> Array:
        """A layer that is 1 on a ring around the centre, and 0 elsewhere."""
        distance = np.hypot(X - self.centre_x, Y - self.centre_y)
        off_middle = np.abs(distance - inner_radius - thickness / 2)
        return np.asarray(np.clip(thickness / 2 + 0.5 - off_middle, 0, 1))

    def photograph(self, noise: Array, exposure: float) -> bytes:
        """A JPEG of the relief in its well, with a layer of noise added."""
        slope = cv2.Sobel(self.height, ddepth=-1, dx=0, dy=1) / 8
        shading = SLOPE_CONTRAST * np.tanh(slope * 0.9)
        pixels = _well() + shading - OUTLINE_DARKNESS * self.outlines - BODY_DARKNESS * self.body
        exposed = np.clip((pixels + noise) * exposure, 0, 255).astype(np.uint8)
        _, jpeg = cv2.imencode(".jpg", exposed, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
        return jpeg.tobytes()


def blur(layer: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(layer, (0, 0), sigma)


def grain(sigma: float, rng: Rng) -> Array:
    """A layer of noise with unit variance, in specks whose size is `sigma`."""
    top, left = rng.integers(SIDE, size=2)
    return _sheet_of_grain(sigma)[top : top + SIDE, left : left + SIDE]


@cache
def _sheet_of_grain(sigma: float) -> Array:
    """[2 SIDE, 2 SIDE], to cut layers from."""
    white_noise = np.random.default_rng(0).standard_normal((2 * SIDE, 2 * SIDE), np.float32)
    noise = blur(white_noise, sigma)
    return np.asarray(noise / noise.std())


@cache
def _well() -> Array:
    """The empty well: a bright floor, a brighter rim and a ridged wall, all lit from the top."""
    distance = np.hypot(X - SIDE / 2, Y - SIDE / 2)
    on_floor = 1 / (1 + np.exp((distance - WELL_RADIUS) / 2))
    on_rim = np.exp(-(((distance - (WELL_RADIUS - 1)) / 4) ** 2))
    floor = 150 - 0.1 * Y
    rim = 90 - 0.25 * Y
    wall = 60 - 0.18 * Y + 5 * np.sin(distance)
    return np.asarray(on_floor * floor + on_rim * rim + (1 - on_floor) * wall)


def _span(centre: float, radius: float) -> slice:
    """The rows or columns that a ball and its outline reach."""
    return slice(max(int(centre - radius - 3), 0), int(centre + radius + 4))
