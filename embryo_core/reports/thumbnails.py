"""Pictures as people are shown them."""

import io
from base64 import b64encode
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageOps

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.files import File
from embryo_core.imaging import crop
from embryo_core.imaging.locate import Circle, shrink
from embryo_core.intake.media.pictures import decode

OUTLINE_COLOUR = (86, 180, 233)
BLANK_COLOUR = (138, 148, 158)
RAISES_COLOUR = np.array([0, 114, 178])
LOWERS_COLOUR = np.array([230, 159, 0])
STRONGEST_TINT = 0.6
BRIGHTEST = 240
MOST_GAIN = 3


def thumbnail(
    file: File,
    circle: Circle | None,
    side: int,
    heat: Array | None = None,
    margin: float = crop.WITH_ZONA,
) -> bytes | None:
    """A JPEG of the embryo close up or, with no circle, of the whole picture. None if unreadable.

    `heat` is [rows, columns] over a crop of that `margin`, and tints the close-up.
    """
    pixels = _close_up(file, circle, side, margin)
    if pixels is None:
        return None
    return jpeg(pixels if heat is None or circle is None else _tinted(pixels, heat))


def strip(pictures: Sequence[tuple[File, Circle | None]], side: int, places: int) -> bytes:
    """A JPEG of so many squares in a row, of which the first are filled with thumbnails."""
    row = Image.new("RGB", (side * places, side), BLANK_COLOUR)
    for place, (file, circle) in enumerate(pictures):
        if (pixels := _close_up(file, circle, side, crop.WITH_ZONA)) is not None:
            row.paste(ImageOps.fit(Image.fromarray(pixels), (side, side)), (place * side, 0))
    return jpeg(np.asarray(row))


def whole_picture(file: File, circle: Circle | None, side: int) -> bytes | None:
    """A JPEG of the picture, with the circle drawn on it if one is given. None if unreadable."""
    pixels = _decoded(file, side)
    if pixels is None:
        return None
    pixels = _brightened(fitted(pixels, side))
    if circle:
        width = pixels.shape[1]
        centre = round(circle.x * width), round(circle.y * width)
        cv2.circle(pixels, centre, round(circle.radius * width), OUTLINE_COLOUR, 2, cv2.LINE_AA)
    return jpeg(pixels)


def jpeg(pixels: Array, quality: int = 85) -> bytes:
    """From 8-bit [height, width] or [height, width, 3]."""
    saved = io.BytesIO()
    Image.fromarray(pixels).save(saved, "JPEG", quality=quality)
    return saved.getvalue()


def data_uri(jpeg_bytes: bytes | None) -> str | None:
    """For an `img` that needs no request of its own."""
    return f"data:image/jpeg;base64,{b64encode(jpeg_bytes).decode()}" if jpeg_bytes else None


def fitted(pixels: Array, side: int) -> Array:
    """Resized so that its longer side is `side`."""
    height, width = pixels.shape[:2]
    scale = side / max(height, width)
    return shrink(pixels, max(round(width * scale), 1), max(round(height * scale), 1))


def _close_up(file: File, circle: Circle | None, side: int, margin: float) -> Array | None:
    pixels = _decoded(file, 2 * side)
    if pixels is None:
        return None
    if circle is None:
        return _brightened(fitted(pixels, side))
    return _brightened(crop.cut(pixels, circle, side, margin, beyond=cv2.BORDER_CONSTANT))


def _decoded(file: File, side: int) -> Array | None:
    try:
        return decode(file.read(), side=side, colour=True)
    except UnusablePictureError:
        return None


def _brightened(pixels: Array) -> Array:
    """Incubator frames are dim. Only the gain changes, so colours stay as they were."""
    highlight = max(float(np.percentile(pixels[::4, ::4], 99.5)), 1)
    return cv2.convertScaleAbs(pixels, alpha=min(BRIGHTEST / highlight, MOST_GAIN))


def _tinted(pixels: Array, heat: Array) -> Array:
    heat = cv2.resize(heat.astype(np.float32), pixels.shape[:2], interpolation=cv2.INTER_CUBIC)
    heat = heat[..., None]
    strength = STRONGEST_TINT * np.abs(heat) / (np.abs(heat).max() + 1e-9)
    tint = np.where(heat > 0, RAISES_COLOUR, LOWERS_COLOUR)
    return np.asarray(pixels * (1 - strength) + tint * strength, np.uint8)
