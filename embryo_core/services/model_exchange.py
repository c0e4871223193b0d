"""Models in and out of a workspace."""

import zipfile
from pathlib import Path
from typing import NamedTuple

from embryo_core.common.errors import UserError
from embryo_core.common.files import UNREADABLE, File
from embryo_core.models import archive
from embryo_core.models.bundle import CARD, Bundle, Contents
from embryo_core.models.standalone import standalone
from embryo_core.records.roles import Right, User
from embryo_core.records.words import Slot
from embryo_core.services import registry
from embryo_core.services.access import Action, log, require
from embryo_core.storage.workspace import Workspace
from embryo_core.training.settings import check_model_name

EMLIFE_FAMILY = "emlife"


class ImportedModels(NamedTuple):
    bundles: list[Bundle]
    notes: list[str]


def export_model(
    workspace: Workspace,
    user: User,
    bundle: Bundle,
    single_file: bool = False,
    slot: Slot | None = None,
) -> bytes:
    """The bundle as a ZIP or, with `single_file`, one head from crop to score as ONNX."""
    require(user, Right.RESEARCH)
    if slot and slot not in bundle.card.slots:
        raise UserError(f"{bundle.name} has heads for {', '.join(bundle.card.slots)} only.")
    data = standalone(bundle.model(slot)) if single_file else archive.pack(bundle)
    log(workspace, user, Action.EXPORTED, f"model {bundle.name}")
    return data


def import_model(
    workspace: Workspace,
    user: User,
    source: File | Path,
    name: str | None = None,
    weights: File | Path | None = None,
) -> ImportedModels:
    """Store, inactive, an exported ZIP, a bundle's folder, or eMLife with its `weights`."""
    require(user, Right.RESEARCH)
    if name:
        check_model_name(name)
    notes: list[str] = []
    if isinstance(source, Path) and not source.is_dir():
        source = File.on_disk(source)
    if _is_emlife(source):
        from embryo_core.training import emlife

        found, notes = emlife.convert_given(source, weights, name or EMLIFE_FAMILY)
    elif isinstance(source, File):
        found = [_renamed(archive.unpack(source), name)]
    else:
        found = [_renamed(archive.read_folder(source), name)]
    for contents in found:
        contents.card.check_usable()
    with workspace.writing():
        return ImportedModels(
            [registry.add(workspace, user, contents) for contents in found], notes
        )


def _is_emlife(source: File | Path) -> bool:
    """A folder that is no bundle is taken for it, and so is a ZIP of Keras' files."""
    if isinstance(source, Path):
        return not (source / CARD).is_file()
    try:
        with source.open() as opened:
            return any(name.endswith(".h5") for name in zipfile.ZipFile(opened).namelist())
    except UNREADABLE:
        return False


def _renamed(contents: Contents, name: str | None) -> Contents:
    if not name:
        return contents
    return contents._replace(card=contents.card.model_copy(update={"name": name}))
