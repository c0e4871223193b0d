"""What the demo's steps do, through the same services as a real clinic.

Somebody may be using the demo meanwhile, so each leaves alone what they have done.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from embryo_core.records.decision import Confirmation, ShownRow
from embryo_core.records.embryo import Batch, Embryo
from embryo_core.records.roles import User
from embryo_core.records.words import Fate
from embryo_core.scoring.results import Result
from embryo_core.services import (
    archiving,
    datasets,
    decisions,
    importing,
    ranking,
    registry,
    studies,
)
from embryo_core.storage.workspace import Workspace
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings
from embryo_core.training.studies.results import StudyKind


@dataclass(frozen=True)
class Builder:
    demo: Workspace
    user: User
    progress: TrainingProgress
    row_of: Callable[[Result], ShownRow]
    """Gives an embryo's line of the ranking, for a decision."""
    transfers: int
    """How many plain ones the past has. The other datasets are in proportion."""

    def store(self, embryos: list[Embryo], dataset: str, is_archive: bool = False) -> None:
        """Those that a stopped build has not stored already. Their dates may have moved since."""
        stored = {embryo.key for embryo in self._members(dataset)}
        batch = Batch([embryo for embryo in embryos if embryo.key not in stored])
        if not batch.embryos:
            return
        models, progress = registry.active_models(self.demo), self.progress.progress
        imported = importing.import_batch(
            self.demo, self.user, models, batch, dataset, progress, find_events=False
        )
        if imported.act:
            archiving.set_archive(self.demo, self.user, imported.act, is_archive)

    def rank(self, dataset: str) -> None:
        """So that no page has to wait for it."""
        self._ranked(self._members(dataset))

    def transfer_the_first(self, patient: str, dataset: str) -> None:
        cohort = [each for each in self._members(dataset) if each.key.patient_id == patient]
        if not cohort or any(embryo.fate for embryo in cohort):
            return
        results = self._ranked(cohort)
        shown = {result: self.row_of(result) for result in results}
        said = Confirmation("Single fresh transfer.")
        decisions.decide(self.demo, self.user, shown, results[:1], Fate.TRANSFERRED, said)

    def find_events(self, dataset: str) -> None:
        if self._has(dataset):
            datasets.members_with_events(self.demo, self.user, dataset, self.progress.progress)

    def train(self, dataset: str, settings: Settings) -> None:
        # The first page has no need of it.
        from embryo_core.services import training

        if self._has(dataset) and settings.name not in self._models():
            training.train(self.demo, self.user, dataset, settings, self.progress)

    def activate(self, names: Collection[str], own: Collection[str]) -> None:
        """Unless a user has activated a model that is not among the demo's `own`."""
        with self.demo.writing():
            activated = registry.activations(self.demo)
            if not set(activated) <= set(own):
                return
            settled = {*activated, *registry.switched_off(self.demo)}
            for name in names:
                if name in self._models() and name not in settled:
                    registry.activate(self.demo, self.user, name)

    def study(
        self, kind: StudyKind, dataset: str, settings: Settings, recipes: Collection[str] = ()
    ) -> None:
        """Unless a user has run one, which this would hide."""
        plan = studies.StudyPlan(
            study=kind, dataset=dataset, settings=settings, recipes=list(recipes)
        )
        if self._has(dataset) and not studies.latest(self.demo, self.user, plan):
            studies.run(self.demo, self.user, plan, self.progress)

    def evaluate(self, name: str, dataset: str) -> None:
        from embryo_core.services import evaluating

        if self._has(dataset) and name in self._models():
            bundle = registry.find(self.demo, name)
            progress = self.progress.progress
            evaluating.evaluate(self.demo, self.user, bundle, dataset, progress=progress)

    def _has(self, dataset: str) -> bool:
        """A user may have renamed it, or undone its upload."""
        return dataset in datasets.sizes(self.demo)

    def _members(self, dataset: str) -> list[Embryo]:
        return datasets.members(self.demo, self.user, dataset) if self._has(dataset) else []

    def _models(self) -> list[str]:
        return [bundle.name for bundle in registry.lab_models(self.demo)]

    def _ranked(self, embryos: list[Embryo]) -> list[Result]:
        models = registry.active_models(self.demo)
        return ranking.rank(self.demo, self.user, models, embryos, self.progress.progress)
