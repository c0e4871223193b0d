"""A ranking in plain words, for the patient to take home."""

from collections.abc import Sequence
from datetime import date

from embryo_core.common.text import sentences
from embryo_core.records.words import Fate
from embryo_core.reports import chance_wording, wording
from embryo_core.reports.pdf.paper import MUTED, Paper
from embryo_core.scoring.results import Exclusion, Result

INTRODUCTION = (
    "A computer program looked at what is known of each embryo and suggested an order. It is one"
    " of several things that your care team considers. It cannot tell whether you will have a"
    " baby, and an embryo lower in the order can still lead to a healthy one."
)
# In millimetres.
PICTURE_SIDE = 31
ROW_HEIGHT = 35


def patient_report(title: str, results: Sequence[Result], simulated: bool) -> bytes:
    """The PDF, of as many pages as it takes."""
    paper = Paper(simulated)
    paper.say("Your embryos", 22, bold=True)
    paper.say(f"{title}. {date.today():%d %B %Y}", 10, MUTED)
    paper.ln(4)
    paper.say(INTRODUCTION, 11)
    paper.ln(4)
    for result, name in wording.names_of(results).items():
        _embryo(paper, result, name)
    closing = "Please ask your care team about anything here."
    models = {result.score.model for result in results if result.score}
    # The published estimate is of other clinics' patients, so it is not even named.
    if names := sorted({model.card.name for model in models if not model.head.is_estimate}):
        closing += f" Model used: {', '.join(names)}."
    paper.say(closing, 10, MUTED)
    return bytes(paper.output())


def _embryo(paper: Paper, result: Result, name: str) -> None:
    if paper.will_page_break(ROW_HEIGHT + 1):
        paper.add_page()
    top = paper.get_y()
    paper.picture(result.main, paper.l_margin, top, PICTURE_SIDE)
    paper.set_xy(paper.l_margin + PICTURE_SIDE + 5, top + 2)
    paper.say(name, 13, bold=True, lines=1)
    paper.say(_in_plain_words(result), 10.5)
    paper.say(chance_wording.chance_for_patient(result), 10.5, MUTED)
    paper.set_xy(paper.l_margin, max(paper.get_y(), top + ROW_HEIGHT))


def _in_plain_words(result: Result) -> str:
    if result.exclusion is Exclusion.TRANSFERRED:
        lines = ["This embryo has been transferred."]
    elif result.exclusion is Exclusion.DISCARDED:
        lines = ["This embryo was not kept."]
    elif result.exclusion:
        lines = [
            "This embryo is not in the order because of a test or a check.",
            "Your care team will explain.",
        ]
    elif result.placement is None:
        return (
            "The program could not assess this embryo. That says nothing about the embryo itself."
        )
    else:
        lines = [f"Number {result.rank} in the suggested order."]
        if result.too_close_to:
            lines.append("It is too close to another embryo to say which is better.")
        if result.embryo.fate is Fate.FROZEN:
            lines.append("It is frozen.")
    if result.day:
        lines.append(f"Day {result.day}.")
    return sentences(*lines)
