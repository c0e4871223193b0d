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
JPEG_START, JPEG_END = b"\xff\xd8", b"\xff\xd9"
# What Pillow's decoders raise.
DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError)
HALF_WRITTEN = "The file is cut short or damaged. Export it again."
TOO_LARGE = f"The picture has more than {limits.PICTURE_PIXELS:,} pixels. Save a smaller copy."

# Pillow warns of odd metadata and of sizes that our own limit refuses.
warnings.filterwarnings("ignore", module=r"PIL\.")


def decode(data: bytes, side: int | None = WORKING_SIDE, colour: bool = False) -> Array:
    """Return grey or RGB pixels, shrunk by a whole factor while both sides stay at least `side`."""
    if not data:
        raise UnusablePictureError("The file is empty.")
    mode = "RGB" if colour else "L"
    try:
        if data.startswith(JPEG_START):
            return _whole_jpeg(data.rstrip(b"\0"), side, mode)
        return _pixels(data, side, mode)
    except Image.UnidentifiedImageError as error:
        raise UnusablePictureError(
            "The file is not a readable JPEG, PNG, TIFF, BMP or WebP picture."
        ) from error
    except Image.DecompressionBombError as error:
        raise UnusablePictureError(TOO_LARGE) from error
    except DAMAGE as error:
        raise UnusablePictureError(HALF_WRITTEN) from error


def _whole_jpeg(data: bytes, side: int | None, mode: str) -> Array:
    """Incubators leave out the end marker. Accept that, but not missing rows."""
    pixels = _pixels(data + JPEG_END, side, mode)
    if not data.endswith(JPEG_END):
        # A decoder that has all of its rows ignores whatever follows them.
        padded = _pixels(data + bytes(range(1, 255)) * 8 + JPEG_END, side, mode)
        if np.count_nonzero(pixels != padded) > pixels.size / 500:
            raise UnusablePictureError(HALF_WRITTEN)
    # The decoder paints rows that it never received mid-grey.
    if (pixels[-len(pixels) // 12 :] == 128).all() and not (pixels[0] == 128).all():
        raise UnusablePictureError(HALF_WRITTEN)
    return pixels


def _pixels(data: bytes, side: int | None, mode: str) -> Array:
    image: Image.Image = Image.open(io.BytesIO(data), formats=FORMATS)
    if image.format == "TIFF":
        _seek_middle_plane(image)
    if image.width * image.height > limits.PICTURE_PIXELS:
        raise UnusablePictureError(TOO_LARGE)
    if side:
        image.draft(mode, (side, side))
    ImageOps.exif_transpose(image, in_place=True)
    return to_pixels(image, side, mode)


def _seek_middle_plane(pages: Image.Image) -> None:
    """A few pages of one size are a stack of focal planes. A smaller one is a thumbnail."""
    sizes = [page.size for page in islice(ImageSequence.Iterator(pages), 50)]
    planes = [number for number, size in enumerate(sizes) if size == sizes[0]]
    pages.seek(planes[(len(planes) - 1) // 2])


def to_pixels(image: Image.Image, side: int | None = WORKING_SIDE, mode: str = "L") -> Array:
    """Bring any Pillow image to 8 bits, with nothing hidden behind transparency."""
    if image.mode.startswith(("I", "F")):
        # Cameras fill 10, 12 or 14 of the 16 bits, and a hot pixel must not set the scale.
        deep = np.nan_to_num(np.asarray(image, dtype=np.float32))
        top = max(float(np.percentile(deep[::3, ::3], 99.99)), 1e-6)
        image = Image.fromarray(np.rint(np.clip(deep * (255 / top), 0, 255)).astype(np.uint8))
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "grey"), image.convert("RGBA"))
    image = image.convert(mode)
    if side and min(image.size) >= 2 * side:
        image = image.reduce(min(image.size) // side)
    return np.asarray(image)
