"""The lab's models and the starters, and which of them are active."""

from contextlib import suppress

from embryo_core.common.errors import OutdatedError, UserError
from embryo_core.models.active import ActiveModels
from embryo_core.models.bundle import Bundle, Contents, starters
from embryo_core.models.targets import Direction, Sides, direction_of
from embryo_core.records.roles import Right, User
from embryo_core.services.access import Action, log, require
from embryo_core.services.demo_workspace import is_demo
from embryo_core.storage import bundles, preferences
from embryo_core.storage.preferences import Preference
from embryo_core.storage.workspace import Workspace


def lab_models(workspace: Workspace | None) -> list[Bundle]:
    """Those that were trained or imported here, newest first, without any whose card is damaged."""
    if workspace is None:
        return []
    found = []
    for name in bundles.names(workspace):
        with suppress(UserError):
            found.append(bundles.by_name(workspace, name))
    return found


def passed_over(workspace: Workspace | None) -> list[str]:
    """A sentence for each model that would be active, if it were not damaged."""
    if workspace is None:
        return []
    wanted = set(activations(workspace)).difference(switched_off(workspace))
    return [
        f"The model {name} is damaged, so others give the scores in its place. `embryo verify` says"
        f" how to mend it, and `embryo models switch-off {name}` gives it up."
        for name in (bundles.names(workspace) if wanted else [])
        if name in wanted and not _is_whole(workspace, name)
    ]


def _is_whole(workspace: Workspace, name: str) -> bool:
    try:
        bundles.by_name(workspace, name).check_is_whole()
    except UserError:
        return False
    return True


def all_models(workspace: Workspace | None) -> list[Bundle]:
    return lab_models(workspace) + starters()


def find(workspace: Workspace | None, name: str) -> Bundle:
    """By its name, in any letter case."""
    known = all_models(workspace)
    for bundle in known:
        if bundle.name.casefold() == name.casefold():
            return bundle
    if workspace and _stored_name(workspace, name):
        raise UserError(f"The model {name} is damaged. `embryo verify` says how to mend it.")
    names = ", ".join(bundle.name for bundle in known)
    raise UserError(f'There is no model "{name}". The models are: {names}.')


def _stored_name(workspace: Workspace, typed: str) -> str | None:
    """Also of a model whose files are lost."""
    return next(
        (name for name in bundles.names(workspace) if name.casefold() == typed.casefold()), None
    )


def dataset_of(workspace: Workspace, name: str) -> str | None:
    """What the model was trained on, if that was here."""
    return bundles.dataset_of(workspace, name)


def trained_here_as(workspace: Workspace, bundle: Bundle) -> str | None:
    """Its own name, or that of the model of which it is an imported copy, if that was made here."""
    for other in [bundle, *lab_models(workspace)]:
        is_same = other.card.head().sha256 == bundle.card.head().sha256
        if is_same and dataset_of(workspace, other.name):
            return other.name
    return None


def activations(workspace: Workspace | None) -> list[str]:
    """The models' names, oldest first, without those rolled back."""
    return bundles.activations(workspace) if workspace else []


def switched_off(workspace: Workspace | None) -> set[str]:
    """The models' names."""
    return set(preferences.get(workspace, Preference.SWITCHED_OFF, [])) if workspace else set()


def active_models(workspace: Workspace | None, instead: str | None = None) -> ActiveModels:
    """The starters under each activation in turn or, with `instead`, under the model named."""
    active = _stacked(workspace, activations(workspace), switched_off(workspace))
    return active.instead(find(workspace, instead)) if instead is not None else active


def once_activated(workspace: Workspace, bundle: Bundle) -> ActiveModels:
    """What `active_models` would be."""
    added = [bundle.name] if _goes_on_top(workspace, bundle) else []
    return _stacked(
        workspace, activations(workspace) + added, switched_off(workspace) - {bundle.name}
    )


def _goes_on_top(workspace: Workspace, bundle: Bundle) -> bool:
    """A starter that is switched on again goes back under the lab's own models."""
    return not (bundle.is_starter and bundle.name in switched_off(workspace))


def _stacked(workspace: Workspace | None, names: list[str], off: set[str]) -> ActiveModels:
    by_name = {bundle.name: bundle for bundle in all_models(workspace)}
    whole = {
        name
        for name in by_name.keys() & names
        if by_name[name].is_starter or (workspace and _is_whole(workspace, name))
    }
    activated = [by_name[name] for name in names if name in whole]
    # An earlier release let one be activated that ranks the poorest first.
    activated = [each for each in activated if direction_of(each.card) is not Direction.WORSE]
    return ActiveModels.of(each for each in [*starters(), *activated] if each.name not in off)


def check_name_is_free(workspace: Workspace, name: str) -> None:
    is_a_starters = any(bundle.name.casefold() == name.casefold() for bundle in starters())
    if is_a_starters or _stored_name(workspace, name):
        raise UserError(
            f'There is already a model "{name}". Models never change: pick another name.'
        )


def add(workspace: Workspace, user: User, contents: Contents, dataset: str | None = None) -> Bundle:
    """Store a bundle, inactive. `dataset` is what it was trained on, if that was here."""
    require(user, Right.RESEARCH)
    card = contents.card
    if card.simulated and not is_demo(workspace):
        raise UserError("This model learned from simulated embryos, so it stays in the demo.")
    with workspace.writing():
        check_name_is_free(workspace, card.name)
        bundle = bundles.add(workspace, contents, dataset)
        action = Action.IMPORTED if dataset is None else Action.TRAINED
        log(workspace, user, action, f"model {card.name}")
    return bundle


def activate(
    workspace: Workspace,
    user: User,
    name: str,
    higher_is_better: bool = False,
    seen: list[str] | None = None,
) -> Bundle:
    """Score with the model from now on, in each slot that it has a head for.

    `higher_is_better` is the user's word for a target whose meaning we cannot tell. It is refused
    if the `activations` are no longer those that the user has `seen`.
    """
    require(user, Right.RESEARCH)
    bundle = find(workspace, name)
    bundle.check_is_whole()
    check_may_rank(bundle, higher_is_better)
    with workspace.writing():
        _check_unchanged(workspace, seen)
        if _goes_on_top(workspace, bundle):
            bundles.add_activation(workspace, bundle.name)
        _keep_switched_off(workspace, switched_off(workspace) - {bundle.name})
        log(workspace, user, Action.ACTIVATED, f"model {bundle.name}")
    return bundle


def _check_unchanged(workspace: Workspace, seen: list[str] | None) -> None:
    if seen is not None and seen != activations(workspace):
        raise OutdatedError


def check_may_rank(bundle: Bundle, higher_is_better: bool) -> None:
    """Refuse one that cannot run here, or that is or may be the wrong way up."""
    bundle.card.check_usable()
    direction, predicts = direction_of(bundle.card), Sides.of_card(bundle.card).in_words
    if direction is Direction.WORSE:
        raise UserError(
            f"{bundle.name} predicts {predicts}, so it would rank the poorest embryo first. Train"
            " it with the positive and the negative value swapped."
        )
    if direction is Direction.UNKNOWN and not higher_is_better:
        raise UserError(
            f"{bundle.name} predicts {predicts}, and its highest score would rank first. If that is"
            " the embryo to transfer, add --higher-is-better."
        )


def switch_off(workspace: Workspace, user: User, typed: str) -> str:
    """Score with the model no longer, until it is activated again. Those under it take over.

    Returns its name.
    """
    require(user, Right.RESEARCH)
    name = _stored_name(workspace, typed) or find(workspace, typed).name
    with workspace.writing():
        _keep_switched_off(workspace, switched_off(workspace) | {name})
        log(workspace, user, Action.SWITCHED_OFF, f"model {name}")
    return name


def _keep_switched_off(workspace: Workspace, names: set[str]) -> None:
    preferences.put(workspace, Preference.SWITCHED_OFF, sorted(names))


def roll_back(workspace: Workspace, user: User, seen: list[str] | None = None) -> str:
    """Undo the latest activation, and return that model's name.

    It is refused if the `activations` are no longer those that the user has `seen`.
    """
    require(user, Right.RESEARCH)
    with workspace.writing():
        _check_unchanged(workspace, seen)
        name = bundles.undo_activation(workspace)
        if name is None:
            raise UserError("Only the starter models are active, so there is nothing to roll back.")
        log(workspace, user, Action.ROLLED_BACK, f"model {name}")
    return name
