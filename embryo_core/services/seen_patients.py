"""Which of a dataset's patients a model has learned from."""

import json

from embryo_core.common import paths
from embryo_core.models.bundle import Bundle
from embryo_core.records.embryo import Embryo
from embryo_core.services import registry, time_lapses
from embryo_core.storage import bundles
from embryo_core.storage.workspace import Workspace
from embryo_core.training.data.patients import patient_numbers

# trained_on.json keeps so many characters of each digest.
SHORT_DIGEST = 10


def patients_and_seen(
    workspace: Workspace, bundle: Bundle, embryos: list[Embryo]
) -> tuple[dict[Embryo, int], set[int]]:
    """Each embryo's patient number, and the numbers of the patients whom the model has seen."""
    trained_on = bundles.trained_on(workspace, registry.trained_here_as(workspace, bundle) or "")
    time_lapses.add_known_events(workspace, trained_on)
    numbers = patient_numbers(embryos + trained_on).tolist()
    patients = dict(zip(embryos, numbers[: len(embryos)], strict=True))
    seen = set(numbers[len(embryos) :])
    if bundle.is_starter:
        public = _public_digests(bundle)
        for embryo in embryos:
            if any(digest[:SHORT_DIGEST] in public for digest in embryo.digests):
                seen.add(patients[embryo])
    return patients, seen


def _public_digests(starter: Bundle) -> set[str]:
    """The short digests of the public pictures that a starter learned from."""
    by_starter = json.loads((paths.shipped("models_store") / "trained_on.json").read_bytes())
    return set(by_starter.get(starter.name, "").split())
