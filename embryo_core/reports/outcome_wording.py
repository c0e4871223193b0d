"""A transfer and how far its outcome has come, in words."""

from collections.abc import Sequence
from datetime import date

from embryo_core.common.text import counted
from embryo_core.records.columns import YES
from embryo_core.records.embryo import Embryo
from embryo_core.records.follow_up import Step, due_on, next_step
from embryo_core.records.ids import with_cycle
from embryo_core.records.transfer import Outcome, Transfer
from embryo_core.records.words import Species
from embryo_core.reports.identity import day_in_words

STEPS = {Step.TEST: "Pregnancy test", Step.SCAN: "Scan", Step.BIRTH: "Birth"}


def transferred(transfer: Transfer, embryos: Sequence[Embryo]) -> str:
    """Which embryos, and when."""
    has_cycles = len({embryo.cohort for embryo in embryos}) > 1
    ids = [
        with_cycle(key.short_id, key.cycle_id) if has_cycles else key.short_id
        for key in (embryo.key for embryo in embryos)
    ]
    which = f"{'Embryo' if len(ids) == 1 else 'Embryos'} {' and '.join(ids)}"
    if transfer.embryo_count > len(ids):
        which += f", of {transfer.embryo_count}"
    when = f"on {day_in_words(date.fromisoformat(transfer.date))}" if transfer.date else "(no date)"
    return " ".join(filter(None, [f"{which}:", transfer.kind, "transfer", when]))


def what_is_next(transfer: Transfer, species: Species, today: date) -> str:
    step, due = next_step(transfer.outcome), due_on(transfer, species)
    if step is None:
        return "Complete"
    if due is None:
        return f"Next: {STEPS[step].lower()}"
    if due == today:
        return f"{STEPS[step]} due today"
    return f"{STEPS[step]} due {'since ' if due < today else ''}{day_in_words(due)}"


def so_far(outcome: Outcome) -> str:
    known = ", ".join(stages(outcome))
    return f"Recorded: {known}" if known else "No news yet"


def stages(outcome: Outcome) -> list[str]:
    known = []
    if outcome.pregnancy_test:
        known.append(f"test {outcome.pregnancy_test}")
    if isinstance(outcome.heartbeats, int):
        known.append(
            counted(outcome.heartbeats, "heartbeat") if outcome.heartbeats else "no heartbeat"
        )
    elif outcome.heartbeats:
        known.append("heartbeat seen")
    if outcome.pregnancy_loss == YES:
        known.append("pregnancy loss")
    if outcome.babies_born:
        known.append(
            "1 baby born" if outcome.babies_born == 1 else f"{outcome.babies_born} babies born"
        )
    elif outcome.is_birth is not None:
        known.append("live birth" if outcome.is_birth else "no live birth")
    if outcome.twins:
        known.append(f"twins: {outcome.twins}")
    if outcome.lost_to_follow_up == YES:
        known.append("lost to follow-up")
    return known
