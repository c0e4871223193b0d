"""Train on a stored dataset, run studies on it, and keep the results."""

import json
from collections import Counter
from typing import TYPE_CHECKING, Any

from embryo_core.models.bundle import Bundle
from embryo_core.records.roles import Right
from embryo_core.services import datasets, registry
from embryo_core.storage.embeddings import StoredEmbeddings
from embryo_core.storage.workspace import Workspace, now
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

    from embryo_core.training.data.selection import Selection

Prediction = tuple[str, int | None, int, int, float]
"""Slot, embryo, patient number, label and score."""


def preview(workspace: Workspace, dataset: str, settings: Settings) -> "Selection":
    """What training would use."""
    from embryo_core.training.data.selection import select

    workspace.require(Right.RESEARCH)
    return select(datasets.members(workspace, dataset, settings.needs_time_lapses), settings)


def train(
    workspace: Workspace, dataset: str, settings: Settings, watch: TrainingProgress
) -> tuple[Bundle, Counter[str]]:
    """Train and store a model, inactive. Returns it, and how many embryos were left out and why."""
    from embryo_core.training.data.selection import check_enough

    registry.check_name_is_free(workspace, settings.name)
    chosen = preview(workspace, dataset, settings)
    check_enough(chosen, settings)
    # Only now, so that a refusal does not wait for torch to load.
    from embryo_core.training import trainer

    trained = trainer.train(chosen, settings, StoredEmbeddings(workspace), watch)
    card = trained.card.model_copy(update={"simulated": workspace.is_demo})
    with workspace.writing() as db:
        bundle = registry.add(workspace, card, trained.heads, dataset.strip())
        db.executemany(
            "INSERT INTO trained_on SELECT ?, id FROM embryos WHERE id = ?",
            [(card.name, e.id) for e in chosen.labels],
        )
        save_predictions(workspace, card.name, "", trained.predictions)
    return bundle, chosen.excluded


def save_predictions(
    workspace: Workspace, model: str, dataset: str, predictions: list[Prediction]
) -> None:
    with workspace.writing() as db:
        db.execute("DELETE FROM predictions WHERE model = ? AND dataset = ?", (model, dataset))
        # An embryo may have been erased meanwhile.
        db.executemany(
            "INSERT INTO predictions SELECT ?1, ?2, ?3, id, ?5, ?6, ?7 FROM embryos WHERE id = ?4",
            [(model, dataset, *row) for row in predictions],
        )


def scores_of(workspace: Workspace, model: str, dataset: str, slot: str) -> "pd.DataFrame":
    """Label and score, by the embryo's row number."""
    import pandas as pd

    query = "SELECT embryo, label, score FROM predictions WHERE (model, dataset, slot) = (?, ?, ?)"
    found = map(tuple, workspace.db.execute(query, (model, dataset, slot)))
    return pd.DataFrame(found, columns=["embryo", "label", slot]).set_index("embryo")


def past_scores(workspace: Workspace, models: dict[str, str]) -> "pd.DataFrame":
    """The training embryos' out-of-fold scores, from the model named for each slot."""
    first, second = (scores_of(workspace, model, "", slot) for slot, model in models.items())
    return first.join(second.drop(columns="label"), how="inner")


def study(
    workspace: Workspace,
    kind: str,
    dataset: str,
    settings: Settings,
    watch: TrainingProgress,
    **options: Any,
) -> dict[str, Any]:
    """Run one of `training.studies.STUDIES` and keep its result."""
    from embryo_core.training.studies.comparisons import STUDIES

    workspace.require(Right.RESEARCH)
    embryos = datasets.members(workspace, dataset, time_lapses=kind == "windows")
    result = STUDIES[kind](embryos, settings, StoredEmbeddings(workspace), watch, **options)
    save_study(workspace, kind, settings.name if kind == "sizes" else "", dataset, result)
    return result


def save_study(
    workspace: Workspace, kind: str, model: str, dataset: str, result: dict[str, Any]
) -> None:
    workspace.db.execute(
        "INSERT INTO studies (kind, model, dataset, at, result) VALUES (?, ?, ?, ?, ?)",
        (kind, model, dataset, now(), json.dumps(result)),
    )


def latest_study(
    workspace: Workspace, kind: str, dataset: str, model: str = ""
) -> dict[str, Any] | None:
    query = (
        "SELECT result FROM studies WHERE (kind, model, dataset) = (?, ?, ?) ORDER BY id DESC"
        " LIMIT 1"
    )
    return next(map(json.loads, workspace.column(query, kind, model, dataset)), None)
