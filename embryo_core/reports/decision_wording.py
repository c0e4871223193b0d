"""What a person is told before they confirm a decision."""

from collections.abc import Sequence

from embryo_core.common.text import sentences
from embryo_core.records.genetics import genetics
from embryo_core.records.usual_number import UsualNumber
from embryo_core.records.words import Genetics
from embryo_core.reports import reasons
from embryo_core.reports.card_wording import Card
from embryo_core.services.decisions import Concerns

USUAL_DELAY_DAYS = 7


def warnings(concerns: Concerns, chosen: Sequence[Card]) -> list[str]:
    lines = []
    if concerns.transferred:
        barred = [card for card in chosen if card.result.exclusion]
        lines += [f"{card.name}. {reasons.exclusion(card.result)}" for card in barred]
    if concerns.needs_a_reason:
        lines.append(sentences("" if lines else concerns.needs_a_reason, "Give the reason."))
    if concerns.days_early > USUAL_DELAY_DAYS:
        lines.append(
            f"That date is {concerns.days_early:,} days before these embryos were first uploaded."
        )
    if concerns.transferred > len(chosen):
        lines.append(
            f"She has a transfer of that date already. This makes it {concerns.transferred}."
        )
    if concerns.usual and concerns.transferred > concerns.usual.most:
        lines.append(
            f"{concerns.transferred} embryos is more than the usual {concerns.usual.most}"
            f" {_for_whom(concerns.usual)}. It raises the risk of a multiple pregnancy."
        )
    if concerns.transferred:
        lines += [
            f"The PGT result of {card.name} has not come yet."
            for card in chosen
            if genetics(card.result.embryo.facts) is Genetics.PENDING
        ]
    return lines


def _for_whom(usual: UsualNumber) -> str:
    if usual.has_euploid:
        return "with a euploid embryo"
    return f"with eggs of age {usual.age:g}" if usual.age else "when the age is not known"
