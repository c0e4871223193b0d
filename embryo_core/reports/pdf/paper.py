"""Blocks flow over as many pages as they need, and each page says whose it is."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from embryo_core.common.errors import UserError
from embryo_core.reports.pdf import drawing
from embryo_core.reports.pdf.blocks import (
    MUTED,
    NOTHING,
    Block,
    Style,
    overlaid,
    paragraph,
    rule,
    stacked,
)
from embryo_core.services.letterhead import PaperSize

# In millimetres.
SIZES = {PaperSize.A4: (210, 297), PaperSize.LETTER: (215.9, 279.4)}
SIDE_MARGIN = 15
TOP_MARGIN = 11
BOTTOM_MARGIN = 8
PAGE_NUMBER_WIDTH = 32
ABOVE_FOOT = 2
UNDER_RULE = 1.2
# More than the tallest picture, which cannot be split between pages.
LEAST_ROOM = 100


class Paper:
    """The foot of each page has `whose`, the `notice` and what `page_number(page, pages)` gives.

    For a language that is read `from_right`, the whole page is mirrored.
    """

    def __init__(
        self,
        size: PaperSize,
        whose: str,
        notice: str,
        page_number: Callable[[int, int], str],
        from_right: bool = False,
    ) -> None:
        self._page_width, self._page_height = SIZES[size]
        self.width = self._page_width - 2 * SIDE_MARGIN
        """Between the margins."""
        self._from_right = from_right
        self._page_number = page_number
        self._foot_style = Style(7.5, MUTED, from_right=from_right)
        in_bold = self._foot_style._replace(bold=True)
        owner = paragraph(whose, self.width - PAGE_NUMBER_WIDTH, in_bold)
        words = stacked([owner, paragraph(notice, self.width, self._foot_style)])
        self._foot = overlaid(rule(self.width), words.moved(down=UNDER_RULE))
        self._foot_top = self._page_height - BOTTOM_MARGIN - self._foot.height
        self._room = self._foot_top - ABOVE_FOOT - TOP_MARGIN
        if self._room < LEAST_ROOM:
            raise UserError("The words at the foot of each page leave no room for the report.")
        self._pages = [NOTHING]

    @property
    def page_count(self) -> int:
        return len(self._pages)

    def add(self, block: Block, gap: float = 0) -> None:
        """Whole on one page, unless no page would hold it."""
        if not block.height:
            return
        if not self._fits(block, gap) and block.height <= self._room:
            self._pages.append(NOTHING)
        rest = stacked([self._pages.pop(), block], gap)
        while rest.height > self._room:
            full_page, rest = rest.split(self._room)
            self._pages.append(full_page)
        self._pages.append(rest)

    def add_section(
        self, heading: Block, rows: Sequence[Block], gap: float, row_gap: float = 0
    ) -> None:
        """The heading stays with the first row, and is repeated on each later page."""
        for number, row in enumerate(rows):
            if number and self._fits(row, row_gap):
                self.add(row, row_gap)
            else:
                self.add(stacked([heading, row], row_gap), gap)

    def pdf(self, title: str) -> bytes:
        pages = [self._finished(page, number) for number, page in enumerate(self._pages, 1)]
        return drawing.draw(pages, self._page_width, self._page_height, title)

    def _fits(self, block: Block, gap: float) -> bool:
        filled = self._pages[-1].height
        return not filled or filled + gap + block.height <= self._room

    def _finished(self, body: Block, number: int) -> Block:
        words = self._page_number(number, self.page_count)
        page_number = paragraph(words, self.width, self._foot_style, at_end=True)
        foot = overlaid(self._foot, page_number.moved(down=UNDER_RULE))
        page = overlaid(body.moved(down=TOP_MARGIN), foot.moved(down=self._foot_top))
        page = page.moved(right=SIDE_MARGIN)
        if not self._from_right:
            return page
        mirrored = [replace(each, x=self._page_width - each.x - each.width) for each in page.marks]
        return Block(page.height, mirrored)
