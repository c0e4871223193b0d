"""A frame of a recording, and the files that hold its focal planes."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from embryo_core.common.files import File

MIDDLE_PLANE = 0


class Container(StrEnum):
    """How a file holds pictures. Workspaces store it."""

    PICTURE = "picture"
    VIDEO = "video"
    TIFF = "tiff"
    STACK = "stack"
    """The planes of one frame of an incubator's database, as a ZIP."""


@dataclass(eq=False, slots=True)
class Original:
    """A file with one or more of a recording's pictures."""

    file: File
    container: Container = Container.PICTURE
    digest: str = ""
    """Empty until it has been read."""
    middle: int = MIDDLE_PLANE
    """The plane that a TIFF's middle pages stand for, where its name gives one."""
    is_stored: bool = False
    size: int | None = None
    """In bytes, where that is known without reading it."""


class Shot(NamedTuple):
    """Where one plane of one frame is."""

    original: Original
    place: int | None = None
    """Its number in a video or TIFF. The frame's own may be another, once exports are joined."""

    @property
    def content(self) -> str:
        """Within one plane, equal for the same pixels from the same bytes."""
        return f"{self.original.digest}/{self.place or ''}"


@dataclass(slots=True)
class Frame:
    """One instant of a recording."""

    number: int
    """The number in its name, else counted from 1. A video's dropped frames are counted too."""
    hours: float | None = None
    shots: dict[int, Shot] = field(default_factory=dict)
    """By focal plane."""
    position: float | None = field(default=None, compare=False)
    """Where a frame of an unevenly paced video lies among the numbers. It is not stored."""

    @classmethod
    def of_picture(
        cls, number: int, hours: float | None, file: File, plane: int = MIDDLE_PLANE
    ) -> "Frame":
        return cls(number, hours, {plane: Shot(Original(file))})

    def plane_near(self, plane: int | None = None) -> int:
        """Of those that it has. By default the middle one is wanted."""
        wanted = MIDDLE_PLANE if plane is None else plane
        if wanted in self.shots:
            return wanted
        return min(self.shots, key=lambda each: (abs(each - wanted), abs(each), each))

    @property
    def middle(self) -> Shot:
        return self.shots[self.plane_near()]
