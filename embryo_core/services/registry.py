"""The workspace's models, and which of them are active."""

import shutil
from collections.abc import Mapping
from typing import Any

from embryo_core.common.errors import UserError
from embryo_core.models.bundle import ActiveModels, Bundle, panel_of, starters, write_bundle
from embryo_core.models.card import Card
from embryo_core.records.roles import Right
from embryo_core.records.words import CLINICAL, FUSION, STAGE, Moment
from embryo_core.scoring.ranking import TIERS, Policy
from embryo_core.scoring.scorer import check_usable
from embryo_core.storage.workspace import Workspace, now

MODELS = "models"


def own_models(workspace: Workspace | None) -> list[Bundle]:
    """Newest first."""
    if workspace is None:
        return []
    names = workspace.column("SELECT name FROM models ORDER BY id DESC")
    return [stored(workspace, name) for name in names]


def stored(workspace: Workspace, name: str) -> Bundle:
    return Bundle.open(workspace.path / MODELS / name)


def all_models(workspace: Workspace | None) -> list[Bundle]:
    return own_models(workspace) + starters()


def find(workspace: Workspace | None, name: str) -> Bundle:
    bundles = {bundle.name.casefold(): bundle for bundle in all_models(workspace)}
    if name.casefold() not in bundles:
        raise UserError(
            f'There is no model "{name}". The models are:'
            f" {', '.join(b.name for b in bundles.values())}."
        )
    return bundles[name.casefold()]


def dataset_of(workspace: Workspace, name: str) -> str | None:
    """What the model was trained on, if that was here."""
    return next(iter(workspace.column("SELECT dataset FROM models WHERE name = ?", name)), None)


def activations(workspace: Workspace | None) -> list[str]:
    """Oldest first, without those rolled back."""
    query = "SELECT model FROM activations WHERE NOT undone ORDER BY id"
    return workspace.column(query) if workspace else []


def panel(workspace: Workspace | None) -> ActiveModels:
    bundles = {bundle.name: bundle for bundle in all_models(workspace)}
    return panel_of([*starters(), *(bundles[name] for name in activations(workspace))])


def policy(workspace: Workspace | None) -> Policy:
    if workspace is None:
        return Policy()
    return Policy(workspace.preference("tiers", TIERS), workspace.preference("thresholds", {}))


def chosen_panel(workspace: Workspace | None, name: str | None) -> tuple[ActiveModels, Policy]:
    """The active models, or the named one in place of all that give a score."""
    active, rules = panel(workspace), policy(workspace)
    if name is None:
        return active, rules
    bundle = find(workspace, name)
    if not bundle.card.head().classes:
        active = {place: model for place, model in active.items() if place[1] == STAGE}
    slot = bundle.card.main if bundle.card.main in (FUSION, CLINICAL) else ""
    return active | panel_of([bundle]), Policy(rules.tiers, rules.thresholds, slot)


def overview(workspace: Workspace | None) -> list[dict[str, Any]]:
    """One row a model."""
    active = panel(workspace)
    return [
        {
            "name": card.name,
            "species": str(card.species),
            "recipe": card.recipe,
            "predicts": card.predicts,
            "active_for": " ".join(
                slot for (_, slot), model in active.items() if model.card.name == card.name
            ),
            **{
                name: card.head().figures.get(name)
                for name in ("n", "roc_auc", "accuracy", "brier")
            },
            **dict(
                zip(
                    ("auc_low", "auc_high"),
                    card.head().figures.get("roc_auc_ci", (None, None)),
                    strict=True,
                )
            ),
            "created": card.created,
        }
        for card in (bundle.card for bundle in all_models(workspace))
    ]


def check_name_is_free(workspace: Workspace, name: str) -> None:
    if any(bundle.name.casefold() == name.casefold() for bundle in all_models(workspace)):
        raise UserError(
            f'There is already a model "{name}". Models never change: pick another name.'
        )


def add(
    workspace: Workspace, card: Card, heads: Mapping[str, bytes], dataset: str | None = None
) -> Bundle:
    """Store a bundle, inactive. It counts once its row is committed; until then it is litter."""
    workspace.require(Right.RESEARCH)
    if card.simulated and not workspace.is_demo:
        raise UserError("This model learned from simulated embryos, so it stays in the demo.")
    with workspace.writing() as db:
        check_name_is_free(workspace, card.name)
        clear_unfinished(workspace)
        db.execute("INSERT INTO models (name, dataset) VALUES (?, ?)", (card.name, dataset))
        bundle = write_bundle(workspace.folder(MODELS), card, heads)
        for path in bundle.folder.iterdir():
            path.chmod(0o600)
        workspace.log("imported" if dataset is None else "trained", f"model {card.name}")
    return bundle


def clear_unfinished(workspace: Workspace) -> None:
    """Remove what a killed save left. The write lock keeps a live one from being taken for that."""
    with workspace.writing():
        names = workspace.column("SELECT name FROM models")
        for folder in workspace.folder(MODELS).iterdir():
            if folder.name not in names and folder.is_dir():
                shutil.rmtree(folder)


def activate(workspace: Workspace, name: str) -> Bundle:
    workspace.require(Right.RESEARCH)
    bundle = find(workspace, name)
    check_usable(bundle.card)
    with workspace.writing() as db:
        db.execute("INSERT INTO activations (model, at) VALUES (?, ?)", (bundle.name, now()))
        workspace.log("activated", f"model {bundle.name}")
    return bundle


def roll_back(workspace: Workspace) -> str:
    """Undo the latest activation, and return that model's name."""
    workspace.require(Right.RESEARCH)
    with workspace.writing():
        undone = workspace.column(
            "UPDATE activations SET undone = 1 "
            "WHERE id = (SELECT MAX(id) FROM activations WHERE NOT undone) RETURNING model"
        )
        if not undone:
            raise UserError("Only the starter models are active, so there is nothing to roll back.")
        workspace.log("rolled back", f"model {undone[0]}")
    return str(undone[0])


def threshold_of(workspace: Workspace, card: Card) -> tuple[float | None, str]:
    """The HQB threshold in force, and where it came from."""
    own = policy(workspace).thresholds.get(card.name)
    if own is None or Moment.BLASTOCYST not in card.slots:
        return card.hqb_threshold, card.hqb_source
    return own, f"set by the lab, in place of the model's own {card.hqb_threshold or 0:.2f}"


def summary(workspace: Workspace, bundle: Bundle) -> dict[str, Any]:
    """The main head's out-of-fold figures, with the other heads' and the rivals' beneath."""
    card = bundle.card
    return {
        "model": card.name,
        "dataset": None,
        "population": card.population,
        **card.head().figures,
        "hqb_threshold": threshold_of(workspace, card)[0],
        "early_scores_reorder": bool(card.reordering_moments),
        "slots": {head.slot: head.figures for head in card.heads},
        "comparisons": card.comparisons,
    }


def set_threshold(workspace: Workspace, name: str, threshold: float | None) -> None:
    workspace.require(Right.RESEARCH)
    if threshold is not None and not 0 <= threshold <= 1:
        raise UserError("The threshold is a score from 0 to 1.")
    with workspace.writing():
        thresholds = workspace.preference("thresholds", {}) | {name: threshold}
        workspace.prefer("thresholds", {k: v for k, v in thresholds.items() if v is not None})
        workspace.log("edited", f"HQB threshold of model {name}: {threshold}")


def set_tiers(workspace: Workspace, tiers: Mapping[str, int]) -> None:
    workspace.require(Right.ADMINISTER)
    if tiers.keys() != TIERS.keys() or not all(0 <= tier <= len(TIERS) for tier in tiers.values()):
        raise UserError(
            f"Each PGT result needs a tier from 1 to {len(TIERS)}, or 0 to set it apart."
        )
    with workspace.writing():
        workspace.prefer("tiers", dict(tiers))
        workspace.log("edited", f"genetic tiers: {dict(tiers)}")
