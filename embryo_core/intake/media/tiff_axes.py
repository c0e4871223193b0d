"""Which time, focal plane and channel each page of a TIFF shows, as the file declares it.

For OME and ImageJ, tifffile's own series will not do. They open other files that the metadata
names, make room for as many planes as it claims, and give up on a file that was cut short.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from math import prod
from typing import NamedTuple
from xml.etree import ElementTree

from tifffile import TiffFile

TIME, DEPTH, CHANNEL = "T", "Z", "C"
# Programs that are told no axes call a pile of pages channels. No camera has more than these.
MOST_CHANNELS = 4
# What metadata that is damaged, or is not what it seems, raises.
BAD_METADATA = (ElementTree.ParseError, LookupError, TypeError, ValueError, RuntimeError)


class Plane(NamedTuple):
    """A page and its place on each axis, all counted from 0."""

    page: int
    time: int = 0
    depth: int = 0
    channel: int = 0
    field: int = 0
    """Which of the file's fields of view, such as the wells of a dish."""


class _Axis(NamedTuple):
    name: str
    size: int


def declared_planes(tiff: TiffFile, page_count: int) -> list[Plane]:
    """Those that are in this file. None, unless it has several times, planes or channels."""
    for read in (_of_ome, _of_imagej, _of_series):
        with suppress(*BAD_METADATA):
            planes = list(islice(read(tiff, page_count), page_count))
            if _says_what_pages_are(planes):
                return planes
    return []


def is_plain_imagej_stack(tiff: TiffFile) -> bool:
    """ImageJ calls the pages of any stack slices, until it is made a hyperstack."""
    metadata = tiff.imagej_metadata or {}
    has_other_axes = metadata.keys() & {"hyperstack", "frames", "channels"}
    return "slices" in metadata and not (has_other_axes or tiff.is_ome)


def _says_what_pages_are(planes: list[Plane]) -> bool:
    if len({(plane.time, plane.depth) for plane in planes}) > 1:
        return True
    return 1 < len({plane.channel for plane in planes}) <= MOST_CHANNELS


def _of_imagej(tiff: TiffFile, page_count: int) -> Iterator[Plane]:
    metadata = tiff.imagej_metadata
    if not metadata:
        return
    # Bio-Formats declares the colours of a page as channels.
    has_colours = tiff.pages.first.samplesperpixel > 1
    times, depths = metadata.get("frames", 1), metadata.get("slices", 1)
    channels = metadata.get("channels", 1)
    if has_colours and page_count < times * depths * channels:
        channels = 1
    sizes = {TIME: times, DEPTH: depths, CHANNEL: channels}
    order = str(metadata.get("order", "")).upper()
    if sorted(order) != sorted(sizes):
        order = CHANNEL + DEPTH + TIME
    yield from _in_order([_Axis(name, sizes[name]) for name in order], range(page_count))


def _of_series(tiff: TiffFile, page_count: int) -> Iterator[Plane]:
    """The other formats that name their axes: tifffile's own, MetaMorph, Zeiss and Olympus."""
    description = tiff.pages.first.shaped_description
    has_axes = bool(description and "axes" in json.loads(description))
    if not (has_axes or tiff.is_stk or tiff.is_lsm or tiff.is_fluoview):
        return
    series = tiff.series[0]
    axes = list(map(_Axis, reversed(series.axes), reversed(series.shape)))
    # The fastest axes lie within a page.
    within_page = len([size for size in series.keyframe.shape if size > 1])
    axes = [axis for axis in axes if axis.size > 1][within_page:]
    if series.is_truncated:
        yield from _in_order(axes, range(page_count))
    else:
        yield from _in_order(axes, [page.index for page in series if page is not None])


def _of_ome(tiff: TiffFile, page_count: int) -> Iterator[Plane]:
    if not tiff.ome_metadata:
        return
    root = ElementTree.fromstring(tiff.ome_metadata)
    other_files = _other_files(root)
    for field, pixels in enumerate(root.iterfind("{*}Image/{*}Pixels")):
        axes = _ome_axes(pixels)
        for run in pixels.findall("{*}TiffData") or [ElementTree.Element("TiffData")]:
            if run.findtext("{*}UUID") not in other_files:
                for plane in _of_ome_run(run.attrib, axes, page_count):
                    yield plane._replace(field=field)


def _other_files(root: ElementTree.Element) -> set[str]:
    """The UUIDs of a set's other files. One that does not give its own is read like the first."""
    named = [uuid.text or "" for uuid in root.iterfind(".//{*}TiffData/{*}UUID")]
    if not named:
        return set()
    this_file = root.get("UUID") if root.get("UUID") in named else named[0]
    return {uuid for uuid in named if uuid != this_file}


def _ome_axes(pixels: ElementTree.Element) -> list[_Axis]:
    """The fastest first."""
    sizes = {name: int(pixels.get(f"Size{name}", 1)) for name in (TIME, DEPTH, CHANNEL)}
    if (channel := pixels.find("{*}Channel")) is not None:
        # SizeC counts the colours within a page too.
        sizes[CHANNEL] //= max(int(channel.get("SamplesPerPixel", 1)), 1)
    order = pixels.attrib["DimensionOrder"].removeprefix("XY")
    return [_Axis(name, max(sizes[name], 1)) for name in order]


def _of_ome_run(run: Mapping[str, str], axes: list[_Axis], page_count: int) -> Iterator[Plane]:
    """A TiffData element: so many pages from one on, which show the planes from one on."""
    first_page = int(run.get("IFD", 0))
    length = int(run.get("PlaneCount", run.get("NumPlanes", 1 if "IFD" in run else page_count)))
    first_plane = 0
    for axis in reversed(axes):
        first_plane = first_plane * axis.size + int(run.get(f"First{axis.name}", 0))
    pages = range(max(first_page, 0), min(first_page + length, page_count))
    return _in_order(axes, pages, first_plane)


def _in_order(axes: list[_Axis], pages: Sequence[int], first_plane: int = 0) -> Iterator[Plane]:
    """Lay the pages along the axes, the fastest axis first, until either runs out."""
    every_plane = range(first_plane, prod(axis.size for axis in axes))
    for page, rest in zip(pages, every_plane, strict=False):
        places = {}
        field = 0
        for axis in axes:
            rest, places[axis.name] = divmod(rest, axis.size)
            if axis.name not in (TIME, DEPTH, CHANNEL):
                field = field * axis.size + places[axis.name]
        yield Plane(page, places.get(TIME, 0), places.get(DEPTH, 0), places.get(CHANNEL, 0), field)
