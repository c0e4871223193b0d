"""What a person is told before they confirm a decision."""

from collections.abc import Sequence

from embryo_core.records.genetics import genetics
from embryo_core.records.usual_number import UsualNumber
from embryo_core.records.words import Genetics
from embryo_core.reports import wording
from embryo_core.scoring.results import Result
from embryo_core.services.decisions import Concerns


def warnings(concerns: Concerns, chosen: Sequence[Result]) -> list[str]:
    lines = [f"{concerns.needs_a_reason} Give the reason."] if concerns.needs_a_reason else []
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
            f"The PGT result of {wording.name_of(result)} has not come yet."
            for result in chosen
            if genetics(result.embryo.facts) is Genetics.PENDING
        ]
    return lines


def _for_whom(usual: UsualNumber) -> str:
    if usual.has_euploid:
        return "with a euploid embryo"
    return f"with eggs of age {usual.age:g}" if usual.age else "when the age is not known"
