import io
import re
import struct
import tracemalloc

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from embryo_core.common import limits
from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.files import File
from embryo_core.intake.media import tiffs
from embryo_core.intake.media.pictures import decode
from embryo_core.intake.media.pixels import to_pixels
from embryo_core.intake.media.recordings import read_frames, time_lapse_in
from embryo_core.records.frames import Container
from tests.helpers import batch_of, counted_in, drawn, saved, zipped

GREY = decode(drawn(1))[:, 20:]
COLOUR = np.stack([GREY, GREY * 0.9, GREY * 0.7], axis=-1).astype(np.uint8)
DIALECTS = [{"ome": True}, {"imagej": True}, {}]
ORIENTATION = 274


def tiff_of(values, axes=None, **options):
    if axes:
        options = {"metadata": {"axes": axes}, "photometric": "minisblack"} | options
    file = io.BytesIO()
    tifffile.imwrite(file, values, **options)
    return file.getvalue()


def tiff_of_pages(pages, description=None):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as tiff:
        for page in pages:
            tiff.write(page, metadata=None, description=description)
            description = None
    return file.getvalue()


def numbered(*sizes, side=16):
    """Pages that are each of one shade: their place in the file."""
    shades = np.arange(np.prod(sizes)).astype(np.uint8).reshape(*sizes, 1, 1)
    return np.tile(shades, (side, side + 2))


def recording_in(data, is_told=False):
    return time_lapse_in(File.in_memory("e.tif", data), is_told, [])


def shades_of(recording):
    frames = read_frames(recording, {frame.number for frame in recording.frames})
    return {frame.number: int(pixels(None)[0, 0]) for frame, pixels in frames}


def is_the_drawing(data):
    pixels = decode(data)
    return np.corrcoef(pixels.ravel(), GREY.ravel())[0, 1] > 0.999 and np.ptp(pixels) > 100


def ome_xml(pixels, content="<TiffData/>", uuid="this"):
    return (
        f'<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="{uuid}"><Image>'
        f'<Pixels DimensionOrder="XYCZT" {pixels}>{content}</Pixels></Image></OME>'
    )


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("planes", [2, 21, 75])
def test_declared_planes_are_a_still_however_many(dialect, planes):
    data = tiff_of(numbered(planes), "ZYX", **dialect)
    assert recording_in(data) is None
    assert decode(data)[0, 0] == (planes - 1) // 2


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("compression", [None, "zlib"])
def test_declared_times_are_frames_of_the_middle_plane(dialect, compression):
    data = tiff_of(numbered(3, 5), "TZYX", compression=compression, **dialect)
    assert shades_of(recording_in(data)) == {1: 2, 2: 7, 3: 12}


@pytest.mark.parametrize("dialect", [{"ome": True}, {}])
def test_times_may_run_faster_than_planes(dialect):
    data = tiff_of(numbered(3, 2), "ZTYX", **dialect)
    assert shades_of(recording_in(data)) == {1: 2, 2: 3}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_colour_hyperstack_has_a_frame_for_each_time(dialect):
    values = np.repeat(numbered(2, 3)[..., None], 3, axis=-1)
    data = tiff_of(values, "TZYXS", photometric="rgb", **dialect)
    assert shades_of(recording_in(data)) == {1: 1, 2: 4}


@pytest.mark.parametrize("dialect", [{"imagej": True}, {}])
def test_a_stack_that_lists_only_its_first_page_is_read_whole(dialect):
    data = tiff_of(numbered(4, 3), "TZYX", truncate=True, **dialect)
    assert shades_of(recording_in(data)) == {1: 1, 2: 4, 3: 7, 4: 10}


def test_a_hyperstack_that_was_cut_short_gives_the_times_that_it_has():
    data = tiff_of_pages(numbered(7), ome_xml('SizeT="9000000000" SizeZ="3"'))
    assert shades_of(recording_in(data)) == {1: 1, 2: 4, 3: 6}


@pytest.mark.parametrize("most_bytes", [limits.INNER_ARCHIVE_BYTES, 100])
def test_a_hyperstack_is_read_inside_a_zip(monkeypatch, most_bytes):
    monkeypatch.setattr(limits, "INNER_ARCHIVE_BYTES", most_bytes)
    archive = zipped({"e.tif": tiff_of(numbered(2, 3), "TZYX", ome=True)})
    (embryo,) = batch_of({"day.zip": archive}).embryos
    assert shades_of(embryo.time_lapse) == {1: 1, 2: 4}


def test_a_missing_time_leaves_a_gap():
    runs = '<TiffData IFD="0" PlaneCount="2"/><TiffData IFD="2" FirstT="3"/>'
    data = tiff_of_pages(numbered(3), ome_xml('SizeT="4"', runs))
    assert shades_of(recording_in(data)) == {1: 0, 2: 1, 4: 2}


def test_an_ome_file_is_read_without_the_others_of_its_set(tmp_path):
    runs = "".join(
        f'<TiffData FirstT="{time}" PlaneCount="21"><UUID FileName="{name}.tif">{name}</UUID>'
        "</TiffData>"
        for time, name in enumerate("ab")
    )
    for name in "ab":
        xml = ome_xml('SizeT="2" SizeZ="21"', runs, uuid=name)
        (tmp_path / f"{name}.tif").write_bytes(tiff_of_pages(numbered(21), xml))
    assert time_lapse_in(File.on_disk(tmp_path / "b.tif"), False, []) is None
    assert decode((tmp_path / "b.tif").read_bytes())[0, 0] == 10


def test_further_fields_of_view_are_not_dropped_in_silence():
    file = io.BytesIO()
    with tifffile.TiffWriter(file, ome=True) as tiff:
        for well in numbered(2, 5):
            tiff.write(well, metadata={"axes": "TYX"})
    problems = []
    recording = time_lapse_in(File.in_memory("e.tif", file.getvalue()), False, problems)
    assert list(shades_of(recording).values()) == [0, 1, 2, 3, 4]
    assert "2 fields of view" in problems[0]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_pages_of_no_declared_axis_are_a_time_lapse_from_twenty_on(dialect):
    assert recording_in(tiff_of(numbered(19), **dialect)) is None
    assert len(recording_in(tiff_of(numbered(20), **dialect)).frames) == 20


def test_only_a_plain_imagej_stack_can_be_told_to_be_a_time_lapse():
    plain = tiff_of_pages(numbered(21), "ImageJ=1.54f\nimages=21\nslices=21\n")
    assert recording_in(plain) is None
    assert len(recording_in(plain, is_told=True).frames) == 21
    assert recording_in(tiff_of(numbered(21), "ZYX", ome=True), is_told=True) is None


@pytest.mark.parametrize("axes", ["TZYX", "ZCYX"])
def test_a_time_lapse_stored_page_by_page_shows_the_same_frames(axes):
    file = File.in_memory("e.tif", tiff_of(numbered(8, 3), axes, ome=True))
    stored = counted_in(file, 24, Container.TIFF)
    assert shades_of(stored) == {page + 1: page for page in range(24)}


def test_thumbnails_are_neither_planes_nor_frames():
    thumbnail = GREY[::4, ::4]
    assert is_the_drawing(tiff_of_pages([thumbnail, GREY]))
    assert is_the_drawing(tiff_of_pages([GREY, thumbnail]))
    interleaved = [page for frame in numbered(20) for page in (frame, frame[:4, :4] + 100)]
    assert list(shades_of(recording_in(tiff_of_pages(interleaved))).values()) == list(range(20))


@pytest.mark.parametrize("bits", [10, 12, 14])
@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "packbits"])
def test_colour_that_fills_part_of_sixteen_bits_is_not_dark(bits, compression):
    assert is_the_drawing(tiff_of(COLOUR.astype(np.uint16) << bits - 8, compression=compression))


@pytest.mark.parametrize("values", [GREY, COLOUR], ids=["grey", "colour"])
def test_packed_twelve_bits_are_read(values):
    assert is_the_drawing(tiff_of(values.astype(np.uint16) << 4, bitspersample=12))


@pytest.mark.parametrize(
    ("black", "dtype"), [(255, "u1"), (4095, "u2"), (65535, "u2"), (65535, ">u2"), (1, "f4")]
)
def test_white_is_zero_is_inverted(black, dtype):
    values = (black - GREY * (black / 255)).astype(dtype)
    assert is_the_drawing(tiff_of(values, photometric="miniswhite"))


@pytest.mark.parametrize(
    "options",
    [
        {"photometric": "rgb", "planarconfig": "separate"},
        {"axes": "CYX", "ome": True},
        {"axes": "CYX", "imagej": True},
    ],
)
def test_colours_may_be_stored_one_after_another(options):
    assert (decode(tiff_of(np.moveaxis(COLOUR, -1, 0), **options), colour=True) == COLOUR).all()


@pytest.mark.parametrize(("count", "place"), [(2, 0), (2, 1), (3, 0), (3, 2)])
def test_transmitted_light_is_chosen_over_fluorescence(count, place):
    channels = np.zeros((count, *GREY.shape), np.uint8)
    channels[:, 100:140, 100:140] = 250
    channels[place] = GREY
    assert (decode(tiff_of(channels, "CYX", ome=True)) == GREY).all()


def ordinary_tiffs():
    translucent = Image.fromarray(np.dstack([COLOUR, GREY[::-1]]))
    for mode in ("1", "L", "LA", "P", "PA", "RGB", "RGBA", "CMYK", "YCbCr", "I", "F"):
        for compression in ("raw", "tiff_lzw", "packbits", "tiff_adobe_deflate"):
            data = saved(translucent.convert(mode), "TIFF", compression=compression)
            if (mode, compression) != ("YCbCr", "raw"):
                yield pytest.param(data, id=f"{mode}-{compression}")
    for mode, compression in [("L", "jpeg"), ("RGB", "jpeg"), ("YCbCr", "jpeg"), ("1", "group4")]:
        data = saved(translucent.convert(mode), "TIFF", compression=compression)
        yield pytest.param(data, id=f"{mode}-{compression}")
    for turn in range(2, 9):
        data = saved(Image.fromarray(COLOUR), "TIFF", tiffinfo={ORIENTATION: turn})
        yield pytest.param(data, id=f"orientation-{turn}")
    premultiplied = np.dstack([COLOUR // 2, np.full_like(GREY, 128)])
    yield pytest.param(tiff_of(premultiplied, extrasamples=["assocalpha"]), id="premultiplied")
    yield pytest.param(tiff_of(COLOUR, compression="jpeg", tile=(64, 64)), id="subsampled-tiles")
    yield pytest.param(tiff_of(COLOUR.astype(np.uint16) * 257), id="16-bit-colour")
    yield pytest.param(tiff_of(GREY.astype(np.uint16) * 16, bigtiff=True), id="16-bit-grey")
    yield pytest.param(tiff_of(GREY >> 4, bitspersample=4), id="4-bit")


@pytest.mark.parametrize("data", list(ordinary_tiffs()))
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_an_ordinary_tiff_gives_the_pixels_that_pillow_gives(data, mode):
    expected = to_pixels(ImageOps.exif_transpose(Image.open(io.BytesIO(data))), mode=mode)
    assert np.array_equal(decode(data, colour=mode == "RGB"), expected)


def test_too_many_pixels_are_refused_from_the_header():
    file = io.BytesIO(tiff_of(numbered(25), metadata=None))
    with tifffile.TiffFile(file) as tiff:
        for page in tiff.pages:
            page.tags["ImageWidth"].overwrite(9000)
            page.tags["ImageLength"].overwrite(9000)
    assert recording_in(file.getvalue()) is None
    with pytest.raises(UnusablePictureError, match="pixels"):
        decode(file.getvalue())


def test_the_limit_on_frames_counts_times_and_not_pages(monkeypatch):
    monkeypatch.setattr(limits, "FRAMES", 9)
    assert len(recording_in(tiff_of(numbered(8, 5), "TZYX", ome=True)).frames) == 8
    assert len(recording_in(tiff_of(numbered(40), "TYX", ome=True)).frames) == 10


def looped(page_count):
    """A TIFF whose last page links to itself."""
    data = bytearray(tiff_of_pages(numbered(page_count)))
    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        struct.pack_into("<I", data, tiff.pages.next_page_offset, tiff.pages[-1].offset)
    return bytes(data)


def test_pages_that_link_in_a_circle_come_to_an_end(monkeypatch):
    monkeypatch.setattr(tiffs, "MOST_PAGES", 500)
    assert decode(looped(3))[0, 0] == 1
    with pytest.raises(UnusablePictureError, match="pages"):
        decode(looped(120))


@pytest.mark.parametrize("compression", [None, "lzw"])
def test_one_frame_is_read_without_the_rest(tmp_path, compression):
    stack = np.random.default_rng(0).integers(0, 255, (40, 3, 200, 200), np.uint8)
    (tmp_path / "e.tif").write_bytes(tiff_of(stack, "TZYX", ome=True, compression=compression))
    recording = time_lapse_in(File.on_disk(tmp_path / "e.tif"), False, [])
    tracemalloc.start()
    ((_, pixels),) = read_frames(recording, [30])
    _, most_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (pixels(None) == stack[29, 1]).all()
    assert most_bytes < stack.nbytes / 5


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "packbits", "jpeg"])
def test_half_a_tiff_is_refused(compression):
    data = tiff_of(GREY, compression=compression)
    with pytest.raises(UnusablePictureError, match="cut short"):
        decode(data[: len(data) * 2 // 3])


@given(dialect=st.sampled_from(DIALECTS), place=st.integers(0, 400), junk=st.binary(max_size=4))
def test_a_damaged_hyperstack_gives_pixels_or_a_reason(dialect, place, junk):
    data = tiff_of(numbered(3, 5), "TZYX", **dialect)
    damaged = data[:place] + junk + data[place + len(junk) :]
    try:
        if recording := recording_in(damaged):
            shades_of(recording)
        assert decode(damaged).dtype == np.uint8
    except UnusablePictureError as error:
        assert re.match("The (file|picture) ", str(error))


def test_signed_pixels_below_zero_are_not_black():
    grey = decode(drawn(1), side=None)
    file = io.BytesIO()
    tifffile.imwrite(file, (grey.astype(np.int32) * 200 - 32768).astype(np.int16))
    assert np.corrcoef(grey.ravel(), decode(file.getvalue(), side=None).ravel())[0, 1] > 0.99
