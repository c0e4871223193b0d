"""A transfer, as it heads the report for the notes: its embryos' pictures beside its facts."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from embryo_core.common.text import all_of, capitalised
from embryo_core.records.decision import Decision
from embryo_core.records.transfer import Transfer
from embryo_core.records.words import Fate
from embryo_core.reports.pdf import notes_wording, parts
from embryo_core.reports.pdf.blocks import (
    ACCENT,
    INK,
    MUTED,
    Block,
    Style,
    in_rows,
    overlaid,
    paragraph,
    stacked,
)
from embryo_core.reports.pdf.typesetting import isolated
from embryo_core.scoring.results import Result

# In millimetres.
ONE_PICTURE = 49
ONE_OF_SEVERAL = 40
EARLIER_PICTURE = 28
BETWEEN_PICTURES = 2
BESIDE_PICTURES = 6
LABEL_WIDTH = 27
PICTURES_ABREAST = 2


def transfer_block(
    transfer: Transfer,
    results: Sequence[Result],
    decisions: Sequence[Decision],
    names: Mapping[int | None, str],
    width: float,
    leads: bool,
) -> Block:
    """The one that `leads` is large. `decisions` are all of the report's, newest first."""
    side = ONE_PICTURE if len(results) == 1 else ONE_OF_SEVERAL
    side = side if leads else EARLIER_PICTURE
    pitch = side + BETWEEN_PICTURES
    indent = min(len(results), PICTURES_ABREAST) * pitch - BETWEEN_PICTURES + BESIDE_PICTURES
    room = width - indent
    pictures = [parts.portrait(result, side) for result in results]
    transferred = [names[result.embryo.id] for result in results]
    if len(results) > 1:
        captions = [paragraph(name, side, Style(8.5, bold=True)) for name in transferred]
        pictures = [stacked(pair, 0.6) for pair in zip(pictures, captions, strict=True)]

    headline = f"{all_of(transferred)} transferred"
    text_size = 9 if leads else 8
    title = [
        paragraph(headline, room, Style(18, ACCENT, True) if leads else Style(10, INK, True)),
        paragraph(notes_wording.about_transfer(transfer, len(results)), room, Style(text_size + 1)),
    ]
    facts = [
        _fact(label, value, room, text_size)
        for label, value in _facts(transfer, results, decisions, names)
        if value
    ]
    words = stacked([stacked(title), stacked(facts, 0.7 if leads else 0)], 2 if leads else 0.7)
    gallery = stacked(in_rows(pictures, PICTURES_ABREAST, pitch), BETWEEN_PICTURES)
    return overlaid(gallery, words.moved(right=indent))


def _fact(label: str, value: str, width: float, size: float) -> Block:
    return overlaid(
        paragraph(label, LABEL_WIDTH - 1, Style(size, MUTED)),
        paragraph(value, width - LABEL_WIDTH, Style(size)).moved(right=LABEL_WIDTH),
    )


def _facts(
    transfer: Transfer,
    results: Sequence[Result],
    decisions: Sequence[Decision],
    names: Mapping[int | None, str],
) -> Iterator[tuple[str, str]]:
    def of_each(values: Mapping[int | None, str]) -> str:
        """By each embryo's row number. One that was transferred alone need not be named."""
        if len(results) == 1:
            return capitalised("".join(values.values()))
        return "\n".join(f"{names[number]}: {value}" for number, value in values.items() if value)

    standing = [found for result in results if (found := _decision_on(result, decisions))]
    yield "Day and grade", of_each({r.embryo.id: notes_wording.day_and_grade(r) for r in results})
    yield "Genetics", of_each({r.embryo.id: notes_wording.genetics_of(r.embryo) for r in results})
    yield "Rank at the time", of_each({each.embryo.id: _place_then(each) for each in standing})
    for _, together in groupby(sorted(standing, key=lambda d: d.act), key=lambda d: d.act):
        decision = next(together)
        yield "Recorded by", notes_wording.recorded_by(decision)
        yield "Witness", isolated(decision.witness) or "None recorded"
        yield "Reason", isolated(decision.note)
    if not standing:
        yield "Recorded", "From a sheet, so with no rank, witness or reason"
    yield "Outcome", notes_wording.outcome_so_far(transfer, results[0].species)


def _decision_on(result: Result, decisions: Sequence[Decision]) -> Decision | None:
    standing = (each for each in decisions if each.fate is Fate.TRANSFERRED and not each.withdrawn)
    return next((each for each in standing if each.embryo.id == result.embryo.id), None)


def _place_then(decision: Decision) -> str:
    doubt = ", too close to call" if decision.shown[0]["too_close_to"] else ""
    return notes_wording.rank_then(decision) + doubt
