"""The two printed reports: one page for the notes, and plain words for the patient."""

from collections.abc import Sequence
from datetime import date

from embryo_core.records.words import Fate
from embryo_core.reports import wording
from embryo_core.reports.paper import ACCENT, MUTED, Paper
from embryo_core.reports.thumbnails import thumbnail
from embryo_core.scoring.results import Result
from embryo_core.services.decisions import Decision

MOST_ON_A_PAGE = 36
LAST_ROW = 275


def _picture(result: Result) -> bytes | None:
    look = result.main
    return thumbnail(look.picture.file, look.circle, 300) if look else None


def cohort_report(
    title: str, results: Sequence[Result], decisions: Sequence[Decision], simulated: bool
) -> bytes:
    paper, names = Paper(simulated), wording.names_of(results)
    paper.say(f"Cohort report, {date.today():%d %B %Y}", 10, MUTED)
    paper.say(title, 17, bold=True, lines=2)
    paper.ln(2)
    paper.say(wording.verdict(results), 12, ACCENT, bold=True, lines=2)
    if score := next((result.score for result in results if result.score), None):
        paper.say(
            f"{wording.about_score(score)} In brackets: the range of 90% of the model's members.",
            8.5,
            MUTED,
        )
    paper.ln(1.5)
    for decision in decisions[:4]:
        then = decision.shown[0]
        seen = (
            f" It then ranked {then['rank']}, with {then['score']:.2f} by {then['model']}."
            if then["rank"]
            else ""
        )
        paper.say(
            f"{decision.at:%d %b %Y}: embryo {decision.embryo.key.embryo_id} {decision.fate}, by"
            f" {decision.user}.{seen} {decision.note}",
            9,
            lines=2,
        )
    for count, what in (
        (len(decisions) - 4, "earlier decisions"),
        (len(results) - MOST_ON_A_PAGE, "further embryos"),
    ):
        paper.say(f"{count} {what} are not shown here." * (count > 0), 9, MUTED)
    shown, top = results[:MOST_ON_A_PAGE], paper.get_y() + 4
    across = 1 if len(shown) <= 7 else 2 if len(shown) <= 20 else 3
    down = -(-len(shown) // across) or 1
    width, height = paper.epw / across, min((LAST_ROW - top) / down, 36)
    side, size = min(height - 3, width / 3.2), (9.5, 7.5, 6.2)[across - 1]
    paper.set_auto_page_break(False)
    for index, result in enumerate(shown):
        x, y = paper.l_margin + index // down * width, top + index % down * height
        paper.picture(_picture(result), x, y, side)
        paper.set_xy(x + side + 2, y)
        for line_number, line in enumerate(filter(None, _lines(result, results, names[result]))):
            room = int((y + height - 1.5 - paper.get_y()) / (size * 0.47))
            if room > 0:
                paper.say(
                    line,
                    size,
                    bold=line_number == 0,
                    width=width - side - 3,
                    lines=min(room, 1 if line_number == 0 else 2),
                )
    return bytes(paper.output())


def _lines(result: Result, results: Sequence[Result], name: str) -> list[str]:
    """The most important first, since a crowded page cuts from the end."""
    score, ranks = result.score, wording.rank_range(result)
    figures = (
        f"Score {score.value:.2f} ({score.spread[0]:.2f}–{score.spread[1]:.2f})" if score else ""
    )
    return [
        f"{result.rank}. {name}" if result.rank else name,
        " · ".join(filter(None, [figures, *wording.details(result), ranks and f"Rank {ranks}"])),
        result.reason,
        wording.too_close(result),
        wording.chance_line(result),
        wording.disagreement(result, results),
        result.why,
    ]


def patient_report(title: str, results: Sequence[Result], simulated: bool) -> bytes:
    paper, names = Paper(simulated), wording.names_of(results)
    paper.say("Your embryos", 22, bold=True)
    paper.say(f"{title}. {date.today():%d %B %Y}", 10, MUTED)
    paper.ln(4)
    paper.say(
        "A computer program looked at a picture of each embryo and suggested an order. It is one "
        "of several things that your care team considers. It cannot tell whether you will have a "
        "baby, and an embryo lower in the order can still lead to a healthy one.",
        11,
    )
    paper.ln(4)
    for result in results:
        if paper.will_page_break(36):
            paper.add_page()
        top = paper.get_y()
        paper.picture(_picture(result), paper.l_margin, top, 31)
        paper.set_xy(paper.l_margin + 36, top + 2)
        paper.say(names[result], 13, bold=True, lines=1)
        paper.say(_in_plain_words(result), 10.5)
        paper.say(wording.chance_line(result, for_patient=True) if result.rank else "", 10.5, MUTED)
        paper.set_xy(paper.l_margin, max(paper.get_y(), top + 35))
    models = sorted({result.score.model.card.name for result in results if result.score})
    paper.say(
        "Please ask your care team about anything here."
        + f" Model used: {', '.join(models)}." * bool(models),
        10,
        MUTED,
    )
    return bytes(paper.output())


def _in_plain_words(result: Result) -> str:
    fate = result.embryo.facts.get("fate")
    day = next(
        (
            f" Pictured on {part.lower()}."
            for part in wording.details(result)
            if part[:5].strip("1234567") == "Day "
        ),
        "",
    )
    if fate in (Fate.TRANSFERRED, Fate.DISCARDED):
        return (
            "This embryo has been transferred."
            if fate == Fate.TRANSFERRED
            else "This embryo was not kept."
        ) + day
    if result.set_apart:
        return (
            "This embryo is not in the order because of a test or a check. Your care team will"
            " explain." + day
        )
    if not result.rank:
        return (
            "The program could not assess this embryo. That says nothing about the embryo itself."
        )
    close = " It is too close to another embryo to say which is better." * bool(result.too_close_to)
    return (
        f"Number {result.rank} in the suggested"
        f" order.{close}{' It is frozen.' * (fate == Fate.FROZEN)}{day}"
    )
