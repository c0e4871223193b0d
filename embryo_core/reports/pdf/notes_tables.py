"""The timings and the decisions, as the report for the notes lists them."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from embryo_core.common.text import capitalised, sentences
from embryo_core.records.decision import Decision
from embryo_core.records.embryo import Embryo
from embryo_core.records.events import TIMINGS, Source
from embryo_core.records.timings import Timing, timings_of
from embryo_core.reports.identity import day_in_words
from embryo_core.reports.pdf import notes_wording, parts
from embryo_core.reports.pdf.blocks import (
    CAUTION,
    MUTED,
    Block,
    Style,
    overlaid,
    paragraph,
    rule,
    space,
    stacked,
)
from embryo_core.reports.pdf.paper import Paper
from embryo_core.reports.pdf.typesetting import isolated, unbroken

Names = Mapping[int | None, str]

CELL = Style(8)
COLUMN_HEAD = Style(7.5, MUTED, bold=True)
LEGEND = Style(7.5, MUTED)
# In millimetres.
SECTION_GAP = 3
CELL_PADDING = 0.35
BETWEEN_COLUMNS = 2
NAME_WIDTH = 36
NARROWEST_TIMING = 11
WIDEST_TIMING = 20
DETECTED, DOUBTFUL = "*", "?"
# Each column's share of the width.
DECISION_COLUMNS = {
    "Date": 0.11,
    "Decision": 0.12,
    "Embryo, and its rank then": 0.36,
    "Recorded by": 0.27,
    "Witness": 0.14,
}


def add_timings(paper: Paper, embryos: Sequence[Embryo], names: Names) -> None:
    """A row for each embryo that has any. Events that do not fit go in a second table."""
    timed = {embryo.id: timings for embryo in embryos if (timings := timings_of(embryo))}
    events = [name for name in TIMINGS if any(name in timings for timings in timed.values())]
    most_abreast = int((paper.width - NAME_WIDTH) // NARROWEST_TIMING)
    for start in range(0, len(events), most_abreast):
        shown = events[start : start + most_abreast]
        title = parts.heading("Timings, in hours from insemination", paper.width)
        head = _timing_row(paper, "", [(event, COLUMN_HEAD) for event in shown])
        rows = [
            _timing_row(paper, names[number], [_timing(timings.get(event)) for event in shown])
            for number, timings in timed.items()
        ]
        paper.add_section(stacked([title, head]), rows, SECTION_GAP)
    every_timing = [timing for timings in timed.values() for timing in timings.values()]
    paper.add(paragraph(_legend(every_timing), paper.width, LEGEND), 0.8)


def decisions_table(
    paper: Paper, decisions: Sequence[Decision], names: Names
) -> tuple[Block, list[Block]]:
    """Its head and its rows, oldest first. Embryos that were decided together share a row."""
    together = groupby(reversed(decisions), key=lambda each: (each.act, each.withdrawn))
    rows = [_decision_row(paper, list(group), names) for _, group in together]
    head = _ruled(paper, _decision_cells(paper, list(DECISION_COLUMNS), COLUMN_HEAD))
    return stacked([parts.heading("Decisions", paper.width), head]), rows


def _ruled(paper: Paper, row: Block) -> Block:
    return stacked(
        [space(CELL_PADDING), row, space(CELL_PADDING), rule(paper.width, thickness=0.1)]
    )


def _timing_row(paper: Paper, name: str, cells: Sequence[tuple[str, Style]]) -> Block:
    pitch = min((paper.width - NAME_WIDTH) / len(cells), WIDEST_TIMING)
    columns = [
        paragraph(text, pitch, style).moved(right=NAME_WIDTH + column * pitch)
        for column, (text, style) in enumerate(cells)
    ]
    return _ruled(paper, overlaid(paragraph(name, NAME_WIDTH - BETWEEN_COLUMNS, CELL), *columns))


def _timing(timing: Timing | None) -> tuple[str, Style]:
    if timing is None:
        return "–", CELL._replace(colour=MUTED)
    hours = f"{timing.hours:.1f}{DETECTED if timing.source is Source.DETECTED else ''}"
    if timing.is_doubtful:
        return hours + DOUBTFUL, CELL._replace(colour=CAUTION)
    return hours, CELL


def _legend(timings: Sequence[Timing]) -> str:
    any_detected = any(timing.source is Source.DETECTED for timing in timings)
    any_doubtful = any(timing.is_doubtful for timing in timings)
    return sentences(
        f"{DETECTED} Detected by the program, and not confirmed." if any_detected else "",
        f"{DOUBTFUL} Doubtful: check it before relying on it." if any_doubtful else "",
    )


def _decision_row(paper: Paper, together: Sequence[Decision], names: Names) -> Block:
    first = together[0]
    embryos = [f"{names[each.embryo.id]} ({notes_wording.rank_then(each)})" for each in together]
    cells = [
        day_in_words(first.done_on),
        capitalised(first.fate),
        "; ".join(map(unbroken, embryos)),
        notes_wording.recorded_by(first),
        isolated(first.witness) or "–",
    ]
    style = CELL._replace(colour=MUTED) if first.withdrawn else CELL
    indent = DECISION_COLUMNS["Date"] * paper.width
    withdrawn = f"Withdrawn on {day_in_words(first.withdrawn)}." if first.withdrawn else ""
    reason = f"Reason: {isolated(first.note)}" if first.note else ""
    beneath = [
        paragraph(withdrawn, paper.width - indent, CELL._replace(colour=CAUTION, bold=True)),
        paragraph(reason, paper.width - indent, CELL._replace(colour=MUTED)),
    ]
    row = stacked([_decision_cells(paper, cells, style), stacked(beneath).moved(right=indent)])
    return _ruled(paper, row)


def _decision_cells(paper: Paper, cells: Sequence[str], style: Style) -> Block:
    columns, x = [], 0.0
    for text, share in zip(cells, DECISION_COLUMNS.values(), strict=True):
        width = share * paper.width
        columns.append(paragraph(text, width - BETWEEN_COLUMNS, style).moved(right=x))
        x += width
    return overlaid(*columns)
