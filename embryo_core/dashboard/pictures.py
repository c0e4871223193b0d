"""Stored pictures for pages, made once."""

import threading

from cachetools import TTLCache, cached

from embryo_core.dashboard import text
from embryo_core.imaging.locate import Circle
from embryo_core.records.embryo import Picture
from embryo_core.reports.thumbnails import data_uri, thumbnail, whole_picture
from embryo_core.scoring.analysis import PictureAnalysis
from embryo_core.server.strips import SECONDS_KEPT

MOST_KEPT = 1500


def uri(analysis: PictureAnalysis, side: int, whole: bool = False) -> str | None:
    """The embryo close up, or the whole picture with nothing drawn on it. None if unreadable."""
    return _uri(analysis.picture, None if whole else analysis.circle, side, whole)


def image(source: str | None, kind: str = "") -> str:
    """HTML for a picture from `uri`, whose class is `kind`."""
    if source is None:
        return text.tag("No picture", f"{kind} ec-muted")
    return f'<img class="{kind}" alt="" src="{source}">'


def forget() -> None:
    """Let go of every picture, as after a patient has been erased."""
    _uri.cache_clear()


def _by_content(picture: Picture, *view: object) -> tuple[object, ...]:
    return picture.content, *view


@cached(TTLCache(MOST_KEPT, SECONDS_KEPT), key=_by_content, lock=threading.Lock())
def _uri(picture: Picture, circle: Circle | None, side: int, whole: bool) -> str | None:
    make = whole_picture if whole else thumbnail
    return data_uri(make(picture.file, circle, side))
