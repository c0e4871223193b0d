"""A cohort's thumbnails side by side in one JPEG. A list is drawn first, and these follow."""

import threading

from cachetools import LRUCache
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from embryo_core.common.errors import UserError
from embryo_core.reports.thumbnails import strip
from embryo_core.server import films
from embryo_core.services import glances

ROUTE = "/strip/{cohort:int}"
MOST_PICTURES = 6
SIDE = 128
MOST_KEPT = 500

_kept: LRUCache[tuple[object, ...], bytes] = LRUCache(MOST_KEPT)
# One at a time, so that a page that is asked for meanwhile has a core to itself.
_lock = threading.Lock()


def address(cohort: int, in_demo: bool) -> str:
    return f"/strip/{cohort}?demo=1" if in_demo else f"/strip/{cohort}"


def respond(request: Request) -> Response:
    with _lock:
        try:
            visit = films.visit_of(request)
            with visit.workspace:
                found = glances.latest_pictures(
                    *visit, request.path_params["cohort"], MOST_PICTURES
                )
        except UserError as error:
            return PlainTextResponse(str(error), 403)
        key = tuple((picture.content, circle) for picture, circle in found)
        if key not in _kept:
            files = [(picture.file, circle) for picture, circle in found]
            _kept[key] = strip(files, SIDE, MOST_PICTURES)
        return Response(_kept[key], headers=films.AS_THEY_ARE, media_type="image/jpeg")


def forget() -> None:
    """Let go of every picture, as after a patient has been erased."""
    with _lock:
        _kept.clear()
