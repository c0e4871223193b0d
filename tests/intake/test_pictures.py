import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from embryo_core.common import limits
from embryo_core.common.errors import UnusablePictureError
from embryo_core.intake.media.pictures import JPEG_END, PILLOW_FORMATS, decode
from tests.helpers import ROOT, batch_of, drawn, saved

GREY = decode(drawn(1))
IMAGE = Image.fromarray(GREY)
HEIC = (ROOT / "tests/cases/phone-heic/pics/IMG_0001.HEIC").read_bytes()
TURN_RIGHT_TO_SHOW = 6
FORMATS = (*PILLOW_FORMATS, "TIFF")


def likeness(data):
    """How well a file's pixels correlate with the drawing's."""
    return np.corrcoef(decode(data).ravel(), GREY.ravel())[0, 1]


def png_that_claims(side):
    """A small PNG with another size in its header, and the checksum to match."""
    data = bytearray(saved(IMAGE))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        ("L", "BMP"),
        ("RGB", "JPEG"),
        ("CMYK", "JPEG"),
        ("RGBA", "PNG"),
        ("LA", "PNG"),
        ("P", "PNG"),
        ("RGB", "TIFF"),
        ("RGBA", "WEBP"),
    ],
)
def test_formats_give_the_same_picture(mode, kind):
    assert likeness(saved(IMAGE.convert(mode), kind)) > 0.995


@pytest.mark.parametrize(("scale", "kind"), [(4, "TIFF"), (16, "PNG"), (257, "TIFF")])
def test_sixteen_bits_are_not_clipped(scale, kind):
    assert likeness(saved(Image.fromarray(GREY.astype(np.uint16) * scale), kind)) > 0.999


def test_exif_rotation_is_applied():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = TURN_RIGHT_TO_SHOW
    assert likeness(saved(IMAGE.rotate(90), "JPEG", exif=exif)) > 0.995


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_needs_no_end_marker(progressive):
    data = saved(IMAGE, "JPEG", progressive=progressive)
    assert (decode(data.removesuffix(JPEG_END)) == decode(data)).all()


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("padding", [b"", b"\0"])
def test_half_a_jpeg_is_refused(progressive, padding):
    data = saved(IMAGE, "JPEG", progressive=progressive)
    half = len(data) // 2
    with pytest.raises(UnusablePictureError, match="cut short"):
        decode(data[:half] + padding * half)


def test_every_incubator_frame_opens(data):
    frames = sorted((data / "nantes/embryo_dataset").glob("*/*"))[::5]
    assert {decode(path.read_bytes()).shape for path in frames} == {(500, 500)}


@pytest.mark.parametrize("side", [9_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    with pytest.raises(UnusablePictureError, match="pixels"):
        decode(png_that_claims(side))


@given(kind=st.sampled_from(FORMATS), place=st.integers(0, 400), junk=st.binary(max_size=8))
def test_damage_gives_pixels_or_a_reason(kind, place, junk):
    data = saved(IMAGE.resize((64, 64)), kind)
    damaged = data[:place] + junk + data[place + len(junk) :]
    try:
        assert decode(damaged).dtype == np.uint8
    except UnusablePictureError as error:
        assert str(error)


def test_a_stack_of_focal_planes_gives_its_middle_page():
    blank = Image.new("L", IMAGE.size)
    stack = saved(blank, "TIFF", save_all=True, append_images=[IMAGE.copy(), blank])
    assert likeness(stack) > 0.999


@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("has_alpha", [False, True])
def test_a_deep_colour_png_is_not_dark(bits, has_alpha):
    bands = [GREY.astype(np.uint16) << bits - 8] * 3
    if has_alpha:
        bands.append(np.full_like(bands[0], 65535))
    data = cv2.imencode(".png", np.dstack(bands))[1].tobytes()
    assert likeness(data) > 0.999
    assert decode(data).max() >= GREY.max()


@pytest.mark.parametrize("suffix", [".jfif", ".jpe", ".HEIC", ".heif", ".tif"])
def test_content_decides_what_a_picture_is(suffix):
    batch = batch_of({f"a{suffix}": drawn(1), f"b{suffix}": HEIC})
    jpeg, heic = (decode(embryo.pictures[0].file.read()) for embryo in batch.embryos)
    assert (jpeg == GREY).all()
    assert (heic == decode(HEIC)).all()


def test_half_a_heic_is_refused():
    with pytest.raises(UnusablePictureError, match="cut short"):
        decode(HEIC[: len(HEIC) // 2])


def test_a_heic_is_held_to_the_limit_on_pixels(monkeypatch):
    monkeypatch.setattr(limits, "PICTURE_PIXELS", 1000)
    with pytest.raises(UnusablePictureError, match="pixels"):
        decode(HEIC)


@given(place=st.integers(0, 600), junk=st.binary(max_size=4))
def test_a_damaged_heic_gives_pixels_or_a_reason(place, junk):
    try:
        assert decode(HEIC[:place] + junk + HEIC[place + len(junk) :]).dtype == np.uint8
    except UnusablePictureError as error:
        assert str(error).startswith("The ")


def test_a_pdf_is_named_as_one():
    with pytest.raises(UnusablePictureError, match="is a PDF"):
        decode(saved(IMAGE, "PDF"))


def test_the_rarer_readers_are_not_loaded_at_the_start():
    code = "import sys, embryo_core.intake.batches; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert {"tifffile", "imagecodecs", "pi_heif", "av"}.isdisjoint(loaded)
