"""What models said of stored embryos that they had not learned from."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from embryo_core.evaluation.predictions import Prediction
from embryo_core.records.words import Slot
from embryo_core.storage.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

OUT_OF_FOLD = ""
"""In place of a dataset: the model's own training embryos, each from the fold that left it out."""


class Trial(NamedTuple):
    """A model, on one set of embryos."""

    model: str
    dataset: str = OUT_OF_FOLD


def replace(workspace: Workspace, trial: Trial, predictions: Iterable[Prediction]) -> None:
    with workspace.writing():
        workspace.db.execute("DELETE FROM predictions WHERE model = ? AND dataset = ?", trial)
        # Through a SELECT, since an embryo may have been erased meanwhile.
        workspace.db.executemany(
            "INSERT INTO predictions SELECT :model, :dataset, :slot, id, :patient, :label, :score"
            " FROM embryos WHERE id = :embryo",
            [trial._asdict() | prediction._asdict() for prediction in predictions],
        )


def table(workspace: Workspace, trial: Trial, slot: Slot | None = None) -> "pd.DataFrame":
    """One row for each embryo and slot, or for the one slot, with the fields of `Prediction`."""
    import pandas as pd

    query = "SELECT slot, embryo, patient, label, score FROM predictions"
    if slot:
        rows = workspace.db.execute(
            f"{query} WHERE (model, dataset, slot) = (?, ?, ?)", (*trial, slot)
        )
    else:
        rows = workspace.db.execute(f"{query} WHERE (model, dataset) = (?, ?)", trial)
    return pd.DataFrame(map(tuple, rows), columns=Prediction._fields)


def overlap(workspace: Workspace, trial: Trial, other: Trial, others_slot: Slot) -> bool:
    """Whether the two have scored any embryo in common."""
    query = (
        "SELECT 1 FROM predictions a JOIN predictions b USING (embryo)"
        " WHERE (a.model, a.dataset) = (?, ?) AND (b.model, b.dataset, b.slot) = (?, ?, ?) LIMIT 1"
    )
    return bool(workspace.value(query, *trial, *other, others_slot))
