"""A transfer and how far its outcome has come, in words."""

from collections.abc import Sequence
from datetime import date

from embryo_core.common.text import counted
from embryo_core.records.columns import YES
from embryo_core.records.embryo import Embryo
from embryo_core.records.follow_up import Step, due_on, next_step
from embryo_core.records.transfer import Outcome, Transfer
from embryo_core.records.words import Species
from embryo_core.reports.identity import day_in_words

STEPS = {Step.TEST: "Pregnancy test", Step.SCAN: "Scan", Step.BIRTH: "Birth"}


def transferred(transfer: Transfer, embryos: Sequence[Embryo]) -> str:
    """Which embryos, and when."""
    has_cycles = len({embryo.cohort for embryo in embryos}) > 1
    ids = [
        f"{key.short_id} (cycle {key.cycle_id})" if has_cycles and key.cycle_id else key.short_id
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
    parts = [f"test {outcome.pregnancy_test}"] if outcome.pregnancy_test else []
    if outcome.heartbeats == YES:
        parts.append("a heartbeat")
    elif outcome.heartbeats is not None:
        parts.append(counted(int(outcome.heartbeats), "heartbeat"))
    if outcome.pregnancy_loss == YES:
        parts.append("pregnancy lost")
    if outcome.babies_born:
        parts.append(
            "1 baby born" if outcome.babies_born == 1 else f"{outcome.babies_born} babies born"
        )
    elif outcome.babies_born == 0 or outcome.live_birth:
        parts.append("live birth" if outcome.is_birth else "no birth")
    if outcome.lost_to_follow_up == YES:
        parts.append("lost to follow-up")
    return f"Recorded: {', '.join(parts)}" if parts else "No news yet"
