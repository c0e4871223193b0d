"""Train at the offsets that predict best, and judge the choosing as well as the fit."""

from dataclasses import replace

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UserError
from embryo_core.records.time_lapse import Offset
from embryo_core.records.words import Moment
from embryo_core.training import offsets
from embryo_core.training.data.cases import Cases, picture_input
from embryo_core.training.data.selection import Selection
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings
from embryo_core.training.studies.trials import lightened


class OffsetChooser:
    """For the embryos of a selection, whose order its masks and cases follow."""

    def __init__(
        self, selection: Selection, cases: Cases, settings: Settings, progress: TrainingProgress
    ) -> None:
        self.cases, self.settings, self.progress = cases, lightened(settings), progress
        self.embeddings = offsets.embed_offsets(
            selection.embryos, cases.moments, settings.backbone, progress
        )
        if not self.embeddings:
            raise UserError(
                "Choosing the hours takes time-lapses with a clock, and there are none."
            )
        self.is_recorded = np.array([bool(each.time_lapse) for each in selection.embryos])

    def choose(self, is_test: Array) -> dict[Moment, Offset]:
        """Each moment's best, by the other embryos alone."""
        chosen = {}
        for moment in self.cases.moments:
            attempts = {
                offset: offsets.attempt(
                    self.cases, self.embeddings[offset], is_test, self.settings, self.progress
                )
                for offset in offsets.candidates(moment, self.embeddings)
            }
            if best := offsets.best_of(attempts):
                chosen[moment] = best
        return chosen

    def cut_without(self, is_test: Array) -> Cases:
        """The cases, with their recordings cut where the training fold would have them."""
        features = dict(self.cases.features)
        for moment, offset in self.choose(is_test).items():
            fed = picture_input(moment, self.settings.backbone)
            frames, views = self.embeddings[offset], features[fed].copy()
            repeated = frames[:, np.arange(views.shape[1]) % frames.shape[1]]
            views[self.is_recorded] = repeated[self.is_recorded]
            features[fed] = views
        return replace(self.cases, features=features)
