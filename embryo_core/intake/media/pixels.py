"""Bring a decoded picture to 8 bits and a working size, whichever reader it came from."""

import numpy as np
from PIL import Image

from embryo_core.common import limits
from embryo_core.common.arrays import Array
from embryo_core.common.errors import UnusablePictureError

WORKING_SIDE = 480

# Pillow's modes of more than 8 bits begin with these.
DEEP_MODES = ("I", "F")
# Cameras fill 10, 12 or 14 of the 16 bits, and a hot pixel must not set the scale.
WHITE_PERCENTILE = 99.99
SAMPLING_STEP = 3
DIMMEST_WHITE = 1e-6
FOURTEEN_BITS = 2**14

HALF_WRITTEN = "The file is cut short or damaged. Export it again."
TOO_LARGE = f"The picture has more than {limits.PICTURE_PIXELS:,} pixels. Save a smaller copy."


def check_size(pixel_count: int) -> None:
    """Refuse a picture by what its header claims, before any of it is decoded."""
    if pixel_count > limits.PICTURE_PIXELS:
        raise UnusablePictureError(TOO_LARGE)


def to_pixels(image: Image.Image, side: int | None = WORKING_SIDE, mode: str = "L") -> Array:
    """Bring any Pillow image to 8 bits, with nothing hidden behind transparency.

    The result is [height, width] in mode "L" and [height, width, 3] in mode "RGB".
    """
    if image.mode.startswith(DEEP_MODES):
        image = Image.fromarray(to_eight_bits(np.asarray(image)))
    elif image.has_transparency_data:
        background = Image.new("RGBA", image.size, "grey")
        image = Image.alpha_composite(background, image.convert("RGBA"))
    if image.mode != mode:
        image = image.convert(mode)
    if side and min(image.size) >= 2 * side:
        image = image.reduce(min(image.size) // side)
    return np.asarray(image)


def to_eight_bits(values: Array) -> Array:
    """[height, width] or [height, width, colours] of any depth, scaled so that white is 255."""
    if values.dtype.kind == "i" and np.median(values[::SAMPLING_STEP, ::SAMPLING_STEP]) < 0:
        # Signed pixels count from the lowest that their type holds.
        values = values.astype(np.float32) - np.iinfo(values.dtype).min
    white = white_of(values)
    if values.ndim == 3 and values.dtype == np.uint16 and white >= FOURTEEN_BITS:
        # Colour that uses all 16 bits loses its low byte, as it does in Pillow's decoders.
        return (values >> 8).astype(np.uint8)
    scaled = np.nan_to_num(values.astype(np.float32)) * (255 / white)
    return np.rint(np.clip(scaled, 0, 255)).astype(np.uint8)


def white_of(values: Array) -> float:
    """The highest value of [height, width] or [height, width, colours], hot pixels aside."""
    sample = np.nan_to_num(values[::SAMPLING_STEP, ::SAMPLING_STEP].astype(np.float32))
    return max(float(np.percentile(sample, WHITE_PERCENTILE)), DIMMEST_WHITE)
