"""Models in and out of a workspace."""

from pathlib import Path

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.models import archive
from embryo_core.models.bundle import CARD, Bundle
from embryo_core.models.card import Card
from embryo_core.models.standalone import standalone
from embryo_core.records.roles import Right
from embryo_core.scoring.scorer import check_usable
from embryo_core.services import registry
from embryo_core.storage.workspace import Workspace
from embryo_core.training.settings import Settings


def export_model(
    workspace: Workspace, bundle: Bundle, single_file: bool = False, slot: str | None = None
) -> bytes:
    workspace.require(Right.RESEARCH)
    if slot and slot not in bundle.card.slots:
        raise UserError(f"{bundle.name} has heads for {', '.join(bundle.card.slots)} only.")
    data = standalone(bundle, slot) if single_file else archive.pack(bundle)
    workspace.log("exported", f"model {bundle.name}")
    return data


def import_model(
    workspace: Workspace, source: File | Path, name: str | None = None, weights: Path | None = None
) -> tuple[list[Bundle], list[str]]:
    """From an exported ZIP, a bundle's folder or a copy of eMLife.

    Returns the bundles, and notes.
    """
    workspace.require(Right.RESEARCH)
    notes: list[str] = []
    if isinstance(source, File) or not source.is_dir():
        found = [archive.unpack(source if isinstance(source, File) else File.on_disk(source))]
    elif (source / CARD).is_file():
        found = [archive.read_folder(source)]
    else:
        from embryo_core.training import emlife

        found, name = (
            emlife.convert(source, weights, Settings(name=name or "emlife").name, notes),
            None,
        )
    with workspace.writing():
        return [
            registry.add(workspace, _checked(card, name), heads) for card, heads in found
        ], notes


def _checked(card: Card, name: str | None) -> Card:
    check_usable(card)
    return card.model_copy(update={"name": Settings(name=name).name}) if name else card
