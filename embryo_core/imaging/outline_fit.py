"""Move and resize a rough disc until it follows the embryo's outline.

The picture is sampled along rays from the disc's centre. A circle near the disc crosses each
ray once, and its merit is the mean evidence of an outline at those crossings.
Lengths here are in radii of the disc.
"""

from typing import NamedTuple

import cv2
import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.imaging.texture import Disc, Slopes

# Richness has one pixel for so many of the picture's, each way.
COARSE = 3

RAYS = 48
ANGLES = np.linspace(0, 2 * np.pi, RAYS, endpoint=False, dtype=np.float32)
COS = np.cos(ANGLES)[:, None]
SIN = np.sin(ANGLES)[:, None]
# A ray has a sample every STEP, from 0.55 to 1.65.
STEP = 0.025
SAMPLES = np.arange(22, 67, dtype=np.float32) * STEP
# The centre may move so many steps, which leaves these radii to try.
FURTHEST_MOVE = 8
RADII = SAMPLES[FURTHEST_MOVE:-FURTHEST_MOVE]

# An edge counts against an outline by this much of its slope along the circle.
SIDEWAYS_PENALTY = 0.7
# An edge has half of full strength at this many times the mean of the inner samples.
HALF_STRENGTH = 1.5
# Each sample inside a circle adds this much of its richness above NEUTRAL_FILLING. So smooth
# medium counts against a circle: that one is the well.
FILLING_WEIGHT = np.float32(0.035)
NEUTRAL_FILLING = 0.55
# The cost of straying from the disc, for each squared radius.
STRAYING_WEIGHT = 0.25
# Circles within about this much merit of the best have a say in the result.
SOFTNESS = 0.012


def _moves() -> Array:
    """[moves, 2]: every shift of the centre that is within reach, in steps across and down."""
    reach = slice(-FURTHEST_MOVE, FURTHEST_MOVE + 1)
    return np.argwhere(np.hypot(*np.mgrid[reach, reach]) <= FURTHEST_MOVE) - FURTHEST_MOVE


MOVES = _moves()
# [moves, rays]: the sample at which the moved circle of the smallest radius crosses each ray.
FIRST_CROSSING = np.rint(MOVES @ np.hstack([COS, SIN]).T).astype(int) + FURTHEST_MOVE
# Larger radii cross at the samples that follow, so all the radii together are a window on the
# ray. [rays, moves]: that window's place among those of all the rays.
WINDOWS_A_RAY = 2 * FURTHEST_MOVE + 1
CROSSING_WINDOW = (FIRST_CROSSING + np.arange(RAYS) * WINDOWS_A_RAY).T.copy()
# [windows of a ray, radii]: the samples in each.
WINDOWS = np.arange(WINDOWS_A_RAY)[:, None] + np.arange(len(RADII))
# [moves, radii].
STRAYING_COST = STRAYING_WEIGHT * (np.log(RADII) ** 2 + ((MOVES * STEP) ** 2).sum(1, keepdims=True))


class Fit(NamedTuple):
    """A fitted disc, and the mean strength of the edges along it, from 0 to 1."""

    disc: Disc
    clarity: float


def fit_outline(membranes: Slopes, richness: Array, rough: Disc) -> Fit:
    """The circle near a rough disc that best follows membranes and encloses rich texture.

    `richness` is [height / COARSE, width / COARSE].
    """
    xs = rough.x + rough.radius * SAMPLES * COS
    ys = rough.y + rough.radius * SAMPLES * SIN
    edges = _edge_strength(membranes, xs, ys)
    merit = _merit_of_circles(edges + _filling(richness, xs, ys))
    best_move, best_radius = divmod(int(merit.argmax()), len(RADII))
    clarity = edges[np.arange(RAYS), FIRST_CROSSING[best_move] + best_radius].mean()
    return Fit(_soft_best(merit, rough), float(clarity))


def _edge_strength(membranes: Slopes, xs: Array, ys: Array) -> Array:
    """[rays, samples], from 0 to 1: how clearly an edge lies square across the ray there."""
    across, down = (cv2.remap(slope, xs, ys, cv2.INTER_LINEAR) for slope in membranes)
    outward = np.abs(across * COS + down * SIN)
    sideways = np.abs(down * COS - across * SIN)
    edges: Array = cv2.blur(np.maximum(outward - SIDEWAYS_PENALTY * sideways, 0), (3, 1))
    inner_mean = edges[:, : len(SAMPLES) // 2].mean()
    return np.asarray(edges / (edges + HALF_STRENGTH * inner_mean + 1e-6))


def _filling(richness: Array, xs: Array, ys: Array) -> Array:
    """[rays, samples]: what the texture that a ray has passed through says for a circle there."""
    middle = COARSE // 2
    passed = cv2.remap(richness, (xs - middle) / COARSE, (ys - middle) / COARSE, cv2.INTER_LINEAR)
    return FILLING_WEIGHT * np.cumsum(passed - NEUTRAL_FILLING, axis=1)


def _merit_of_circles(evidence: Array) -> Array:
    """[moves, radii], from the evidence of an outline at each of [rays, samples]."""
    windows = evidence.take(WINDOWS, axis=1).reshape(-1, len(RADII))
    at_crossings = windows.take(CROSSING_WINDOW, axis=0)
    return np.asarray(at_crossings.sum(axis=0) / RAYS - STRAYING_COST)


def _soft_best(merit: Array, rough: Disc) -> Disc:
    """A mean of the best circles, which moves smoothly when the picture is saved again."""
    weight = np.exp((merit - merit.max()) / SOFTNESS)
    weight /= weight.sum()
    move_x, move_y = rough.radius * STEP * (weight.sum(axis=1) @ MOVES)
    growth = float(weight.sum(axis=0) @ RADII)
    return Disc(rough.x + float(move_x), rough.y + float(move_y), rough.radius * growth)
