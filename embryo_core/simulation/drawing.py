"""Draw an embryo at any hour, as a relief under slanting light, the way an incubator shows it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from embryo_core.common.arrays import Array

SIDE = 288
ZONA = 63
TIMINGS = {"tPNf": 23.5, "t2": 26.0, "t3": 37.0, "t4": 38.0, "t5": 50.0, "t8": 55.0, "t9": 70.0}
TIMINGS |= {"tM": 87.0, "tSB": 98.0, "tB": 106.0}
CELLS = {"t2": 2, "t3": 3, "t4": 4, "t5": 6, "t8": 8, "t9": 13}
Y, X = np.mgrid[:SIDE, :SIDE].astype(np.float32)


@dataclass(frozen=True)
class Traits:
    seed: int
    timings: dict[str, float]
    blastocyst: float = 0
    """In standard deviations. A better one expands more, with more and finer cells."""
    early: Callable[[float], float] = lambda hours: 0
    """The same at each earlier hour. A better embryo has fewer fragments and finer cytoplasm."""


def _blur(values: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(values, (0, 0), sigma)


@cache
def _grain(sigma: float) -> Array:
    noise = _blur(np.random.default_rng(0).standard_normal((2 * SIDE, 2 * SIDE), np.float32), sigma)
    return np.asarray(noise / noise.std())


def _some_grain(sigma: float, rng: np.random.Generator) -> Array:
    top, left = rng.integers(SIDE, size=2)
    return _grain(sigma)[top : top + SIDE, left : left + SIDE]


@cache
def _well() -> Array:
    away = np.hypot(X - SIDE / 2, Y - SIDE / 2)
    floor = 1 / (1 + np.exp((away - 132) / 2))
    rim = np.exp(-(((away - 131) / 4) ** 2)) * (90 - 0.25 * Y)
    return np.asarray(
        floor * (150 - 0.1 * Y) + rim + (1 - floor) * (60 - 0.18 * Y + 5 * np.sin(away))
    )


class _Canvas:
    def __init__(self, x: float, y: float) -> None:
        self.x, self.y = x, y
        self.height, self.lines, self.body = np.zeros((3, SIDE, SIDE), np.float32)

    def ball(self, x: float, y: float, radius: float, relief: float = 1, line: float = 1) -> None:
        x, y = x + self.x, y + self.y
        box = tuple(slice(max(int(c - radius - 3), 0), int(c + radius + 4)) for c in (y, x))
        away = np.hypot(X[box] - x, Y[box] - y)
        inside = np.clip(radius - away, 0, 1)
        self.height[box] += relief * np.sqrt(np.maximum(radius**2 - away**2, 0))
        self.lines[box] = self.lines[box] * (1 - 0.55 * inside) + line * np.exp(
            -((away - radius) ** 2)
        )
        self.body[box] = np.maximum(self.body[box], inside)


def _disc_points(count: int, radius: float, rng: np.random.Generator) -> Array:
    """Spread evenly, like a sunflower's seeds, and then shaken."""
    index = np.arange(count)
    angle = index * 2.39996 + rng.uniform(0, 7)
    points = (
        np.column_stack([np.cos(angle), np.sin(angle)]) * np.sqrt((index + 0.5) / count)[:, None]
    )
    return np.asarray((points + rng.normal(0, 0.22 / np.sqrt(count), (count, 2))) * radius)


def _cleavage(canvas: _Canvas, traits: Traits, hours: float, rng: np.random.Generator) -> None:
    count = max([1] + [cells for name, cells in CELLS.items() if hours >= traits.timings[name]])
    turn, compact = rng.uniform(0, 7), hours >= traits.timings["tM"]
    radius = 55 / count ** (0.42 if count < 9 else 0.36)
    if count <= 4:
        angles = turn + 2 * np.pi * np.arange(count) / count
        centres = np.column_stack([np.cos(angles), np.sin(angles)]) * (59 - radius) * (count > 1)
    else:
        centres = _disc_points(count, 62 - radius - 3 * compact, rng)
    for x, y in centres[::-1]:
        canvas.ball(
            x, y, radius * rng.uniform(0.94, 1.04), 0.2 if compact else 0.4, 0.3 if compact else 1
        )
    if hours < traits.timings["tPNf"]:
        for side in (-1, 1):
            canvas.ball(side * 11 * np.cos(turn), side * 11 * np.sin(turn), 12, -0.8, 0.7)
            for x, y in _disc_points(4, 6, rng):
                canvas.ball(x + side * 11 * np.cos(turn), y + side * 11 * np.sin(turn), 2, 1.5, 0.3)
    for _ in range(int(np.clip(16 - 8 * traits.early(hours), 0, 44))):
        angle, away = rng.uniform(0, 7), 52 * rng.uniform(0.1, 1) ** 0.5
        canvas.ball(away * np.cos(angle), away * np.sin(angle), rng.uniform(3, 6), 0.7, 0.8)


def _blastocyst(canvas: _Canvas, traits: Traits, hours: float, rng: np.random.Generator) -> float:
    """Returns how far the zona is stretched."""
    grown = float(np.clip((hours - traits.timings["tSB"]) / 17, 0, 1))
    quality = float(np.clip(traits.blastocyst, -2.7, 2.7))
    radius = 60 + grown**2 * (22 + 8 * quality)
    canvas.ball(0, 0, radius, 0.1, 1)
    count = int(12 + grown * (26 + 9 * quality))
    seeds = np.ones((SIDE, SIDE), np.uint8)
    for x, y in _disc_points(count, radius, rng):
        seeds[int(canvas.y + y), int(canvas.x + x)] = 0
    canvas.height -= 0.65 * _blur(cv2.distanceTransform(seeds, cv2.DIST_L2, 5), 1) * canvas.body
    rim = int(count * 0.6)
    for angle in (np.arange(rim) + rng.normal(0, 0.2, rim)) * 2 * np.pi / rim:
        size = (8 - quality + 9 * (1 - grown)) * rng.uniform(0.7, 1.15)
        canvas.ball(
            (radius - size) * np.cos(angle), (radius - size) * np.sin(angle), size, 0.45, 0.4
        )
    turn, mass = rng.uniform(0, 7), 20 + 3.5 * quality + 14 * (1 - grown)
    for x, y in _disc_points(int(16 + 4 * quality), mass, rng):
        reach = radius - mass - 8
        canvas.ball(x + reach * np.cos(turn), y + reach * np.sin(turn), rng.uniform(6, 9), 0.8, 0.4)
    return radius + 3


def draw(traits: Traits, hours: float) -> bytes:
    """A JPEG of the embryo in its well."""
    own, now = (
        np.random.default_rng(traits.seed),
        np.random.default_rng([traits.seed, int(hours * 10)]),
    )
    x, y = SIDE / 2 + own.uniform(-11, 11, 2) + 3 * np.sin(hours / 9 + own.uniform(0, 7, 2))
    canvas, light = _Canvas(x, y), own.uniform(0.8, 1.1)
    if hours >= traits.timings["tSB"]:
        zona = max(ZONA, _blastocyst(canvas, traits, hours, own))
    else:
        zona = ZONA
        _cleavage(canvas, traits, hours, own)
    thickness = 12 * (ZONA / zona) ** 3
    shell = np.clip(
        thickness / 2 + 0.5 - np.abs(np.hypot(X - x, Y - y) - zona - thickness / 2), 0, 1
    )
    height = _blur(canvas.height, 0.8) + 1.6 * _blur(shell.astype(np.float32), 1.2)
    if hours >= traits.timings["tSB"]:
        fine, coarse = 0.2, 0.25
    else:
        fine, coarse = 0.42, 0.5 * np.exp(-0.55 * traits.early(hours))
    height += canvas.body * (fine * _some_grain(0.9, now) + coarse * _some_grain(2.2, own))
    relief = 60 * np.tanh(cv2.Sobel(height, -1, 0, 1) / 8 * 0.9)
    pixels = (
        _well()
        + relief
        - 38 * canvas.lines
        - 12 * canvas.body
        + _some_grain(0.6, now) * (1.2 + shell)
    )
    saved = cv2.imencode(
        ".jpg", np.clip(pixels * light, 0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 88]
    )
    return saved[1].tobytes()
