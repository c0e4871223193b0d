"""The report for the patient's notes: the ranking or, once there is one, her transfer."""

from collections.abc import Sequence
from typing import NamedTuple

from embryo_core.common.text import all_of, capitalised, sentences
from embryo_core.records.words import NOTICE, SIMULATED
from embryo_core.reports import card_wording, caveats, identity, wording
from embryo_core.reports.pdf import notes_tables, notes_wording, parts
from embryo_core.reports.pdf.blocks import (
    ACCENT,
    CAUTION,
    INK,
    MUTED,
    Block,
    Style,
    in_rows,
    overlaid,
    paragraph,
    rule,
    space,
    stacked,
)
from embryo_core.reports.pdf.notes_tables import SECTION_GAP
from embryo_core.reports.pdf.notes_transfer import transfer_block
from embryo_core.reports.pdf.paper import Paper
from embryo_core.scoring.cumulative import cumulative_chance
from embryo_core.scoring.results import Result
from embryo_core.services.printing import Printout


class CardSize(NamedTuple):
    abreast: int
    picture: float
    """In millimetres."""
    text: float
    """In points."""


IN_A_RANKING = CardSize(abreast=2, picture=29, text=9)
AFTER_A_TRANSFER = CardSize(abreast=3, picture=19, text=8)
SIGNED_BY = ("Embryologist", "Clinician", "Witness")
# In millimetres.
ROW_GAP = 1.8
BESIDE_PICTURE = 2.5
ROOM_TO_SIGN = 7


def notes_report(printout: Printout) -> bytes:
    """The PDF, of as many pages as it takes."""
    report = _NotesReport(printout, is_packed=False)
    if report.paper.page_count == 2 and printout.transfers and printout.frozen and printout.others:
        packed = _NotesReport(printout, is_packed=True)
        if packed.paper.page_count == 1:
            report = packed
    return report.paper.pdf(report.title)


class _NotesReport:
    """Laid out on its `paper`. If it `is_packed`, the frozen and the others share their rows."""

    def __init__(self, printout: Printout, is_packed: bool) -> None:
        self.printout = printout
        self.names = notes_wording.embryo_names(printout)
        self.cards = {card.result: card for card in card_wording.cards_of(printout.results)}
        self.her_name = identity.heading(printout.view.cohort)
        self.particulars = identity.particulars(printout.view.cohorts)
        self.paper = Paper(
            printout.letterhead.paper,
            parts.at_foot(self.her_name, self.particulars),
            sentences(NOTICE, SIMULATED if printout.is_simulated else ""),
            lambda page, pages: f"Page {page} of {pages}",
        )
        ranking = "Ranking of frozen embryos" if printout.view.across_cycles else "Embryo ranking"
        self.title = "Embryo transfer report" if printout.transfers else ranking
        self._lay_out(is_packed)

    def _lay_out(self, is_packed: bool) -> None:
        printout, paper = self.printout, self.paper
        dated = f"As recorded on {identity.day_in_words(printout.at)} at {printout.at:%H:%M}"
        paper.add(parts.masthead(printout.letterhead, self.title, dated, paper.width))
        paper.add(parts.whose(self.her_name, self.particulars, paper.width), 2.5)
        if is_packed:
            self._add_transfers()
            left = [*printout.frozen, *printout.others]
            self._add_embryos("Frozen, then the other embryos", left, AFTER_A_TRANSFER)
        elif printout.transfers:
            self._add_transfers()
            self._add_embryos("Frozen", printout.frozen, AFTER_A_TRANSFER)
            self._add_embryos("Other embryos", printout.others, AFTER_A_TRANSFER)
        else:
            verdict = wording.verdict(printout.results)
            paper.add(paragraph(verdict, paper.width, Style(13, ACCENT, bold=True)), SECTION_GAP)
            self._add_embryos("In order", printout.results, IN_A_RANKING)
        self._add_caveats()
        notes_tables.add_timings(paper, [result.embryo for result in self._in_turn()], self.names)
        self._add_decisions_and_lines_to_sign()

    def _in_turn(self) -> list[Result]:
        """The embryos, as the report has shown them."""
        printout = self.printout
        transferred = [result for _, results in printout.transfers for result in results]
        return (
            [*transferred, *printout.frozen, *printout.others] if transferred else printout.results
        )

    def _add_transfers(self) -> None:
        paper, decisions = self.paper, self.printout.decisions
        latest, *earlier = (
            transfer_block(transfer, results, decisions, self.names, paper.width, leads=number == 0)
            for number, (transfer, results) in enumerate(self.printout.transfers)
        )
        paper.add(latest, SECTION_GAP)
        heading = parts.heading(f"Earlier transfer{'s' if earlier[1:] else ''}", paper.width)
        paper.add_section(heading, earlier, SECTION_GAP, ROW_GAP)

    def _add_embryos(self, heading: str, results: Sequence[Result], size: CardSize) -> None:
        abreast = min(size.abreast, len(results) or 1)
        pitch = (self.paper.width + parts.GUTTER) / abreast
        cards = [self._card(result, pitch - parts.GUTTER, size) for result in results]
        rows = in_rows(cards, abreast, pitch)
        self.paper.add_section(parts.heading(heading, self.paper.width), rows, SECTION_GAP, ROW_GAP)

    def _card(self, result: Result, width: float, size: CardSize) -> Block:
        card, embryo = self.cards[result], result.embryo
        number = f"{card.number} ({card.number_is})" if card.number_is else card.number
        fate = capitalised(embryo.fate or "")
        plain = Style(size.text)
        lines = [
            (self.names[embryo.id], Style(size.text + 1.5, bold=True)),
            (parts.dotted([card.badge, number, fate]), Style(size.text, ACCENT, bold=True)),
            (notes_wording.day_and_grade(result), plain),
            (notes_wording.genetics_of(embryo), plain._replace(bold=result.has_abnormal_genetics)),
            ("\n".join(card.remarks), Style(size.text - 0.5, CAUTION)),
        ]
        indent = size.picture + BESIDE_PICTURE
        words = stacked(paragraph(text, width - indent, style) for text, style in lines)
        return overlaid(parts.portrait(result, size.picture), words.moved(right=indent))

    def _add_caveats(self) -> None:
        results, width = self.printout.results, self.paper.width
        close_calls = [
            f"{card_wording.about_group(group)}:"
            f" {all_of([self.names[result.embryo.id] for result in group])}."
            for group in card_wording.close_groups(results)
        ]
        chance = cumulative_chance(results)
        lines = [
            sentences(*close_calls),
            caveats.about_numbers(results),
            sentences(caveats.about_cumulative(chance), caveats.assumed_by(chance))
            if chance
            else "",
            *caveats.notes(results),
        ]
        rows = [paragraph(line, width, Style(8)) for line in lines if line]
        self.paper.add_section(parts.heading("To bear in mind", width), rows, SECTION_GAP, 0.6)

    def _add_decisions_and_lines_to_sign(self) -> None:
        """The lines stay with the last decision, so that nobody signs an empty page."""
        head, rows = notes_tables.decisions_table(self.paper, self.printout.decisions, self.names)
        if rows:
            rows[-1] = stacked([rows[-1], self._lines_to_sign()], SECTION_GAP)
            self.paper.add_section(head, rows, SECTION_GAP)
        else:
            self.paper.add(self._lines_to_sign(), SECTION_GAP)

    def _lines_to_sign(self) -> Block:
        pitch = (self.paper.width + 2 * parts.GUTTER) / len(SIGNED_BY)
        width = pitch - 2 * parts.GUTTER
        labels = [
            paragraph(f"{role}: name, signature and date", width, Style(7.5, MUTED))
            for role in SIGNED_BY
        ]
        lines = [stacked([space(ROOM_TO_SIGN), rule(width, INK), label], 0.5) for label in labels]
        small_print = notes_wording.small_print(self.printout)
        traced = paragraph(small_print, self.paper.width, Style(6.5, MUTED))
        return stacked([*in_rows(lines, len(lines), pitch), traced], 1.5)
