"""Decode a picture file into upright 8-bit pixels. Its content says what it is, not its name."""

import io
import warnings

import numpy as np
from PIL import Image, ImageOps

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UnusablePictureError
from embryo_core.intake.media.pixels import (
    HALF_WRITTEN,
    TOO_LARGE,
    WORKING_SIDE,
    check_size,
    to_eight_bits,
    to_pixels,
)

JPEG_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif")
TIFF_SUFFIXES = (".tif", ".tiff")
SUFFIXES = (*JPEG_SUFFIXES, *TIFF_SUFFIXES, ".png", ".bmp", ".webp", ".heic", ".heif")
PILLOW_FORMATS = ("JPEG", "PNG", "BMP", "WEBP")

PDF_START = b"%PDF-"
# TIFF and BigTIFF, in either byte order.
TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# A HEIC file opens with a box whose four bytes of length are followed by this.
HEIC_MARK = b"ftyp"
HEIC_MARK_AT = 4
# A PNG's header has its bit depth and colour type here. These are 16-bit RGB and RGBA.
PNG_DEPTH_AT = 24
DEEP_COLOUR_PNG = (b"\x10\x02", b"\x10\x06")

JPEG_START = b"\xff\xd8"
JPEG_END = b"\xff\xd9"
# Bytes to follow a JPEG that may be cut short. None is 255, which would begin a marker.
FILLER = bytes(range(1, 255)) * 8
# A whole JPEG has at most one pixel in so many changed by the filler.
PIXELS_PER_CHANGE = 500
# The decoder paints rows that it never received mid-grey. They are sought in the last twelfth.
MID_GREY = 128
BOTTOM_PARTS = 12

# What the decoders raise.
DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError, RuntimeError, IndexError)
NOT_A_PICTURE = "The file is not a readable JPEG, PNG, TIFF, BMP, WebP or HEIC picture."
IS_A_PDF = "The file is a PDF, not a picture. Export the picture itself, as JPEG or PNG."

# Pillow warns of odd metadata and of sizes that our own limit refuses.
warnings.filterwarnings("ignore", module=r"PIL\.")


def decode(data: bytes, side: int | None = WORKING_SIDE, colour: bool = False) -> Array:
    """A file's pixels: grey [height, width], or with `colour` RGB [height, width, 3].

    They are shrunk by a whole factor while both sides stay at least `side`. None keeps the size.
    """
    if not data:
        raise UnusablePictureError("The file is empty.")
    if data.startswith(PDF_START):
        raise UnusablePictureError(IS_A_PDF)
    try:
        return _decode_by_content(data, side, "RGB" if colour else "L")
    except Image.UnidentifiedImageError as error:
        raise UnusablePictureError(NOT_A_PICTURE) from error
    except Image.DecompressionBombError as error:
        raise UnusablePictureError(TOO_LARGE) from error
    except DAMAGE as error:
        raise UnusablePictureError(HALF_WRITTEN) from error


def _decode_by_content(data: bytes, side: int | None, mode: str) -> Array:
    if data.startswith(JPEG_START):
        return _decode_whole_jpeg(data.rstrip(b"\0"), side, mode)
    if data.startswith(TIFF_STARTS):
        return to_pixels(_open_tiff(data), side, mode)
    if data.startswith(HEIC_MARK, HEIC_MARK_AT):
        return to_pixels(_open_heic(data), side, mode)
    return _decode_upright(data, side, mode)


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
    image: Image.Image = Image.open(io.BytesIO(data), formats=PILLOW_FORMATS)
    check_size(image.width * image.height)
    if side:
        image.draft(mode, (side, side))
    if image.format == "PNG" and data.startswith(DEEP_COLOUR_PNG, PNG_DEPTH_AT):
        _rescale_deep_png(image, data)
    ImageOps.exif_transpose(image, in_place=True)
    return to_pixels(image, side, mode)


def _rescale_deep_png(image: Image.Image, data: bytes) -> None:
    """Pillow keeps only the high byte of 16-bit colour, which a 12-bit camera leaves dark."""
    from imagecodecs import png_decode

    colours = Image.fromarray(to_eight_bits(png_decode(data)[..., :3]))
    if image.mode == "RGBA":
        colours.putalpha(image.getchannel("A"))
    image.paste(colours)


def _open_tiff(data: bytes) -> Image.Image:
    # Here and below, the reader is imported late so that other pictures do not wait for it.
    from embryo_core.intake.media import tiffs

    return tiffs.read_still(data)


def _open_heic(data: bytes) -> Image.Image:
    """The file's main picture, which the decoder turns upright."""
    import pi_heif

    if not pi_heif.is_supported(data):
        raise UnusablePictureError(NOT_A_PICTURE)
    heic = pi_heif.open_heif(data)
    width, height = heic.size
    check_size(width * height)
    image: Image.Image = heic.to_pillow()
    return image
