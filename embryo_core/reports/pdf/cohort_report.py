"""One page for the patient's notes: the ranking, and the decisions made on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from embryo_core.records.decision import Decision
from embryo_core.reports import chance_wording, reasons, wording
from embryo_core.reports.pdf.paper import ACCENT, LINE_HEIGHT, MUTED, Paper
from embryo_core.scoring.results import Result

MOST_EMBRYOS = 36
MOST_DECISIONS = 4
# In millimetres.
LAST_ROW = 275
TALLEST_CELL = 36


@dataclass(frozen=True)
class _Layout:
    most_embryos: int
    columns: int
    font_size: float


LAYOUTS = (_Layout(7, 1, 9.5), _Layout(20, 2, 7.5), _Layout(MOST_EMBRYOS, 3, 6.2))


@dataclass(frozen=True)
class _Cell:
    """An embryo's place on the page, in millimetres."""

    x: float
    y: float
    width: float
    height: float
    font_size: float


def cohort_report(
    title: str, results: Sequence[Result], decisions: Sequence[Decision], simulated: bool
) -> bytes:
    """The PDF. `decisions` come newest first."""
    paper = Paper(simulated)
    _heading(paper, title, results)
    for decision in decisions[:MOST_DECISIONS]:
        paper.say(_decision_line(decision), 9, lines=2)
    if len(decisions) > MOST_DECISIONS:
        earlier = len(decisions) - MOST_DECISIONS
        paper.say(f"{earlier} earlier decisions are not shown here.", 9, MUTED)
    if len(results) > MOST_EMBRYOS:
        paper.say(f"{len(results) - MOST_EMBRYOS} further embryos are not shown here.", 9, MUTED)

    shown, names = results[:MOST_EMBRYOS], wording.names_of(results)
    paper.set_auto_page_break(False)
    for result, cell in zip(shown, _cells(paper, len(shown)), strict=True):
        name = f"{result.rank}. {names[result]}" if result.rank else names[result]
        _embryo(paper, cell, result, [name, *_lines(result, results)])
    return bytes(paper.output())


def _heading(paper: Paper, title: str, results: Sequence[Result]) -> None:
    paper.say(f"Cohort report, {date.today():%d %B %Y}", 10, MUTED)
    paper.say(title, 17, bold=True, lines=2)
    paper.ln(2)
    paper.say(wording.verdict(results), 12, ACCENT, bold=True, lines=2)
    if score := next((result.score for result in results if result.score), None):
        brackets = f"In brackets: {wording.about_range(score)}."
        paper.say(f"{wording.about_score(score)} {brackets}", 8.5, MUTED)
    paper.ln(1.5)


def _decision_line(decision: Decision) -> str:
    embryo_id, then = decision.embryo.key.embryo_id, decision.shown[0]
    line = f"{decision.at:%d %b %Y}: embryo {embryo_id} {decision.fate}, by {decision.user}."
    if decision.withdrawn:
        return f"{line} Withdrawn on {decision.withdrawn:%d %b %Y}."
    if then["rank"] and then["score"] is not None:
        line += f" It then ranked {then['rank']}, with {then['score']:.2f} by {then['model']}."
    return f"{line} {decision.note}"


def _cells(paper: Paper, count: int) -> list[_Cell]:
    """The rest of the page, divided column by column."""
    layout = next(layout for layout in LAYOUTS if count <= layout.most_embryos)
    rows = max(math.ceil(count / layout.columns), 1)
    top = paper.get_y() + 4
    width = paper.epw / layout.columns
    height = min((LAST_ROW - top) / rows, TALLEST_CELL)
    places = (divmod(index, rows) for index in range(count))
    return [
        _Cell(paper.l_margin + column * width, top + row * height, width, height, layout.font_size)
        for column, row in places
    ]


def _embryo(paper: Paper, cell: _Cell, result: Result, lines: list[str]) -> None:
    """Its picture, and as many of the lines as fit beside it. The first is its name."""
    side = min(cell.height - 3, cell.width / 3.2)
    paper.picture(result.main, cell.x, cell.y, side)
    paper.set_xy(cell.x + side + 2, cell.y)
    for number, line in enumerate(lines):
        room = int((cell.y + cell.height - 1.5 - paper.get_y()) / (cell.font_size * LINE_HEIGHT))
        is_name = number == 0
        if room > 0:
            most_lines = 1 if is_name else min(room, 2)
            width = cell.width - side - 3
            paper.say(line, cell.font_size, bold=is_name, width=width, lines=most_lines)


def _lines(result: Result, results: Sequence[Result]) -> list[str]:
    """The most important first, since a crowded page cuts from the end."""
    figures = wording.details(result)
    if score := result.score:
        figures.insert(
            0, f"Score {score.value:.2f} ({score.spread.low:.2f}–{score.spread.high:.2f})"
        )
    if ranks := wording.rank_range(result):
        figures.append(f"Rank {ranks}")
    return [
        " · ".join(figures),
        reasons.reason(result),
        wording.too_close(result),
        chance_wording.chance_line(result),
        wording.disagreement(result, results),
        wording.why_placed(result),
    ]
