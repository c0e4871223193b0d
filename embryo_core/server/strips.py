"""A cohort's thumbnails side by side in one JPEG. A list is drawn first, and these follow."""

import threading

from cachetools import TTLCache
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
# So that a file which has been mended is read again.
SECONDS_KEPT = 10 * 60

_kept: TTLCache[tuple[object, ...], bytes] = TTLCache(MOST_KEPT, SECONDS_KEPT)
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
        if (joined := _kept.get(key)) is None:
            files = [(picture.file, circle) for picture, circle in found]
            joined = _kept[key] = strip(files, SIDE, MOST_PICTURES)
        return Response(joined, headers=films.AS_THEY_ARE, media_type="image/jpeg")


def forget() -> None:
    """Let go of every picture, as after a patient has been erased."""
    with _lock:
        _kept.clear()
