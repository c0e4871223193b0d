"""Which of a dataset's patients a model has learned from."""

from embryo_core.models.bundle import Bundle
from embryo_core.records.embryo import Embryo
from embryo_core.services import registry, time_lapses
from embryo_core.storage import bundles
from embryo_core.storage.workspace import Workspace
from embryo_core.training.data.patients import patient_numbers


def patients_and_seen(
    workspace: Workspace, bundle: Bundle, embryos: list[Embryo]
) -> tuple[dict[Embryo, int], set[int]]:
    """Each embryo's patient number, and the numbers of the patients whom the model has seen."""
    trained_on = bundles.trained_on(workspace, registry.trained_here_as(workspace, bundle) or "")
    time_lapses.add_known_events(workspace, trained_on)
    numbers = patient_numbers(embryos + trained_on).tolist()
    patients = dict(zip(embryos, numbers[: len(embryos)], strict=True))
    seen = set(numbers[len(embryos) :])
    seen |= {patients[embryo] for embryo in embryos if bundle.has_seen(embryo.digests)}
    return patients, seen
