"""The lab's own genetic tiers and thresholds."""

from collections.abc import Mapping

from embryo_core.common.errors import UserError
from embryo_core.records.genetics import broadly
from embryo_core.records.roles import Right, User
from embryo_core.records.words import Genetics
from embryo_core.scoring.policy import SET_APART, TIERS, Policy
from embryo_core.services.access import Action, log, require
from embryo_core.storage import preferences
from embryo_core.storage.preferences import Preference
from embryo_core.storage.workspace import Workspace


def policy_of(workspace: Workspace | None) -> Policy:
    if workspace is None:
        return Policy()
    tiers = preferences.get(workspace, Preference.TIERS, TIERS)
    return Policy(
        # A lab that has set no tier for a kind of mosaic has set one for all mosaics.
        tiers={result: tiers.get(result, tiers[broadly(result)]) for result in Genetics},
        thresholds=preferences.get(workspace, Preference.THRESHOLDS, {}),
    )


def set_threshold(workspace: Workspace, user: User, model: str, threshold: float | None) -> None:
    """Override a model's threshold for high-quality blastocysts. None gives it back its own."""
    require(user, Right.RESEARCH)
    if threshold is not None and not 0 <= threshold <= 1:
        raise UserError("The threshold is a score from 0 to 1.")
    with workspace.writing():
        thresholds = dict(policy_of(workspace).thresholds)
        before = thresholds.pop(model, None)
        if threshold is not None:
            thresholds[model] = threshold
        preferences.put(workspace, Preference.THRESHOLDS, thresholds)
        old, new = ("its own" if value is None else value for value in (before, threshold))
        log(workspace, user, Action.EDITED, f"HQB threshold of model {model}: from {old} to {new}")


def set_tiers(workspace: Workspace, user: User, tiers: Mapping[Genetics, int]) -> None:
    require(user, Right.ADMINISTER)
    allowed = range(SET_APART, len(TIERS) + 1)
    if tiers.keys() != TIERS.keys() or any(tier not in allowed for tier in tiers.values()):
        raise UserError(
            f"Each PGT result needs a tier from 1 to {len(TIERS)}, or 0 to set it apart."
        )
    by_name = {str(result): tier for result, tier in tiers.items()}
    with workspace.writing():
        before = policy_of(workspace).tiers
        changed = ", ".join(
            f"{result} from {before[result]} to {tier}"
            for result, tier in tiers.items()
            if tier != before[result]
        )
        preferences.put(workspace, Preference.TIERS, by_name)
        log(workspace, user, Action.EDITED, f"genetic tiers: {changed or 'no change'}")
