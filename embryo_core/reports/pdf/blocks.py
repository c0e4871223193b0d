"""Text, pictures and rules, laid out before any is drawn. Lengths are in millimetres.

A block is as tall as what it holds, so nothing is ever clipped.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from embryo_core.reports.pdf.typesetting import Run, lines_of

Colour = tuple[int, int, int]
INK = (28, 39, 51)
MUTED = (88, 100, 112)
ACCENT = (0, 96, 152)
CAUTION = (160, 72, 0)
HAIRLINE = (205, 212, 219)
SHADE = (240, 244, 247)

POINT = 25.4 / 72
LINE_SPACING = 1.26
RULE_THICKNESS = 0.2


class Style(NamedTuple):
    size: float
    """In points."""
    colour: Colour = INK
    bold: bool = False
    from_right: bool = False
    """Whether the language around it is read from the right."""


class Lettering(NamedTuple):
    """One line of text."""

    runs: list[Run]
    style: Style


@dataclass(frozen=True)
class Mark:
    """One thing to draw: a line of text, a JPEG or PNG, or a patch of colour."""

    content: Lettering | bytes | Colour
    width: float
    height: float
    x: float = 0
    y: float = 0

    @property
    def bottom(self) -> float:
        return self.y + self.height


@dataclass(frozen=True)
class Block:
    height: float = 0
    marks: Sequence[Mark] = ()

    def moved(self, right: float = 0, down: float = 0) -> "Block":
        marks = [replace(mark, x=mark.x + right, y=mark.y + down) for mark in self.marks]
        return Block(self.height + down, marks)

    def split(self, height: float) -> tuple["Block", "Block"]:
        """What fits in the height, and the rest. No line or picture is cut through."""
        fits = [mark for mark in self.marks if mark.bottom <= height]
        rest = [mark for mark in self.marks if mark.bottom > height]
        top = min((mark.y for mark in rest), default=self.height)
        return Block(height, fits), Block(self.height, rest).moved(down=-top)


NOTHING = Block()


def paragraph(text: str, width: float, style: Style, at_end: bool = False) -> Block:
    """`at_end` aligns it with the right edge."""
    size = style.size * POINT
    line_height = size * LINE_SPACING
    marks = []
    for number, runs in enumerate(lines_of(text, width / size, style.bold, style.from_right)):
        length = size * sum(run.width for run in runs)
        x = width - length if at_end else 0
        marks.append(Mark(Lettering(runs, style), length, line_height, x, number * line_height))
    return Block(len(marks) * line_height, marks)


def patch(content: bytes | Colour, width: float, height: float) -> Block:
    """A picture, which keeps its shape within that room, or a colour."""
    return Block(height, [Mark(content, width, height)])


def rule(width: float, colour: Colour = HAIRLINE, thickness: float = RULE_THICKNESS) -> Block:
    return patch(colour, width, thickness)


def space(height: float) -> Block:
    return Block(height)


def stacked(blocks: Iterable[Block], gap: float = 0) -> Block:
    """One under another. An empty one leaves no gap."""
    height, marks = 0.0, list[Mark]()
    for block in blocks:
        if block.height:
            placed = block.moved(down=height + gap if height else 0)
            height = placed.height
            marks += placed.marks
    return Block(height, marks)


def overlaid(*blocks: Block) -> Block:
    """With their tops level, and each where it has been moved to."""
    height = max((block.height for block in blocks), default=0)
    return Block(height, [mark for block in blocks for mark in block.marks])


def in_rows(blocks: Sequence[Block], columns: int, pitch: float) -> list[Block]:
    """So many abreast, each `pitch` to the right of the one before."""
    rows = (blocks[start : start + columns] for start in range(0, len(blocks), columns))
    return [
        overlaid(*(block.moved(right=column * pitch) for column, block in enumerate(row)))
        for row in rows
    ]
