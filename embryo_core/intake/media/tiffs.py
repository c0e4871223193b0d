"""Read a TIFF as a still or as the frames of a time-lapse, one plane at a time."""

import io
import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass
from typing import IO
from zipfile import ZipExtFile

from PIL import Image
from tifffile import TiffFile, TiffPage

from embryo_core.common import limits
from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.files import File
from embryo_core.intake.media import tiff_axes, tiff_pages
from embryo_core.intake.media.pixels import HALF_WRITTEN, to_pixels
from embryo_core.intake.media.tiff_axes import MOST_CHANNELS, Plane

# Enough for the longest time-lapse in twenty planes. Pages that link in a circle never end.
MOST_PAGES = 20 * limits.FRAMES
TOO_MANY_PAGES = f"The file has more than {MOST_PAGES:,} pages. Export fewer planes or frames."
# A page with at most this share of the main pages' width is a thumbnail.
THUMBNAIL_WIDTH = 0.5
MOST_PLANES_COMPARED = 41

# tifffile logs each oddity of a file. What matters to the user is raised.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)

Pages = Sequence[int]
"""Those of one plane, counted from 0: one for each channel."""


@dataclass(frozen=True)
class Contents:
    """What a TIFF holds of its first field of view."""

    frames: dict[int, dict[int, Pages]]
    """Each time by its number from 1, with its planes counted from the middle one. With no axes,
    each page is a frame."""
    is_declared: bool = False
    """Whether the file says what its pages are."""
    fields: int = 1


def contents_of(file: File, is_told: bool) -> Contents:
    """Nothing is decoded. `is_told` is the user's word that the file is a time-lapse."""
    with _damage_reported(), file.open() as stream:
        reader = _Reader(_quick_to_seek(stream))
        tiff_pages.check_page_size(reader.page(0))
        return reader.contents(is_told)


def read_still(data: bytes) -> Image.Image:
    """The sharpest plane, and of a time-lapse the middle time."""
    with _damage_reported():
        reader = _Reader(io.BytesIO(data))
        contents = reader.contents(is_told=False)
        frames = list(contents.frames.values())
        planes = frames[(len(frames) - 1) // 2]
        if not contents.is_declared:
            pages = [page for frame in frames for page in frame[0]]
            pages = [page for page in pages if reader.size_of(page) == reader.size_of(pages[0])]
            planes = {index - (len(pages) - 1) // 2: [page] for index, page in enumerate(pages)}
        return reader.picture(planes[_sharpest(reader, planes)])


def _sharpest(reader: "_Reader", planes: Mapping[int, Pages]) -> int:
    if len(planes) == 1:
        return next(iter(planes))
    from embryo_core.imaging.focus import sharpest_plane, sharpness
    from embryo_core.imaging.locate import locate

    circle, sharpness_of = None, {}
    for plane in sorted(planes, key=abs)[:MOST_PLANES_COMPARED]:
        sharpness_of[plane] = 0.0
        with suppress(UnusablePictureError), _damage_reported():
            grey = to_pixels(reader.picture(planes[plane]))
            circle = circle or locate(grey)[0]
            sharpness_of[plane] = sharpness(grey, circle)
    return sharpest_plane(sharpness_of)


def read_frames(
    file: File, numbers: Collection[int], wanted: Mapping[int, int]
) -> Iterator[tuple[int, Image.Image]]:
    """The wanted plane of some frames, of a time-lapse that uses `numbers` of them.

    A damaged one is passed over.
    """
    with _damage_reported(), file.open() as stream:
        reader = _Reader(_quick_to_seek(stream))
        frames = reader.contents(is_told=True).frames
        if not frames.keys() >= set(numbers):
            # It was stored when every page counted as a frame, and its events are marked so.
            frames = {number: {0: [number - 1]} for number in numbers}
        for number, plane in wanted.items():
            with suppress(UnusablePictureError):
                with _damage_reported():
                    picture = reader.picture(frames[number][plane])
                yield number, picture


def _quick_to_seek(stream: IO[bytes]) -> IO[bytes]:
    """An entry of a ZIP steps back by starting again, and each page takes several steps back."""
    if isinstance(stream, ZipExtFile):
        data = stream.read(limits.INNER_ARCHIVE_BYTES)
        if not stream.read(1):
            return io.BytesIO(data)
        stream.seek(0)
    return stream


@contextmanager
def _damage_reported() -> Iterator[None]:
    """On a damaged file, tifffile and its codecs raise errors of every kind."""
    try:
        yield
    except UnusablePictureError:
        raise
    except Exception as error:
        raise UnusablePictureError(HALF_WRITTEN) from error


class _Reader:
    """An open TIFF. Closing the stream is left to the caller."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        # For these three formats, tifffile's series would open other files.
        self._tiff = TiffFile(stream, is_mmstack=False, is_ndtiff=False, _multifile=False)
        self._listed_pages = self._count_listed_pages()

    def contents(self, is_told: bool) -> Contents:
        page_count = self._count_pages()
        if is_told and tiff_axes.is_plain_imagej_stack(self._tiff):
            return Contents({page + 1: {0: [page]} for page in range(page_count)})
        if planes := tiff_axes.declared_planes(self._tiff, page_count):
            fields = len({plane.field for plane in planes})
            return Contents(_by_time(planes), is_declared=True, fields=fields)
        pages = self._without_thumbnails()
        return Contents({number: {0: [page]} for number, page in enumerate(pages, 1)})

    def page(self, index: int) -> TiffPage:
        if index < self._listed_pages:
            return self._tiff.pages.get(index).aspage()
        first = self._tiff.pages.first
        unlisted = copy(first)
        unlisted.dataoffsets = tuple(start + index * first.nbytes for start in first.dataoffsets)
        return unlisted

    def size_of(self, index: int) -> tuple[int, int]:
        page = self.page(index)
        return page.imagewidth, page.imagelength

    def picture(self, indices: Pages) -> Image.Image:
        pages = [self.page(index) for index in indices]
        for page in pages:
            tiff_pages.check_page_size(page)
        if tiff_pages.is_decodable(pages[0]):
            return tiff_pages.picture_of(pages[0], [tiff_pages.samples_of(page) for page in pages])
        with Image.open(self._stream, formats=["TIFF"]) as image:
            image.seek(indices[0])
            return image.copy()

    def _count_listed_pages(self) -> int:
        pages = self._tiff.pages
        # Asking for a page follows the links no further than that one, where `len` would go on.
        with suppress(IndexError):
            pages.get(MOST_PAGES)
        # By now, tifffile has noticed a short circle and cut it.
        with suppress(IndexError):
            pages.get(MOST_PAGES)
            raise UnusablePictureError(TOO_MANY_PAGES)
        return len(pages)

    def _count_pages(self) -> int:
        """A large ImageJ stack lists only its first page. The others' pixels follow that one's."""
        first = self._tiff.pages.first
        if self._listed_pages > 1 or not first.is_final:
            return self._listed_pages
        room = (self._tiff.filehandle.size - first.dataoffsets[0]) // first.nbytes
        if metadata := self._tiff.imagej_metadata:
            room = min(room, metadata.get("images", 1))
        return max(min(room, MOST_PAGES), 1)

    def _without_thumbnails(self) -> list[int]:
        """The full-sized pages, up to the first damaged one."""
        widths = {}
        areas: Counter[int] = Counter()
        with suppress(UnusablePictureError), _damage_reported():
            for index in range(self._listed_pages):
                page = self.page(index)
                if not page.is_mask:
                    widths[index] = page.imagewidth
                    areas[page.imagewidth] += page.imagewidth * page.imagelength
        ((main_width, _),) = areas.most_common(1)
        return [index for index, width in widths.items() if width > THUMBNAIL_WIDTH * main_width]


def _by_time(planes: list[Plane]) -> dict[int, dict[int, Pages]]:
    first_field = [plane for plane in planes if plane.field == planes[0].field]
    depths = sorted({plane.depth for plane in first_field})
    offsets = {depth: index - (len(depths) - 1) // 2 for index, depth in enumerate(depths)}
    first_time = min(plane.time for plane in first_field)
    frames: dict[int, dict[int, Pages]] = defaultdict(dict)
    for plane in sorted(first_field, key=lambda plane: (plane.time, plane.depth, plane.channel)):
        of_time, offset = frames[plane.time - first_time + 1], offsets[plane.depth]
        of_time[offset] = [*of_time.get(offset, ()), plane.page][:MOST_CHANNELS]
    return dict(frames)
