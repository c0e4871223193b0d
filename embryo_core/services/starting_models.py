"""Find the model that a training is to start from."""

from collections.abc import Collection

from embryo_core.common.errors import UserError
from embryo_core.common.text import counted
from embryo_core.models.bundle import Bundle
from embryo_core.records.embryo import Embryo
from embryo_core.services import registry
from embryo_core.services.seen_patients import patients_and_seen
from embryo_core.storage.workspace import Workspace
from embryo_core.training.settings import NO_START, Settings


def named_start(
    workspace: Workspace, settings: Settings, judged: Collection[Embryo]
) -> Bundle | None:
    """The one that the settings name. It must not have seen any patient who is `judged`."""
    if settings.start_from in ("", NO_START):
        return None
    if not settings.borrows:
        raise UserError(
            "A paper's own method starts from nothing. Use viability, fusion, clinical or timings,"
            " and not as published."
        )
    bundle = registry.find(workspace, settings.start_from)
    patients, seen = patients_and_seen(workspace, bundle, list(judged))
    if shared := seen.intersection(patients.values()):
        raise UserError(
            f"{bundle.name} has learned from {counted(len(shared), 'patient')} of this dataset, and"
            " would flatter the new model's figures. Start from another model."
        )
    return bundle
