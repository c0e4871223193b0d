"""Where an embryo lies in its picture."""

from typing import NamedTuple


class Outline(NamedTuple):
    """A circle in fractions of the picture's width, so that it suits any scale."""

    x: float
    y: float
    radius: float
