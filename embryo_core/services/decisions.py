"""Record what was done with an embryo, together with the ranking that was on the screen."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

from embryo_core.common.errors import UserError
from embryo_core.records.columns import Facts
from embryo_core.records.decision import Decision, ShownRow
from embryo_core.records.embryo import Embryo
from embryo_core.records.outcomes import TRANSFER_COLUMNS, has_outcome
from embryo_core.records.roles import Right, User
from embryo_core.records.words import Fate
from embryo_core.scoring.results import Result
from embryo_core.services.access import Action, log, require
from embryo_core.storage import decisions, embryos
from embryo_core.storage.workspace import Workspace

# A later correction may give the embryo to another patient, whose record must not hold these.
NOT_KEPT = {"patient_id": "", "file": ""}


def decide(
    workspace: Workspace,
    user: User,
    shown: Mapping[Result, ShownRow],
    chosen: Sequence[Result],
    fate: Fate,
    note: str = "",
) -> None:
    """Give the chosen embryos a fate. Those transferred in one decision are one transfer.

    `shown` is each ranked embryo with its row. If any has changed since, nothing is recorded.
    """
    require(user, Right.DECIDE)
    if not chosen:
        raise UserError("Choose at least one embryo.")
    with workspace.writing():
        _check_unchanged(workspace, [result.embryo for result in shown])
        transfer_id = f"D{decisions.next_number(workspace)}"
        for result in chosen:
            embryo = result.embryo
            facts = _facts_after(embryo, fate)
            if fate is Fate.TRANSFERRED:
                facts |= _transfer_facts(embryo, transfer_id, len(chosen))
            embryos.write(workspace, replace(embryo, facts=facts))
            others = [other for other in shown if other is not result]
            rows = [shown[listed] | NOT_KEPT for listed in (result, *others)]
            decisions.add(workspace, embryo, user.name, fate, note.strip(), rows)
            log(workspace, user, Action.DECIDED, f"embryo {embryo.id}: {fate}")


def history(workspace: Workspace, user: User, decided: Sequence[Embryo]) -> list[Decision]:
    """Every decision on these embryos, newest first."""
    require(user, Right.SEE_PATIENTS)
    return decisions.on_embryos(workspace, decided)


def _check_unchanged(workspace: Workspace, seen: list[Embryo]) -> None:
    versions = {embryo.id: embryo.version for embryo in seen}
    if embryos.versions_of(workspace, versions) != versions:
        raise UserError(
            "Somebody else changed this cohort meanwhile, so nothing was recorded. Look again"
            " first."
        )


def _facts_after(embryo: Embryo, fate: Fate) -> Facts:
    """With the new fate, and nothing of an earlier transfer."""
    # A frozen embryo's row may only have repeated its cycle's outcome.
    if has_outcome(embryo.facts) and embryo.fate is not Fate.FROZEN:
        raise UserError(f"Embryo {embryo.key.embryo_id} already has an outcome. Clear that first.")
    kept = {name: value for name, value in embryo.facts.items() if name not in TRANSFER_COLUMNS}
    return kept | {"fate": str(fate)}


def _transfer_facts(embryo: Embryo, transfer_id: str, count: int) -> Facts:
    return {
        "transfer_id": transfer_id,
        "transfer_date": date.today().isoformat(),
        "transfer_type": "frozen" if embryo.fate is Fate.FROZEN else "fresh",
        "embryos_transferred": count,
    }
