"""Pictures as people are shown them."""

import io

import cv2
import numpy as np
from PIL import Image

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.files import File
from embryo_core.imaging import crop
from embryo_core.imaging.locate import Circle, shrink
from embryo_core.intake.media.pictures import decode

OUTLINE, RAISES, LOWERS = (86, 180, 233), np.array([0, 114, 178]), np.array([230, 159, 0])


def jpeg(pixels: Array, quality: int = 85) -> bytes:
    saved = io.BytesIO()
    Image.fromarray(pixels).save(saved, "JPEG", quality=quality)
    return saved.getvalue()


def brightened(pixels: Array) -> Array:
    """Incubator frames are dim. Only the gain changes, so colours stay as they were."""
    return cv2.convertScaleAbs(
        pixels, alpha=min(240 / max(float(np.percentile(pixels[::4, ::4], 99.5)), 1), 3)
    )


def fitted(pixels: Array, side: int) -> Array:
    scale = side / max(pixels.shape[:2])
    return shrink(
        pixels, max(round(pixels.shape[1] * scale), 1), max(round(pixels.shape[0] * scale), 1)
    )


def thumbnail(
    file: File, circle: Circle | None, side: int, whole: bool = False, heat: Array | None = None
) -> bytes | None:
    """The embryo close up or, with `whole`, the picture with the crop drawn on it.

    None if unreadable.
    """
    try:
        pixels = decode(file.read(), side=side if whole else 2 * side, colour=True)
    except UnusablePictureError:
        return None
    if circle and not whole:
        pixels = brightened(crop.cut(pixels, circle, side, beyond=cv2.BORDER_CONSTANT))
        return jpeg(pixels if heat is None else _tinted(pixels, heat))
    pixels = brightened(fitted(pixels, side))
    if circle:
        x, y, radius = (
            round(value * pixels.shape[1]) for value in (circle.x, circle.y, circle.radius)
        )
        cv2.circle(pixels, (x, y), radius, OUTLINE, 2, cv2.LINE_AA)
    return jpeg(pixels)


def _tinted(pixels: Array, heat: Array) -> Array:
    heat = cv2.resize(heat.astype(np.float32), pixels.shape[:2], interpolation=cv2.INTER_CUBIC)[
        ..., None
    ]
    strength = 0.6 * np.abs(heat) / (np.abs(heat).max() + 1e-9)
    return np.asarray(
        pixels * (1 - strength) + np.where(heat > 0, RAISES, LOWERS) * strength, np.uint8
    )
