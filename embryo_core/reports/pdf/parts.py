"""What both reports are built from. Lengths are in millimetres."""

import io
from collections.abc import Iterable

from PIL import Image

from embryo_core.reports.pdf.blocks import (
    ACCENT,
    MUTED,
    NOTHING,
    SHADE,
    Block,
    Style,
    overlaid,
    paragraph,
    patch,
    rule,
    stacked,
)
from embryo_core.reports.pdf.typesetting import isolated, unbroken
from embryo_core.reports.thumbnails import thumbnail
from embryo_core.scoring.results import Result
from embryo_core.services.letterhead import Letterhead

LOGO_WIDTH = 45
LOGO_HEIGHT = 12
TITLE_WIDTH = 58
GUTTER = 4
# In characters.
LONGEST_NAME_AT_FOOT = 500
# About 250 dots an inch.
PIXELS_PER_MILLIMETRE = 10


def dotted(parts: Iterable[str]) -> str:
    """Those that are there, in one line."""
    return " · ".join(isolated(" ".join(part.splitlines())) for part in parts if part)


def at_foot(name: str, particulars: Iterable[str]) -> str:
    """Whose page it is. A name has no limit, and one that would fill the page is left out."""
    return dotted([name if len(name) <= LONGEST_NAME_AT_FOOT else "", *particulars])


def masthead(
    letterhead: Letterhead, title: str, dated: str, width: float, from_right: bool = False
) -> Block:
    """The clinic on one side, and what the report is on the other."""
    large = Style(12, bold=True, from_right=from_right)
    small = Style(8, MUTED, from_right=from_right)
    logo = _logo(letterhead.logo)
    indent = logo.marks[0].width + GUTTER if logo.marks else 0
    room = width - indent - TITLE_WIDTH - GUTTER
    clinic = [
        paragraph(isolated(letterhead.clinic), room, large),
        paragraph(dotted(map(unbroken, letterhead.address.splitlines())), room, small),
    ]
    subject = [
        paragraph(title, TITLE_WIDTH, large._replace(colour=ACCENT), at_end=True),
        paragraph(dated, TITLE_WIDTH, small, at_end=True),
    ]
    head = overlaid(
        logo, stacked(clinic).moved(right=indent), stacked(subject).moved(right=width - TITLE_WIDTH)
    )
    return stacked([head, rule(width, ACCENT, 0.5)], 2)


def whose(name: str, particulars: Iterable[str], width: float, from_right: bool = False) -> Block:
    return stacked(
        [
            paragraph(isolated(name), width, Style(15, bold=True, from_right=from_right)),
            paragraph(dotted(particulars), width, Style(9.5, from_right=from_right)),
        ]
    )


def heading(words: str, width: float, size: float = 10, from_right: bool = False) -> Block:
    style = Style(size, ACCENT, bold=True, from_right=from_right)
    return stacked([paragraph(words, width, style), rule(width)], 0.4)


def portrait(result: Result, side: float, if_none: str = "No picture") -> Block:
    """The embryo close up, or else a grey square with those words."""
    main, pixels = result.main, round(side * PIXELS_PER_MILLIMETRE)
    if main and (jpeg := thumbnail(main.picture.file, main.circle, pixels)):
        return patch(jpeg, side, side)
    words = paragraph(if_none, side - GUTTER, Style(7, MUTED))
    length = max(line.width for line in words.marks)
    centred = words.moved((side - length) / 2, max(side - words.height, 0) / 2)
    return overlaid(patch(SHADE, side, side), centred)


def _logo(png: bytes) -> Block:
    if not png:
        return NOTHING
    width, height = Image.open(io.BytesIO(png)).size
    scale = min(LOGO_WIDTH / width, LOGO_HEIGHT / height)
    return patch(png, width * scale, height * scale)
