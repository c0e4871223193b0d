"""The lab's own models, what they were trained on, and their activations."""

import shutil
from collections.abc import Iterable

from embryo_core.models.bundle import Bundle, Contents, write_bundle
from embryo_core.records.embryo import Embryo
from embryo_core.storage import embryos
from embryo_core.storage.home import MODELS
from embryo_core.storage.workspace import Workspace, now


def names(workspace: Workspace) -> list[str]:
    """Newest first."""
    return workspace.column("SELECT name FROM models ORDER BY id DESC")


def by_name(workspace: Workspace, name: str) -> Bundle:
    return Bundle.open(workspace.path / MODELS / name)


def dataset_of(workspace: Workspace, name: str) -> str | None:
    """What the model was trained on, if that was here."""
    dataset: str | None = workspace.value("SELECT dataset FROM models WHERE name = ?", name)
    return dataset


def add(workspace: Workspace, contents: Contents, dataset: str | None) -> Bundle:
    """The bundle counts once its row is committed. Until then its folder is litter."""
    with workspace.writing():
        clear_unfinished(workspace)
        workspace.db.execute(
            "INSERT INTO models (name, dataset) VALUES (?, ?)", (contents.card.name, dataset)
        )
        return write_bundle(workspace.folder(MODELS), contents)


def clear_unfinished(workspace: Workspace) -> None:
    """Remove what a killed save left. The write lock keeps a live one from being taken for that."""
    with workspace.writing():
        finished = names(workspace)
        for folder in workspace.folder(MODELS).iterdir():
            if folder.name not in finished and folder.is_dir():
                shutil.rmtree(folder)


def note_trained_on(workspace: Workspace, name: str, used: Iterable[Embryo]) -> None:
    # Through a SELECT, since an embryo may have been erased meanwhile.
    workspace.db.executemany(
        "INSERT INTO trained_on SELECT ?, id FROM embryos WHERE id = ?",
        [(name, embryo.id) for embryo in used],
    )


def trained_on(workspace: Workspace, name: str) -> list[Embryo]:
    """Also those that have since been removed or merged: the model has still seen them."""
    return embryos.where(workspace, "id IN (SELECT embryo FROM trained_on WHERE model = ?)", name)


def activations(workspace: Workspace) -> list[str]:
    """The models' names, oldest first, without those rolled back."""
    return workspace.column("SELECT model FROM activations WHERE NOT undone ORDER BY id")


def add_activation(workspace: Workspace, name: str) -> None:
    workspace.db.execute("INSERT INTO activations (model, at) VALUES (?, ?)", (name, now()))


def undo_activation(workspace: Workspace) -> str | None:
    """Undo the latest, and return its model's name. None if there is none."""
    name: str | None = workspace.value(
        "UPDATE activations SET undone = 1"
        " WHERE id = (SELECT MAX(id) FROM activations WHERE NOT undone) RETURNING model"
    )
    return name
