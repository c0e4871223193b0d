"""A time-lapse's frames as JPEGs, sent to the player one after another as they are made."""

import hashlib
import struct
import threading
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from cachetools import LRUCache
from pydantic import BaseModel, NonNegativeInt, PositiveInt, ValidationError
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse

from embryo_core.common.errors import UnusablePictureError, UserError
from embryo_core.common.parallel import in_parallel
from embryo_core.intake.media.recordings import Pixels, read_frames
from embryo_core.records.frames import Frame
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.reports.film_frames import brightened
from embryo_core.reports.thumbnails import fitted, jpeg
from embryo_core.server import login
from embryo_core.services import time_lapses

ROUTE = "/film/{embryo:int}"
OUTDATED = "Its frames have changed meanwhile, as with a later export. Look again first."
KEPT_BYTES = 150_000_000
JPEG_QUALITY = 72
HEADER = struct.Struct(">II")
"""Before each JPEG: its frame's index in the recording, and its length."""
# Naming an encoding keeps the server from compressing JPEGs again.
AS_THEY_ARE = {"Content-Encoding": "identity"}


class Size(StrEnum):
    LARGE = "large"
    """For one embryo."""
    SMALL = "small"
    """For a cohort in step."""


LONGEST_SIDES = {Size.LARGE: 800, Size.SMALL: 260}


class Wanted(BaseModel):
    """A request's query. `start`, `stop` and `step` slice the recording's frames."""

    size: Size
    edition: str = ""
    plane: int | None = None
    start: NonNegativeInt = 0
    stop: NonNegativeInt | None = None
    step: PositiveInt = 1


class _Key(NamedTuple):
    edition: str
    size: Size
    plane: int | None
    number: int


_kept: LRUCache[_Key, bytes] = LRUCache(KEPT_BYTES, getsizeof=len)
_lock = threading.Lock()


def edition_of(recording: TimeLapse) -> str:
    """It changes whenever an index or a frame number comes to mean another picture."""
    frames = [f"{frame.number} {frame.middle.content}" for frame in recording.frames]
    parts = [*frames, str(recording.planes), str(len(recording.digests))]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:32]


def address(embryo_id: int | None, recording: TimeLapse, in_demo: bool) -> str:
    """Where the player fetches this edition of an embryo's film, and sends its marks."""
    url = f"/film/{embryo_id}?edition={edition_of(recording)}"
    return f"{url}&demo=1" if in_demo else url


def visit_of(request: Request, active: bool = False) -> login.Visit:
    token = request.cookies.get(login.COOKIE, "")
    return login.open_visit(token, login.names_demo(request.query_params), active)


def film(request: Request) -> Response:
    try:
        visit = visit_of(request)
        with visit.workspace:
            recording = time_lapses.recording_of(*visit, request.path_params["embryo"])
        wanted = Wanted.model_validate(dict(request.query_params))
    except UserError as error:
        return PlainTextResponse(str(error), 403)
    except ValidationError:
        return PlainTextResponse("That is no part of a time-lapse.", 400)
    if recording is None:
        return PlainTextResponse("There is no such time-lapse.", 404)
    if wanted.edition != edition_of(recording):
        return PlainTextResponse(OUTDATED, 409)
    return StreamingResponse(
        _stream(recording, wanted), headers=AS_THEY_ARE, media_type="application/octet-stream"
    )


def forget() -> None:
    """Let go of every film, as after a patient has been erased."""
    with _lock:
        _kept.clear()


def _stream(recording: TimeLapse, wanted: Wanted) -> Iterator[bytes]:
    every_index = range(len(recording.frames))[wanted.start : wanted.stop : wanted.step]
    indexes = {recording.frames[index].number: index for index in every_index}
    for number, picture in _pictures(recording, list(indexes), wanted):
        yield HEADER.pack(indexes[number], len(picture)) + picture


def _pictures(
    recording: TimeLapse, numbers: Sequence[int], wanted: Wanted
) -> Iterator[tuple[int, bytes]]:
    """Those that were kept come first. A frame that cannot be read is left out."""
    side = LONGEST_SIDES[wanted.size]

    def key(number: int) -> _Key:
        return _Key(wanted.edition, wanted.size, wanted.plane, number)

    def made(frame_and_pixels: tuple[Frame, Pixels]) -> tuple[int, bytes] | None:
        frame, pixels = frame_and_pixels
        try:
            grey = pixels(side)
        except UnusablePictureError:
            return None
        if max(grey.shape) > side:
            grey = fitted(grey, side)
        picture = jpeg(brightened(grey), JPEG_QUALITY)
        with _lock:
            _kept[key(frame.number)] = picture
        return frame.number, picture

    missing = set()
    for number in numbers:
        with _lock:
            picture = _kept.get(key(number))
        if picture:
            yield number, picture
        else:
            missing.add(number)
    yield from filter(None, in_parallel(made, read_frames(recording, missing, wanted.plane)))
