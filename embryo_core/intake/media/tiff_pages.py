"""Turn the pages of one plane of a TIFF into a picture, by what their tags say the values mean."""

from collections.abc import Sequence
from math import prod
from operator import add

import numpy as np
from PIL import ExifTags, Image, ImageOps
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffPage

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UnusablePictureError
from embryo_core.intake.media.pixels import (
    HALF_WRITTEN,
    SAMPLING_STEP,
    check_size,
    to_eight_bits,
    white_of,
)

GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
ALPHA = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
# Pillow's mode for the colours of each kind of page that is not grey.
COLOUR_MODES = {PHOTOMETRIC.RGB: "RGB", PHOTOMETRIC.YCBCR: "RGB", PHOTOMETRIC.SEPARATED: "CMYK"}
# Four colours and alpha. A page with more values to a pixel may have fewer pixels.
USUAL_SAMPLES = 5
# A camera writes so many bits, whatever the size of the numbers that hold them.
CAMERA_BITS = (8, 10, 12, 14, 16, 32)
# Red, green and blue show one scene, so they correlate at least this well.
COLOURS_ALIKE = 0.7
# Fluorescence is mostly darker than this share of its own white. Transmitted light is not.
DARK_SHARE = 0.2


def check_page_size(page: TiffPage) -> None:
    """A tile is decoded whole, so it is held to the limit too."""
    pixel_count = page.imagewidth * page.imagelength * page.imagedepth
    check_size(max(pixel_count, max(page.size, prod(page.chunks)) // USUAL_SAMPLES))


def is_decodable(page: TiffPage) -> bool:
    """tifffile leaves Lab and raw YCbCr as they are, and lacks some old kinds of compression."""
    if page.photometric == PHOTOMETRIC.YCBCR:
        return page.compression == COMPRESSION.JPEG and page.planarconfig == 1
    is_known = page.photometric in (*GREY, *COLOUR_MODES, PHOTOMETRIC.PALETTE)
    return is_known and page.compression in TIFF.DECOMPRESSORS


def samples_of(page: TiffPage) -> Array:
    """[height, width, samples], whether they are stored side by side or one after another."""
    # A decoder may make up what is missing, without a word.
    ends = map(add, page.dataoffsets, page.databytecounts)
    if page.compression != COMPRESSION.NONE and max(ends) > page.parent.filehandle.size:
        raise UnusablePictureError(HALF_WRITTEN)
    # Pictures are read in parallel, so more threads would only compete.
    values = page.asarray(squeeze=False, maxworkers=1)
    separate, depth, height, width, adjacent = values.shape
    middle = values[:, (depth - 1) // 2]
    return np.moveaxis(middle, 0, -1).reshape(height, width, separate * adjacent)


def picture_of(page: TiffPage, channels: Sequence[Array]) -> Image.Image:
    """An upright 8-bit image of one or more channels that are stored as `page` is.

    Each channel is [height, width, samples].
    """
    samples = channels[0]
    if page.photometric in COLOUR_MODES:
        image = _colour(page, samples)
    elif page.photometric == PHOTOMETRIC.PALETTE and len(channels) == 1:
        image = _with_alpha(_from_palette(page, samples[..., 0]), page, samples[..., 1:])
    elif _has_alpha(page):
        image = _with_alpha(_grey(page, samples[..., :1]), page, samples[..., 1:])
    else:
        image = _grey(page, np.concatenate(channels, axis=-1))
    image.getexif()[ExifTags.Base.Orientation] = page.tags.valueof("Orientation", 1)
    ImageOps.exif_transpose(image, in_place=True)
    return image


def _colour(page: TiffPage, samples: Array) -> Image.Image:
    mode = COLOUR_MODES[PHOTOMETRIC(page.photometric)]
    colours = _eight_bits(page, samples[..., : len(mode)])
    height, width, _ = colours.shape
    image = Image.frombytes(mode, (width, height), colours.tobytes())
    return _with_alpha(image, page, samples[..., len(mode) :])


def _from_palette(page: TiffPage, indices: Array) -> Image.Image:
    palette = np.asarray(page.colormap).T
    # Some programs write 8-bit colours where 16-bit ones belong.
    if palette.max() > 255:
        palette = palette >> 8
    return Image.fromarray(palette.astype(np.uint8).take(indices, axis=0))


def _grey(page: TiffPage, channels: Array) -> Image.Image:
    """Channels that are a camera's colours are joined. Of others, one is chosen."""
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        channels = _inverted(page, channels)
    values = channels if _are_colours(channels) else _transmitted_light(channels)
    return Image.fromarray(_eight_bits(page, values))


def _are_colours(channels: Array) -> bool:
    if channels.shape[-1] != len("RGB"):
        return False
    sample = channels[::SAMPLING_STEP, ::SAMPLING_STEP].reshape(-1, len("RGB"))
    # A blank channel has no correlation.
    with np.errstate(all="ignore"):
        return bool((np.corrcoef(sample.T) >= COLOURS_ALIKE).all())


def _transmitted_light(channels: Array) -> Array:
    """The first of [height, width, channels] that is not mostly dark, or else the first."""
    if channels.shape[-1] > 1:
        for channel in np.moveaxis(channels, -1, 0):
            if np.median(channel) > DARK_SHARE * white_of(channel):
                return np.asarray(channel)
    return channels[..., 0]


def _inverted(page: TiffPage, values: Array) -> Array:
    """Black is the highest value that the camera writes, which may be 4095 in 16 bits."""
    if page.bitspersample <= 8:
        return 2**page.bitspersample - 1 - values.astype(np.uint8)
    darkest = white_of(values)
    levels = [1, *(2**bits - 1 for bits in CAMERA_BITS)]
    black = next((level for level in levels if level >= darkest), darkest)
    return black - values.astype(np.float32)


def _eight_bits(page: TiffPage, values: Array) -> Array:
    if values.dtype not in (np.uint8, np.bool):
        return to_eight_bits(values)
    if page.bitspersample == 8:
        return values
    highest = 2 ** np.asarray(page.bitspersample) - 1
    return np.rint(values * (255 / highest)).astype(np.uint8)


def _has_alpha(page: TiffPage) -> bool:
    return bool(page.extrasamples) and page.extrasamples[0] in ALPHA


def _with_alpha(image: Image.Image, page: TiffPage, extra_samples: Array) -> Image.Image:
    if not _has_alpha(page):
        return image
    alpha = Image.fromarray(_eight_bits(page, extra_samples[..., :1])[..., 0])
    is_premultiplied = page.extrasamples[0] == EXTRASAMPLE.ASSOCALPHA
    bands = (*image.convert("RGB").split(), alpha)
    return Image.merge("RGBa" if is_premultiplied else "RGBA", bands).convert("RGBA")
