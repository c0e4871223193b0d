"""Decode a picture file into upright 8-bit pixels."""

import io
import warnings
from itertools import islice

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from embryo_core.common import limits
from embryo_core.common.arrays import Array
from embryo_core.common.errors import UnusablePictureError

SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp")
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP")
WORKING_SIDE = 480
MOST_PLANES = 50

JPEG_START = b"\xff\xd8"
JPEG_END = b"\xff\xd9"
# Bytes to follow a JPEG that may be cut short. None is 255, which would begin a marker.
FILLER = bytes(range(1, 255)) * 8
# A whole JPEG has at most one pixel in so many changed by the filler.
PIXELS_PER_CHANGE = 500
# The decoder paints rows that it never received mid-grey. They are sought in the last twelfth.
MID_GREY = 128
BOTTOM_PARTS = 12

# Pillow's modes of more than 8 bits begin with these.
DEEP_MODES = ("I", "F")
# Cameras fill 10, 12 or 14 of the 16 bits, and a hot pixel must not set the scale.
WHITE_PERCENTILE = 99.99
SAMPLING_STEP = 3
DIMMEST_WHITE = 1e-6

# What Pillow's decoders raise.
DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError)
HALF_WRITTEN = "The file is cut short or damaged. Export it again."
TOO_LARGE = f"The picture has more than {limits.PICTURE_PIXELS:,} pixels. Save a smaller copy."

# Pillow warns of odd metadata and of sizes that our own limit refuses.
warnings.filterwarnings("ignore", module=r"PIL\.")


def decode(data: bytes, side: int | None = WORKING_SIDE, colour: bool = False) -> Array:
    """A file's pixels: grey [height, width], or with `colour` RGB [height, width, 3].

    They are shrunk by a whole factor while both sides stay at least `side`. None keeps the size.
    """
    if not data:
        raise UnusablePictureError("The file is empty.")
    mode = "RGB" if colour else "L"
    try:
        if data.startswith(JPEG_START):
            return _decode_whole_jpeg(data.rstrip(b"\0"), side, mode)
        return _decode_upright(data, side, mode)
    except Image.UnidentifiedImageError as error:
        raise UnusablePictureError(
            "The file is not a readable JPEG, PNG, TIFF, BMP or WebP picture."
        ) from error
    except Image.DecompressionBombError as error:
        raise UnusablePictureError(TOO_LARGE) from error
    except DAMAGE as error:
        raise UnusablePictureError(HALF_WRITTEN) from error


def to_pixels(image: Image.Image, side: int | None = WORKING_SIDE, mode: str = "L") -> Array:
    """Bring any Pillow image to 8 bits, with nothing hidden behind transparency.

    The result is [height, width] in mode "L" and [height, width, 3] in mode "RGB".
    """
    if image.mode.startswith(DEEP_MODES):
        image = _to_eight_bits(image)
    elif image.has_transparency_data:
        background = Image.new("RGBA", image.size, "grey")
        image = Image.alpha_composite(background, image.convert("RGBA"))
    image = image.convert(mode)
    if side and min(image.size) >= 2 * side:
        image = image.reduce(min(image.size) // side)
    return np.asarray(image)


def _decode_whole_jpeg(data: bytes, side: int | None, mode: str) -> Array:
    """Incubators leave out the end marker. Accept that, but not missing rows."""
    pixels = _decode_upright(data + JPEG_END, side, mode)
    if not data.endswith(JPEG_END):
        # A decoder that has all of its rows ignores whatever follows them.
        with_filler = _decode_upright(data + FILLER + JPEG_END, side, mode)
        if np.count_nonzero(pixels != with_filler) > pixels.size / PIXELS_PER_CHANGE:
            raise UnusablePictureError(HALF_WRITTEN)
    bottom_rows = pixels[-len(pixels) // BOTTOM_PARTS :]
    if (bottom_rows == MID_GREY).all() and not (pixels[0] == MID_GREY).all():
        raise UnusablePictureError(HALF_WRITTEN)
    return pixels


def _decode_upright(data: bytes, side: int | None, mode: str) -> Array:
    image: Image.Image = Image.open(io.BytesIO(data), formats=FORMATS)
    if image.format == "TIFF":
        _seek_middle_plane(image)
    if image.width * image.height > limits.PICTURE_PIXELS:
        raise UnusablePictureError(TOO_LARGE)
    if side:
        image.draft(mode, (side, side))
    ImageOps.exif_transpose(image, in_place=True)
    return to_pixels(image, side, mode)


def _seek_middle_plane(tiff: Image.Image) -> None:
    """A few pages of one size are a stack of focal planes. A smaller one is a thumbnail."""
    sizes = [page.size for page in islice(ImageSequence.Iterator(tiff), MOST_PLANES)]
    planes = [number for number, size in enumerate(sizes) if size == sizes[0]]
    tiff.seek(planes[(len(planes) - 1) // 2])


def _to_eight_bits(image: Image.Image) -> Image.Image:
    values = np.nan_to_num(np.asarray(image, dtype=np.float32))
    sample = values[::SAMPLING_STEP, ::SAMPLING_STEP]
    white = max(float(np.percentile(sample, WHITE_PERCENTILE)), DIMMEST_WHITE)
    scaled = np.clip(values * (255 / white), 0, 255)
    return Image.fromarray(np.rint(scaled).astype(np.uint8))
