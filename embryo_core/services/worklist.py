"""Today's work: the open cycles, and what each of them waits for."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from embryo_core.records.follow_up import Step
from embryo_core.records.roles import Right, User
from embryo_core.records.worklist import Entry, Wait, Waits
from embryo_core.services import glances
from embryo_core.services.access import require
from embryo_core.storage import cohorts, worklist
from embryo_core.storage.workspace import Workspace

HOURS_A_DAY = 24


@dataclass(frozen=True)
class Worklist:
    waits: dict[int, Waits]
    """By the cohort's row number: the most pressing first, and of those the latest changed."""
    steps_due: dict[int, Step]
    filmed_days: dict[int, int]
    """The day of culture that a cohort's time-lapses have reached."""

    @property
    def open(self) -> list[int]:
        return [cohort for cohort, waits in self.waits.items() if waits.keys() != {Wait.FATE}]

    def waiting_for(self, wait: Wait) -> list[int]:
        return [cohort for cohort, waits in self.waits.items() if wait in waits]


def today(workspace: Workspace, user: User) -> Worklist:
    require(user, Right.SEE_PATIENTS)
    unconfirmed: Counter[int] = Counter()
    filmed_days: dict[int, int] = {}
    undecided = worklist.undecided(workspace)
    in_culture = {each.cohort: each.embryos for each in undecided if each.is_in_culture}
    recorded = worklist.recorded_and_undecided(workspace, in_culture)
    for embryo, summary in glances.summaries(workspace, recorded).items():
        unconfirmed[embryo.cohort] += summary.needs_confirming
        if summary.hours:
            # Eggs are inseminated at about noon, so day 5 begins at about 108 h.
            day = round(summary.hours / HOURS_A_DAY)
            filmed_days[embryo.cohort] = max(day, filmed_days.get(embryo.cohort, 0))
    due = worklist.outcomes_due(workspace, date.today())
    counts = {
        Wait.QUESTION: worklist.in_question(workspace),
        Wait.DECISION: in_culture,
        Wait.EVENTS: +unconfirmed,
        Wait.RESULT: worklist.with_new_result(workspace),
        Wait.FATE: {each.cohort: each.embryos for each in undecided if not each.is_in_culture},
        Wait.OUTCOME: Counter(cohort for cohort, _ in due),
        Wait.PGT: worklist.at_pgt(workspace),
    }
    waits: dict[int, Waits] = defaultdict(dict)
    for wait in Wait:
        for cohort in cohorts.latest_first(workspace, counts[wait]):
            waits[cohort][wait] = counts[wait][cohort]
    return Worklist(dict(waits), dict(due), filmed_days)


def entries(
    workspace: Workspace, user: User, work: Worklist, numbers: Sequence[int]
) -> list[Entry]:
    """Of any cohorts, open or not."""
    require(user, Right.SEE_PATIENTS)
    seen = worklist.seen(workspace, numbers)
    found = []
    for cohort in cohorts.by_ids(workspace, numbers):
        day, pictured = seen.get(cohort.id, (None, 0))
        day = max(day or 0, work.filmed_days.get(cohort.id, 0)) or None
        waits, step = work.waits.get(cohort.id, {}), work.steps_due.get(cohort.id)
        found.append(Entry(cohort, waits, step, day if Wait.DECISION in waits else None, pictured))
    return found
