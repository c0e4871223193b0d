"""A time-lapse's frames, made small, for the player to fetch in one request."""

import json
import math
import threading
from enum import StrEnum
from typing import NamedTuple

import cv2
import numpy as np
from cachetools import LRUCache, cached
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UnusablePictureError, UserError
from embryo_core.common.parallel import in_parallel
from embryo_core.intake.media.recordings import Pixels, read_frames
from embryo_core.records.frames import Frame
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.reports.thumbnails import data_uri, fitted, jpeg
from embryo_core.server import login
from embryo_core.services import time_lapses

ROUTE = "/film/{embryo:int}"
KEPT_BYTES = 150_000_000
JPEG_QUALITY = 72
MIDDLE_GREY = 125
MOST_GAIN = 2.5


class Size(StrEnum):
    LARGE = "large"
    """For one embryo."""
    SMALL = "small"
    """For a cohort in step."""


class Limits(NamedTuple):
    side: int
    most_frames: int


LIMITS = {Size.LARGE: Limits(480, 1200), Size.SMALL: Limits(220, 240)}


class SmallFrame(NamedTuple):
    """The player gets a JSON list of these pairs."""

    number: int
    uri: str | None


def address(embryo_id: int | None, size: Size, in_demo: bool) -> str:
    """Where the player fetches an embryo's film."""
    url = f"/film/{embryo_id}?size={size}"
    return f"{url}&demo=1" if in_demo else url


def film(request: Request) -> Response:
    token = request.cookies.get(login.COOKIE, "")
    size = request.query_params.get("size", "")
    try:
        visit = login.open_visit(token, in_demo=bool(request.query_params.get("demo")))
        recording = time_lapses.recording_of(*visit, request.path_params["embryo"])
        if recording is None or size not in LIMITS:
            return PlainTextResponse("There is no such time-lapse.", 404)
        return Response(_as_json(recording, Size(size)), media_type="application/json")
    except UserError as error:
        return PlainTextResponse(str(error), 403)


def forget() -> None:
    """Let go of every film, as after a patient has been erased."""
    _as_json.cache_clear()


def _content(recording: TimeLapse, size: Size) -> tuple[str, ...]:
    return size, *map(recording.content_of, recording.frames)


@cached(LRUCache(KEPT_BYTES, getsizeof=len), key=_content, lock=threading.Lock())
def _as_json(recording: TimeLapse, size: Size) -> bytes:
    side, most_frames = LIMITS[size]

    def made_small(frame_and_pixels: tuple[Frame, Pixels]) -> SmallFrame | None:
        frame, pixels = frame_and_pixels
        try:
            grey = fitted(pixels(side), side)
        except UnusablePictureError:
            return None
        return SmallFrame(frame.number, data_uri(jpeg(_brightened(grey, side), JPEG_QUALITY)))

    step = max(math.ceil(len(recording.frames) / most_frames), 1)
    numbers = {frame.number for frame in recording.frames[::step]}
    frames = in_parallel(made_small, read_frames(recording, numbers))
    return json.dumps([frame for frame in frames if frame]).encode()


def _brightened(grey: Array, side: int) -> Array:
    """Bring the middle rows of a dim [height, width] frame towards mid-grey."""
    middle = max(float(np.median(grey[side // 4 : -side // 4])), 1)
    gain = min(max(MIDDLE_GREY / middle, 1), MOST_GAIN)
    return cv2.convertScaleAbs(grey, alpha=gain)
