"""Turn pages that have been laid out into a PDF."""

import io
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import uharfbuzz as harfbuzz
from fpdf import FPDF
from fpdf.fonts import TTFFont

from embryo_core.reports.pdf.blocks import POINT, Block, Lettering, Mark
from embryo_core.reports.pdf.typefaces import Typeface


class _FontInMemory(TTFFont):
    """fpdf2 takes fonts from files only, and a temporary folder may be cleaned at any time."""

    def __init__(self, pdf: FPDF, name: str, content: bytes) -> None:
        file: Any = io.BytesIO(content)
        super().__init__(pdf, file, name, "")
        self._shaper = harfbuzz.Font(harfbuzz.Face(harfbuzz.Blob(content)))

    @property
    def hbfont(self) -> Any:
        return self._shaper


def draw(pages: Sequence[Block], width: float, height: float, title: str) -> bytes:
    pdf = FPDF(format=(width, height))
    pdf.set_title(title)
    pdf.set_creator("Embryo Core")
    pdf.set_auto_page_break(False)
    # Or "{nb}" in a name or a note would be printed as the number of pages.
    pdf.alias_nb_pages("")
    pdf.c_margin = 0
    for typeface, letters in _letters_used(pages).items():
        pdf.fonts[typeface.name] = _FontInMemory(pdf, typeface.name, typeface.cut_down_to(letters))
    for page in pages:
        pdf.add_page()
        for mark in page.marks:
            _draw_mark(pdf, mark)
    return bytes(pdf.output())


def _letters_used(pages: Sequence[Block]) -> dict[Typeface, set[str]]:
    letters: dict[Typeface, set[str]] = defaultdict(set)
    for mark in (mark for page in pages for mark in page.marks):
        if isinstance(mark.content, Lettering):
            for run in mark.content.runs:
                letters[run.typeface] |= {*run.text, " "}
    return letters


def _draw_mark(pdf: FPDF, mark: Mark) -> None:
    place = mark.x, mark.y, mark.width, mark.height
    if isinstance(mark.content, Lettering):
        _draw_line(pdf, mark, mark.content)
    elif isinstance(mark.content, bytes):
        pdf.image(io.BytesIO(mark.content), *place, keep_aspect_ratio=True)
    else:
        pdf.set_fill_color(*mark.content)
        pdf.rect(*place, style="F")


def _draw_line(pdf: FPDF, mark: Mark, line: Lettering) -> None:
    pdf.set_text_color(*line.style.colour)
    x = mark.x
    for run in line.runs:
        width = run.width * line.style.size * POINT
        pdf.set_font(run.typeface.name, size=line.style.size)
        pdf.set_text_shaping(run.needs_shaping, direction="rtl" if run.level % 2 else "ltr")
        pdf.set_xy(x, mark.y)
        pdf.cell(width, mark.height, run.text)
        x += width
