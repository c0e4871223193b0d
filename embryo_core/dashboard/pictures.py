"""Stored pictures for pages, made once."""

from functools import lru_cache

from embryo_core.common.files import File
from embryo_core.dashboard import text
from embryo_core.imaging.locate import Circle
from embryo_core.reports.thumbnails import thumbnail
from embryo_core.scoring.analysis import PictureAnalysis


class _Stored:
    """A file that equals any other with the same content, so that it can key a cache."""

    def __init__(self, file: File, digest: str) -> None:
        self.file, self.digest = file, digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Stored) and other.digest == self.digest


@lru_cache(maxsize=1500)
def _uri(stored: _Stored, circle: Circle | None, side: int, whole: bool) -> str | None:
    return text.data_uri(thumbnail(stored.file, circle, side, whole))


def uri(look: PictureAnalysis, side: int, whole: bool = False) -> str | None:
    """The embryo close up, or the whole picture with nothing drawn on it."""
    return _uri(
        _Stored(look.picture.file, look.picture.digest),
        None if whole else look.circle,
        side,
        whole,
    )


def image(source: str | None, kind: str = "") -> str:
    return (
        f'<img class="{kind}" alt="" src="{source}">'
        if source
        else text.tag("No picture", f"{kind} ec-muted")
    )


def forget() -> None:
    _uri.cache_clear()
