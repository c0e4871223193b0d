"""A frame as another incubator might have exported it: lit, tinted, written on and compressed.

Pictures are grey, [height, width], of bytes. The ranges that values are drawn from stand where they
are used.
"""

import io
from dataclasses import replace
from fractions import Fraction

import av
import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from embryo_core.common.arrays import Array
from embryo_core.imaging import crop
from embryo_core.imaging.locate import Circle
from models_store.sources.variants import Outlined, in_other_optics

# Half the field's side, in embryo radii. It leaves room to turn the embryo and to misplace a crop.
FIELD = 1.7
OTHER_OPTICS_SHARE = 0.6
TINTED_SHARE = 0.3
WRITTEN_ON_SHARE = 0.3
CODECS = ("none", "jpeg", "mpeg4", "libx264")


def as_exported(embryo: Outlined, rng: Generator) -> Outlined:
    """The embryo at another angle, size and quality, with an outline that is a little off."""
    grey = _relit(_posed(embryo, rng), rng)
    if rng.random() < TINTED_SHARE:
        grey = tinted(grey, rng.uniform(0.5, 1.25, 3))
    if rng.random() < WRITTEN_ON_SHARE:
        grey = written_on(grey, rng)
    grey = _compressed(grey, CODECS[rng.integers(len(CODECS))], rng)
    x, y = rng.normal(0.5, 0.015, 2)
    circle = Circle(x, y, 0.5 / FIELD)
    if rng.random() < OTHER_OPTICS_SHARE:
        return in_other_optics(Outlined(grey, circle), rng)
    return Outlined(grey, replace(circle, radius=circle.radius * rng.uniform(0.85, 1.2)))


def tinted(grey: Array, gains: Array) -> Array:
    """Coloured by [3] gains for red, green and blue, and read as grey again."""
    colour = np.clip(grey[..., None] * gains, 0, 255).astype(np.uint8)
    return cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)


def written_on(grey: Array, rng: Generator) -> Array:
    """With a line or two of text anywhere, since an embryo may lie under a stamp."""
    grey = grey.copy()
    height, width = grey.shape
    for _ in range(rng.integers(1, 3)):
        text = rng.choice([f"{rng.uniform(0, 140):.1f} h", f"Well {rng.integers(1, 17)}", "ID 04"])
        corner = int(rng.uniform(0, 0.8) * width), int(rng.uniform(0.1, 1) * height)
        scale, shade = width / 500 * rng.uniform(0.6, 1.4), int(rng.choice([0, 255, 255]))
        cv2.putText(grey, text, corner, cv2.FONT_HERSHEY_SIMPLEX, scale, shade, 1, cv2.LINE_AA)
    return grey


def _posed(embryo: Outlined, rng: Generator) -> Array:
    # Video codecs want sides that are whole blocks.
    side = 16 * int(rng.integers(10, 27))
    field = crop.cut(embryo.grey, embryo.circle, side, FIELD)[:: rng.choice([1, -1])]
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), rng.uniform(0, 360), 1)
    return cv2.warpAffine(
        field, turn, (side, side), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )


def _relit(grey: Array, rng: Generator) -> Array:
    """Another gamma, exposure and slope of light, and darker edges."""
    x, y = np.meshgrid(*[np.linspace(-1, 1, len(grey), dtype=np.float32)] * 2)
    across, down = rng.normal(0, 0.15, 2)
    light = 1 + across * x + down * y - rng.uniform(0, 0.25) * (x**2 + y**2)
    pixels = (grey / np.float32(255)) ** rng.uniform(0.6, 1.5) * light
    pixels *= rng.uniform(60, 170) / pixels.mean()
    return np.asarray(np.clip(pixels, 0, 255), np.uint8)


def _compressed(grey: Array, codec: str, rng: Generator) -> Array:
    if codec == "none":
        return grey
    if codec == "jpeg":
        file = io.BytesIO()
        Image.fromarray(grey).save(file, "JPEG", quality=int(rng.integers(25, 90)))
        return np.asarray(Image.open(file))
    encoder = av.CodecContext.create(codec, "w")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.height, encoder.width = grey.shape
    encoder.pix_fmt, encoder.time_base, encoder.thread_count = "yuv420p", Fraction(1, 10), 1
    if codec == "mpeg4":
        encoder.qmin = encoder.qmax = int(rng.integers(3, 12))
    else:
        encoder.options = {"qp": str(rng.integers(22, 36)), "preset": "veryfast"}
    packets = encoder.encode(av.VideoFrame.from_ndarray(grey, "gray")) + encoder.encode(None)
    decoder = av.CodecContext.create(encoder.codec.canonical_name, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    (frame,) = [frame for packet in [*packets, None] for frame in decoder.decode(packet)]
    return frame.to_ndarray(format="gray")
