"""Her embryos in plain words and in her language, for the patient to take home."""

from collections.abc import Sequence
from datetime import date

from embryo_core.common.text import sentences
from embryo_core.records.transfer import Transfer
from embryo_core.reports.caveats import HIGHEST_SHOWN
from embryo_core.reports.pdf import parts
from embryo_core.reports.pdf.blocks import (
    INK,
    MUTED,
    Block,
    Colour,
    Style,
    in_rows,
    overlaid,
    paragraph,
    stacked,
)
from embryo_core.reports.pdf.paper import Paper
from embryo_core.reports.pdf.translations import Language
from embryo_core.reports.pdf.typesetting import isolated
from embryo_core.reports.wording import name_parts
from embryo_core.scoring.cumulative import cumulative_chance
from embryo_core.scoring.results import Exclusion, Result
from embryo_core.scoring.shown_chances import proven_chances
from embryo_core.services.printing import Printout

# In millimetres.
LEADING_PICTURE = 58
SMALL_PICTURE = 29
SECTION_GAP = 6
ROW_GAP = 3


def patient_report(printout: Printout, language: Language) -> bytes:
    """The PDF: what was transferred, then what is frozen, then the rest."""
    return _PatientReport(printout, language).pdf()


class _PatientReport:
    def __init__(self, printout: Printout, language: Language) -> None:
        self.printout, self.language, self.say = printout, language, language.say
        self.births = _births_in_order(printout.results)
        simulated = self.say("simulated") if printout.is_simulated else ""
        self.paper = Paper(
            printout.letterhead.paper,
            parts.at_foot(self._her_name(), self._particulars()),
            sentences(self.say("notice"), simulated),
            lambda page, pages: self.say("page", page=page, pages=pages),
            language.is_from_right,
        )

    def pdf(self) -> bytes:
        printout, paper, from_right = self.printout, self.paper, self.language.is_from_right
        title, today = self.say("title"), self.language.day(printout.at)
        paper.add(parts.masthead(printout.letterhead, title, today, paper.width, from_right))
        paper.add(parts.whose(self._her_name(), self._particulars(), paper.width, from_right), 4)
        for number, (transfer, results) in enumerate(printout.transfers):
            self._add_embryos(self._transfer_heading(transfer), results, leads=number == 0)
        self._add_embryos(self.say("frozen"), printout.frozen)
        is_undecided = len(printout.others) == len(printout.results)
        self._add_embryos(self.say("ranking" if is_undecided else "others"), printout.others)
        paper.add(self._closing(), SECTION_GAP)
        return paper.pdf(title)

    def _add_embryos(self, heading: str, results: Sequence[Result], leads: bool = False) -> None:
        columns = 1 if leads else 2
        pitch = (self.paper.width + parts.GUTTER) / columns
        cards = [self._card(result, pitch - parts.GUTTER, leads) for result in results]
        rows = in_rows(cards, columns, pitch)
        self.paper.add_section(self._heading(heading), rows, SECTION_GAP, ROW_GAP)

    def _card(self, result: Result, width: float, leads: bool) -> Block:
        side = LEADING_PICTURE if leads else SMALL_PICTURE
        indent = side + parts.GUTTER
        name_size, text_size = (18, 11) if leads else (11.5, 9.5)
        day = self.say("day", day=result.day) if result.day else ""
        words = [
            paragraph(self._name_of(result), width - indent, self._style(name_size, bold=True)),
            paragraph(self._in_plain_words(result), width - indent, self._style(text_size)),
            paragraph(day, width - indent, self._style(text_size, MUTED)),
        ]
        picture = parts.portrait(result, side, self.say("no_picture"))
        return overlaid(picture, stacked(words, 0.8).moved(right=indent))

    def _closing(self) -> Block:
        models = {result.score.model for result in self.printout.results if result.score}
        # The published estimate is of other clinics' patients, so it is not even named.
        names = sorted({model.card.name for model in models if not model.head.is_estimate})
        small_print = self.say("model", model=isolated(", ".join(names))) if names else ""
        width = self.paper.width
        blocks = [
            self._heading(self.say("about")),
            paragraph(self._all_together(), width, self._style(10, bold=True)),
            paragraph(self.say("explanation"), width, self._style(10)),
            paragraph(self.say("ask_us"), width, self._style(10)),
            paragraph(small_print, width, self._style(7, MUTED)),
        ]
        return stacked(blocks, 2)

    def _all_together(self) -> str:
        chance = cumulative_chance(self.printout.results)
        if chance is None or chance.may_be_chance or chance.counted < chance.left:
            return ""
        return self.say("at_least_one", births=round(100 * min(chance.value, HIGHEST_SHOWN)))

    def _heading(self, words: str) -> Block:
        return parts.heading(words, self.paper.width, 13, self.language.is_from_right)

    def _style(self, size: float, colour: Colour = INK, bold: bool = False) -> Style:
        return Style(size, colour, bold, self.language.is_from_right)

    def _her_name(self) -> str:
        cohort = self.printout.view.cohort
        if cohort.patient_name:
            return cohort.patient_name
        if cohort.key.patient_id:
            return self.say("patient", id=isolated(cohort.key.patient_id))
        return self.say("no_patient")

    def _particulars(self) -> list[str]:
        view = self.printout.view
        cohort, key = view.cohort, view.cohort.key
        found = []
        if cohort.born:
            found.append(self.say("born", date=self.language.day(cohort.born)))
        if cohort.patient_name:
            found.append(self.say("id", id=isolated(key.patient_id)))
        if (years := cohort.years_old(self.printout.at)) is not None:
            found.append(self.say("age", age=years))
        elif cohort.age and not (cohort.has_donor_eggs or view.across_cycles):
            found.append(self.say("age_at_retrieval", age=int(cohort.age)))
        if view.across_cycles:
            return [*found, self.say("all_cycles")]
        if cohort.has_donor_eggs:
            found.append(self.say("donor_eggs"))
        if key.cycle_id:
            found.append(self.say("cycle", cycle=isolated(key.cycle_id)))
        return found

    def _transfer_heading(self, transfer: Transfer) -> str:
        if transfer.date is None:
            return self.say("transferred")
        return self.say("transferred_on", date=self.language.day(date.fromisoformat(transfer.date)))

    def _name_of(self, result: Result) -> str:
        key = result.embryo.key
        word, id_ = name_parts(key)
        name = self.say(word, number=id_, id=isolated(id_)) if word else isolated(id_)
        if self.printout.view.across_cycles and key.cycle_id:
            return self.say("embryo_of_cycle", embryo=name, cycle=isolated(key.cycle_id))
        return name

    def _in_plain_words(self, result: Result) -> str:
        transfer = result.embryo.transfer
        if result.exclusion is Exclusion.TRANSFERRED:
            was_thawed = transfer is not None and transfer.kind == "frozen"
            return self.say("was_thawed" if was_thawed else "was_transferred")
        if result.exclusion is Exclusion.DISCARDED:
            return self.say("not_kept")
        if result.exclusion:
            return self.say("set_apart")
        if result.placement is None:
            return self.say("not_assessed")
        births = self.births.get(result)
        return sentences(
            self.say("place", place=result.rank),
            self.say("too_close") if result.too_close_to else "",
            "" if births is None else self.say("chance", births=births),
        )


def _births_in_order(results: Sequence[Result]) -> dict[Result, int]:
    """None at all if they would contradict the order, as when that rests on PGT first."""
    ranked = {result: _births_in_100(result) for result in results if result.placement}
    births = {result: count for result, count in ranked.items() if count is not None}
    return births if list(births.values()) == sorted(births.values(), reverse=True) else {}


def _births_in_100(result: Result) -> int | None:
    """Only from a model that is calibrated on this clinic's births, and known to beat chance."""
    proven = proven_chances(result)
    return round(100 * proven[0].value) if proven else None
