"""What a restore did, and what it could not know."""

from collections.abc import Iterator
from pathlib import Path

from embryo_core.common.text import counted
from embryo_core.services.restoring import LOCKED_ACCOUNT, Restored


def about_restoring(restored: Restored, home: Path) -> Iterator[str]:
    yield from restored.faults
    when = f", as it was on {restored.made:%d %b %Y at %H:%M}" if restored.made else ""
    yield f"Restored {home}{when}."
    yield from _about_patients(restored)
    yield from _about_accounts(restored)
    if not restored.has_daily_backups:
        yield "Daily backups are off. Unless this is a trial, start them on Admin, under Backups."
    if restored.aside and restored.can_go_back:
        yield (
            f"The workspace before is now {restored.aside}. Restore that to go back, or delete it"
            " once all is well."
        )
    elif restored.aside:
        yield f"What was left of the workspace is now {restored.aside}. Delete it once all is well."


def _about_patients(restored: Restored) -> Iterator[str]:
    patients, without_patient = restored.erased_again
    if patients:
        yield f"Erased again: {counted(patients, 'patient')}, erased after the backup was made."
    for cohort in without_patient:
        yield (
            f"{cohort.title} has {counted(cohort.size, 'embryo')} that the backup had under an"
            " erased patient by mistake. Move that cohort to its own patient again."
        )
    if not restored.knew_removals:
        yield (
            "Nothing here lists who was erased or removed since the last backup. Any such patient"
            " or user is back."
        )


def _about_accounts(restored: Restored) -> Iterator[str]:
    if restored.removed_again:
        yield f"Removed again: {', '.join(restored.removed_again)}."
    if restored.has_old_accounts:
        yield (
            "Accounts, roles and passwords are those of the backup, since no later ones are"
            " known. Check them with `embryo users list`."
        )
    if restored.is_locked:
        yield (
            "No account was left, so nobody can log in until you run"
            f" `embryo users password {LOCKED_ACCOUNT}`."
        )
