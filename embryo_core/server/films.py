"""A time-lapse's frames, made small, for the player to fetch in one request."""

import json
import threading
from collections import OrderedDict

import cv2
import numpy as np
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from embryo_core.common.errors import UnusablePictureError, UserError
from embryo_core.common.parallel import in_parallel
from embryo_core.dashboard import text
from embryo_core.intake.media.recordings import Pixels, read_frames
from embryo_core.records.roles import Right
from embryo_core.records.time_lapse import Frame, TimeLapse
from embryo_core.reports.thumbnails import fitted, jpeg
from embryo_core.server import login
from embryo_core.services import demo
from embryo_core.storage import rows

# Pixels, and the most frames: for one embryo, and for a cohort in step.
SIZES = {"large": (480, 1200), "small": (220, 240)}
KEPT_BYTES = 150_000_000

_made: OrderedDict[tuple[object, ...], bytes] = OrderedDict()
_lock = threading.Lock()


def film(request: Request) -> Response:
    try:
        workspace = login.open_as(request.cookies.get(login.COOKIE, ""))
        workspace = demo.open_demo(workspace) if request.query_params.get("demo") else workspace
        workspace.require(Right.SEE_PATIENTS)
        found = [
            e.time_lapse
            for e in rows.load_ids(workspace, [request.path_params["embryo"]])
            if e.time_lapse
        ]
        if not found or (size := request.query_params.get("size", "")) not in SIZES:
            return PlainTextResponse("There is no such time-lapse.", 404)
        key = size, found[0].video_digest, *(frame.digest for frame in found[0].frames)
        with _lock:
            _made[key] = made = _made.pop(key, None) or _make(found[0], *SIZES[size])
            while len(_made) > 1 and sum(map(len, _made.values())) > KEPT_BYTES:
                _made.popitem(last=False)
    except UserError as error:
        return PlainTextResponse(str(error), 403)
    return Response(made, media_type="application/json")


def _make(recording: TimeLapse, side: int, most: int) -> bytes:
    """JSON of each frame's number and picture."""

    def small(job: tuple[Frame, Pixels]) -> tuple[int, str | None] | None:
        try:
            grey = fitted(job[1](side), side)
        except UnusablePictureError:
            return None
        gain = min(125 / max(float(np.median(grey[side // 4 : -side // 4])), 1), 2.5)
        return job[0].number, text.data_uri(jpeg(cv2.convertScaleAbs(grey, alpha=max(gain, 1)), 72))

    numbers = {
        frame.number for frame in recording.frames[:: -(-len(recording.frames) // most) or 1]
    }
    return json.dumps(
        list(filter(None, in_parallel(small, read_frames(recording, numbers))))
    ).encode()


def forget() -> None:
    _made.clear()
