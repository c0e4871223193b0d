"""Take a sample of stored embryos, and sort their embedded pictures by species and stage."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from zlib import crc32

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.common.progress import Progress
from embryo_core.evaluation.drift import Pictures
from embryo_core.models.active import ActiveModels
from embryo_core.models.encoders import DEFAULT_ENCODER
from embryo_core.records.words import Moment, Species, Stage
from embryo_core.scoring.analysis import PictureAnalysis
from embryo_core.scoring.examination import examine
from embryo_core.storage import embryos
from embryo_core.storage.cache import StoredCache
from embryo_core.storage.in_use import Pictured
from embryo_core.storage.workspace import Workspace
from embryo_core.time_lapse.detection import add_cached_events

MOST_SIBLINGS = 3
# So that a still goes with the stage that it shows, whatever a model would take it for.
OWN_STAGE_ONLY = {moment: [moment] for moment in Moment}


class PictureKind(NamedTuple):
    """Only pictures of one kind are compared."""

    species: Species
    stage: Stage
    """One of the five moments, or eight cells."""

    @property
    def moment(self) -> Moment:
        return Moment.FOUR_CELL if self.stage is Stage.EIGHT_CELL else Moment(self.stage)


@dataclass
class Sample:
    """The usable pictures of a kind, at most one an embryo."""

    features: list[Array] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)
    unusable: int = 0

    @property
    def pictures(self) -> Pictures:
        return Pictures(np.array(self.features), np.array(self.owners))

    @staticmethod
    def joined(several: Iterable["Sample"]) -> "Sample":
        whole = Sample()
        for part in several:
            whole.features += part.features
            whole.owners += part.owners
        return whole

    def without(self, owners: Collection[int]) -> "Sample":
        kept = [place for place, owner in enumerate(self.owners) if owner not in owners]
        return Sample(
            [self.features[place] for place in kept],
            [self.owners[place] for place in kept],
            self.unusable,
        )


def some_of(pictured: Iterable[Pictured], most: int) -> list[Pictured]:
    """Of as many patients as can be. They are much the same each time, and so stay cached."""
    by_owner = defaultdict(list)
    for each in sorted(pictured, key=lambda each: (_lot(each.owner), _lot(each.embryo))):
        by_owner[each.owner].append(each)
    turns = range(MOST_SIBLINGS)
    return [hers[turn] for turn in turns for hers in by_owner.values() if hers[turn:]][:most]


def embedded(
    workspace: Workspace,
    models: ActiveModels,
    sampled: Sequence[Pictured],
    progress: Progress,
    moments: Collection[Moment] = tuple(Moment),
) -> dict[PictureKind, Sample]:
    """The pictures that scoring would take. A time-lapse's events are not looked for anew."""
    cache = StoredCache(workspace)
    owners = {each.embryo: each.owner for each in sampled}
    read = embryos.by_ids(workspace, owners)
    add_cached_events(read, models, cache)
    needs = {
        species: {models.shown_framings(species)[moment]: [DEFAULT_ENCODER] for moment in moments}
        for species in Species
    }
    samples: dict[PictureKind, Sample] = defaultdict(Sample)
    for chunk in examine(read, needs, cache, progress, learned=OWN_STAGE_ONLY):
        for examination in chunk:
            embryo = examination.embryo
            for framing in examination.analyses:
                analysis = examination.chosen(framing)
                stage = _stage(framing.moment, analysis)
                sample = samples[PictureKind(embryo.species_or_human, stage)]
                if analysis:
                    sample.features.append(analysis.for_scoring(DEFAULT_ENCODER))
                    sample.owners.append(owners[embryo.id or 0])
                else:
                    sample.unusable += 1
    return dict(samples)


def _stage(moment: Moment, analysis: PictureAnalysis | None) -> Stage:
    """Days 2 and 3 are one moment, and look too different to stand for each other."""
    if moment is Moment.FOUR_CELL and analysis and analysis.stages:
        early = (Stage.NO_PN, Stage.PN, Stage.TWO_CELL, Stage.FOUR_CELL)
        if sum(analysis.stages.get(stage, 0) for stage in early) < 1 / 2:
            return Stage.EIGHT_CELL
    return Stage(moment)


def _lot(number: int) -> int:
    return crc32(str(number).encode())
