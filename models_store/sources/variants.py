"""Random pictures for the picture check to learn from: embryos in other optics, and no embryo.

Pictures are grey, [height, width]. The ranges that values are drawn from stand where they are used.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from embryo_core.common.arrays import Array
from embryo_core.imaging import crop
from embryo_core.imaging.locate import Circle
from embryo_core.intake.media.pictures import decode

# scikit-image's sample photographs, all public domain or CC0. Coins are the hardest case.
PHOTOGRAPHS = (
    *("astronaut", "brick", "camera", "chelsea", "coffee"),
    *["coins"] * 5,
    *("grass", "gravel", "horse", "ihc", "moon", "retina", "rocket", "text"),
)
PARTS_A_PHOTOGRAPH = 25
PART_SIDE = 320
DRAWINGS = 200
EMPTY_WELLS = 150
RECROPPED_SHARE = 0.5
BLURRED_SHARE = 0.3
BLOTCHES_SHARE = 0.3
ROUND_BLOTCHES_SHARE = 0.5
# An embryo is painted out of a copy this wide, with a hole this many pixels to a unit of radius.
INPAINTED_WIDTH = 160
HOLE_SCALE = 205
FILLED = -1


class Outlined(NamedTuple):
    """A picture, and where its embryo is."""

    grey: Array
    circle: Circle


def in_other_optics(embryo: Outlined, rng: Generator) -> Outlined:
    """The embryo as another microscope, or a careless crop, might have shown it."""
    grey = embryo.grey
    circle = replace(embryo.circle, radius=embryo.circle.radius * rng.uniform(0.9, 1.2))
    if rng.random() < RECROPPED_SHARE:
        margin = rng.uniform(0.95, 1.4)
        grey = crop.cut(grey, circle, int(rng.integers(110, 300)), margin)
        circle = Circle(rng.normal(0.5, 0.04), rng.normal(0.5, 0.04), 0.5 / margin)

    fine_detail = circle.radius * grey.shape[1] / 60
    pixels: Array = grey.astype(np.float32)
    blurred = _blur(pixels, fine_detail * rng.uniform(0.3, 2))
    if rng.random() < BLURRED_SHARE:
        pixels = blurred
    else:
        pixels = pixels + rng.uniform(0, 2.5) * (pixels - blurred)
    noise = _blur(rng.standard_normal(pixels.shape, np.float32), fine_detail * 0.5)
    contrast = crop.cut(pixels, circle, 32, 0.7).std()
    pixels += noise / noise.std() * contrast * rng.uniform(0, 0.4)
    return Outlined(np.ascontiguousarray(pixels), circle)


def other_things(embryos: Sequence[Outlined], rng: Generator) -> Iterator[Array]:
    """Photographs, drawings, and the embryos' pictures with the embryo painted out."""
    yield from _photographs(rng)
    for _ in range(DRAWINGS):
        yield _blotches(rng) if rng.random() < BLOTCHES_SHARE else _screen(rng)
    for index in rng.integers(len(embryos), size=EMPTY_WELLS).tolist():
        yield _emptied(embryos[index], rng)


def _photographs(rng: Generator) -> Iterator[Array]:
    folder = Path(str(files("skimage") / "data"))
    for name in PHOTOGRAPHS:
        photograph = decode(next(folder.glob(f"{name}.*")).read_bytes())
        height, width = photograph.shape
        yield photograph
        for _ in range(PARTS_A_PHOTOGRAPH):
            x, y = rng.uniform(0.3, 0.7, 2) * [1, height / width]
            yield crop.cut(photograph, Circle(x, y, rng.uniform(0.15, 0.45)), PART_SIDE, 1)


def _blotches(rng: Generator) -> Array:
    """Noise of some grain, all over or within a disc."""
    noise = _blur(rng.standard_normal((400, 400), np.float32), rng.uniform(0.4, 9))
    if rng.random() < ROUND_BLOTCHES_SHARE:
        radius = int(rng.integers(70, 180))
        noise = noise * cv2.circle(np.zeros_like(noise), (200, 200), radius, 1, FILLED)
    return _as_bytes(128 + 35 * noise / noise.std())


def _screen(rng: Generator) -> Array:
    """Boxes, circles and text."""
    page = np.full((400, 560), rng.choice([30, 128, 235, 255]), np.uint8)
    for _ in range(int(rng.integers(2, 40))):
        x, y, size, shade = (int(rng.integers(limit)) for limit in (520, 400, 140, 256))
        figure = ("box", "circle", "text", "text")[rng.integers(4)]
        thickness = int(rng.choice([FILLED, 1, 3]))
        if figure == "box":
            cv2.rectangle(page, (x, y), (x + size, y + size // 2), shade, thickness)
        elif figure == "circle":
            cv2.circle(page, (x, y), size, shade, thickness, cv2.LINE_AA)
        else:
            text = bytes(rng.integers(ord("0"), ord("z") + 1, 30, np.uint8)).decode()
            scale = rng.uniform(0.3, 1)
            cv2.putText(page, text, (x // 3, y), cv2.FONT_HERSHEY_SIMPLEX, scale, shade)
    return page


def _emptied(embryo: Outlined, rng: Generator) -> Array:
    """The well or field without its embryo."""
    grey, circle = embryo
    height, width = grey.shape
    small_size = (INPAINTED_WIDTH, round(INPAINTED_WIDTH * height / width))
    small = cv2.resize(grey, small_size, interpolation=cv2.INTER_AREA)
    centre = (round(circle.x * INPAINTED_WIDTH), round(circle.y * INPAINTED_WIDTH))
    hole = cv2.circle(np.zeros_like(small), centre, round(circle.radius * HOLE_SCALE), 1, FILLED)
    inpainted = _blur(cv2.inpaint(small, hole, 5, cv2.INPAINT_TELEA), 5)
    noise = rng.normal(0, rng.uniform(0.5, 3), grey.shape)
    medium = cv2.resize(inpainted, (width, height)) + noise
    hidden = cv2.resize(_blur(hole.astype(np.float32), 2), (width, height))
    return _as_bytes(grey * (1 - hidden) + medium * hidden)


def _blur(pixels: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(pixels, (0, 0), sigma)


def _as_bytes(pixels: Array) -> Array:
    return np.asarray(np.clip(pixels, 0, 255), np.uint8)
