"""A PDF page that can print any name."""

import io
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from fontTools.ttLib import TTFont
from fpdf import FPDF
from pymupdf_fonts import myfont

from embryo_core.records.words import NOTICE, SIMULATED
from embryo_core.reports.thumbnails import thumbnail
from embryo_core.scoring.analysis import PictureAnalysis

INK = (28, 39, 51)
MUTED = (96, 108, 120)
ACCENT = (0, 114, 178)
# In millimetres for each point of the font's size.
LINE_HEIGHT = 0.47
PICTURE_PIXELS = 300
# FiraGO has Latin, Greek, Cyrillic, Arabic, Hebrew, Thai and more. East Asian type comes from the
# system.
SYSTEM_FONTS = (
    *(f"C:/Windows/Fonts/{name}" for name in ("msyh.ttc", "YuGothR.ttc", "malgun.ttf")),
    "/System/Library/Fonts/Supplemental/Arial Unicode.ttf",
    "/usr/share/fonts/truetype/wqy/wqy-microhei.ttc",
    "/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc",
)


@cache
def _shipped_fonts() -> tempfile.TemporaryDirectory[str]:
    """fpdf2 reads fonts from files only."""
    folder = tempfile.TemporaryDirectory()
    for name in ("figo", "figbo"):
        Path(folder.name, f"{name}.ttf").write_bytes(myfont(name))
    return folder


@cache
def _letters(path: str) -> frozenset[int]:
    """The characters that a font has. It has none if it is not installed."""
    if not Path(path).is_file():
        return frozenset()
    return frozenset(TTFont(path, fontNumber=0, lazy=True).getBestCmap() or ())


class Paper(FPDF):
    """A4, with the notice at the foot of every page."""

    def __init__(self, simulated: bool) -> None:
        super().__init__(format="A4")
        self.simulated = simulated
        self.fallbacks: list[str] = []
        self.regular = str(Path(_shipped_fonts().name, "figo.ttf"))
        self.add_font("text", "", self.regular)
        self.add_font("text", "B", Path(_shipped_fonts().name, "figbo.ttf"))
        self.set_margins(16, 16)
        self.set_auto_page_break(True, 20)
        self.set_text_shaping(True)
        self.add_page()

    def footer(self) -> None:
        self.set_y(-15)
        notice = f"{NOTICE} {SIMULATED}" if self.simulated else NOTICE
        self.say(f"Embryo Core. {notice}", 8, MUTED)

    def _printable(self, letter: str) -> str:
        """A letter that no font has is printed as its code, so that a name never loses one
        unseen."""
        if letter == "\n" or ord(letter) in _letters(self.regular):
            return letter
        for path in SYSTEM_FONTS:
            if ord(letter) in _letters(path):
                if (family := Path(path).stem.lower()) not in self.fallbacks:
                    self.add_font(family, "", path)
                    self.fallbacks.append(family)
                    self.set_fallback_fonts(self.fallbacks, exact_match=False)
                return letter
        return f"[U+{ord(letter):04X}]"

    def say(
        self,
        text: str,
        size: float = 10,
        colour: tuple[int, int, int] = INK,
        bold: bool = False,
        width: float = 0,
        lines: int = 0,
    ) -> None:
        """A paragraph at the present x. With `lines`, it is cut to so many."""
        if not text:
            return
        self.set_font("text", "B" if bold else "", size)
        self.set_text_color(*colour)
        text = "".join(map(self._printable, text))
        if lines:
            wrapped: Any = self.multi_cell(width, text=text, dry_run=True, output="LINES")
            if len(wrapped) > lines:
                text = " ".join(wrapped[:lines])[:-4] + "…"
        self.multi_cell(width, size * LINE_HEIGHT, text, align="L", new_x="LEFT", new_y="NEXT")

    def picture(self, analysis: PictureAnalysis | None, x: float, y: float, side: float) -> None:
        """The embryo close up, if there is a readable picture of it."""
        if analysis is None:
            return
        if jpeg := thumbnail(analysis.picture.file, analysis.circle, PICTURE_PIXELS):
            self.image(io.BytesIO(jpeg), x, y, side, side, keep_aspect_ratio=True)
