"""What only the report for the notes says of an embryo, a transfer or a decision."""

from datetime import date

from embryo_core.common.text import capitalised, counted
from embryo_core.records.decision import Decision
from embryo_core.records.embryo import Embryo
from embryo_core.records.follow_up import due_on, next_step
from embryo_core.records.genetics import pgt_a
from embryo_core.records.grades import written_grade
from embryo_core.records.transfer import Transfer
from embryo_core.records.unread import UNREAD
from embryo_core.records.words import Genetics, Species
from embryo_core.reports import card_wording, wording
from embryo_core.reports.identity import day_in_words
from embryo_core.reports.labels import GENETICS_WORDS
from embryo_core.reports.outcome_wording import STEPS, stages
from embryo_core.reports.pdf.typesetting import isolated
from embryo_core.scoring.results import Result
from embryo_core.services.printing import Printout

PGT_A_WORDS = GENETICS_WORDS | {
    Genetics.UNTESTED: "not tested",
    Genetics.PENDING: "pending",
    Genetics.NO_RESULT: "no result",
}


def embryo_names(printout: Printout) -> dict[int | None, str]:
    """By each embryo's row number. Among her frozen embryos, each name has its cycle."""
    cycles = {cohort.id: cohort.cycle_name for cohort in printout.view.cohorts}
    names = {}
    for result in printout.results:
        name = isolated(wording.name_of(result))
        if printout.view.across_cycles:
            name += f", {isolated(cycles[result.embryo.cohort or 0])}"
        names[result.embryo.id] = name
    return names


def day_and_grade(result: Result) -> str:
    day = f"Day {result.day}" if result.day else ""
    return " · ".join(filter(None, [day, capitalised(written_grade(result.embryo.facts))]))


def genetics_of(embryo: Embryo) -> str:
    """Said of every human embryo, since silence on paper could be taken for a normal result."""
    facts = embryo.facts
    if embryo.species_or_human is not Species.HUMAN:
        return ""
    results = {"PGT-A": PGT_A_WORDS[pgt_a(facts)], "PGT-M": facts.get("pgt_m")}
    for test, column in (("PGT-A", "pgt"), ("PGT-M", "pgt_m")):
        if UNREAD[column] in facts:
            results[test] = "unclear"
    return ", ".join(f"{test} {result}" for test, result in results.items() if result)


def about_transfer(transfer: Transfer, shown: int) -> str:
    """Its date, kind and size. So many of its embryos are `shown` in this report."""
    day = day_in_words(date.fromisoformat(transfer.date)) if transfer.date else "Date not recorded"
    size = counted(transfer.embryo_count, "embryo")
    if shown < transfer.embryo_count:
        size += f", {shown} of them in this report"
    return " · ".join(filter(None, [day, transfer.kind and f"{transfer.kind} transfer", size]))


def outcome_so_far(transfer: Transfer, species: Species) -> str:
    known = capitalised(", ".join(stages(transfer.outcome))) or "None yet"
    step, due = next_step(transfer.outcome), due_on(transfer, species)
    return f"{known}. {STEPS[step]} due {day_in_words(due)}." if step and due else f"{known}."


def rank_then(decision: Decision) -> str:
    """Such as "2nd of 5", in the ranking that was on the screen."""
    row = decision.shown[0]
    if not row["rank"]:
        return "not ranked"
    ranked = sum(1 for other in decision.shown if other["rank"])
    return f"{card_wording.ordinal(row['rank'])} of {ranked}"


def recorded_by(decision: Decision) -> str:
    return f"{isolated(decision.user)}, {day_in_words(decision.at)} at {decision.at:%H:%M}"


def small_print(printout: Printout) -> str:
    """Who made the report, and the models behind its ranks."""
    now = {result.score.model.card.name for result in printout.results if result.score}
    then = {decision.shown[0]["model"] for decision in printout.decisions} - {""}
    lines = [f"Made with Embryo Core. Printed by {isolated(printout.user)}."]
    if now:
        lines.append(f"Scored by: {', '.join(sorted(now))}.")
    if then and then != now:
        lines.append(f"At the time of the decisions: {', '.join(sorted(then))}.")
    return " ".join(lines)
