"""An open cycle's line, in words."""

from datetime import date

from embryo_core.common.text import counted
from embryo_core.records.cohort import Cohort
from embryo_core.records.worklist import Entry, Wait
from embryo_core.reports.identity import day_in_words
from embryo_core.reports.outcome_wording import STEPS

FILTERS = {
    Wait.DECISION: "Decision",
    Wait.PGT: "PGT awaited",
    Wait.RESULT: "PGT result in",
    Wait.EVENTS: "Events",
    Wait.QUESTION: "Question",
    Wait.OUTCOME: "Outcome due",
    Wait.FATE: "No fate",
}


def waits(entry: Entry) -> dict[Wait, str]:
    def in_words(wait: Wait, embryos: str) -> str:
        match wait:
            case Wait.QUESTION:
                return f"Question on {embryos}"
            case Wait.DECISION:
                return f"Decide on {embryos}"
            case Wait.EVENTS:
                return f"Confirm events of {embryos}"
            case Wait.PGT:
                return f"PGT awaited for {embryos}"
            case Wait.RESULT:
                return f"PGT result in for {embryos}"
            case Wait.FATE:
                return f"No fate for {embryos}"
            case Wait.OUTCOME:
                return f"{STEPS[entry.step_due] if entry.step_due else 'Outcome'} due"

    return {wait: in_words(wait, counted(count, "embryo")) for wait, count in entry.waits.items()}


def day_and_size(entry: Entry) -> str:
    size = counted(entry.cohort.size, "embryo")
    return f"Day {entry.day} · {size}" if entry.day else size


def last_changed(cohort: Cohort) -> str:
    days = (date.today() - cohort.updated.date()).days
    if days in (0, 1):
        return f"{'Yesterday' if days else 'Today'}, {cohort.updated:%H:%M}"
    return day_in_words(cohort.updated)


def found(count: int) -> str:
    return f"{counted(count, 'cohort')} found, open or not." if count else "Nothing matches."
