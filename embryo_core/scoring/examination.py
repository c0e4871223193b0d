"""Pick and embed each embryo's best usable pictures. Training and scoring both come this way."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from embryo_core.common.progress import Progress, part_of, unwatched
from embryo_core.imaging.preprocessing import PREPROCESSINGS
from embryo_core.models.inputs import Framing
from embryo_core.records.embryo import Embryo, Picture, best_first
from embryo_core.records.words import Species
from embryo_core.scoring.analysis import (
    AnalysisCache,
    PictureAnalysis,
    PictureRequest,
    analyse,
    is_cached,
)
from embryo_core.scoring.staging import LearnedStages, Staged, shown_moment, stage_stills
from embryo_core.time_lapse.moments import FrameCache, moment_pictures, uncut_frames

CHUNK = 256
"""So many embryos' pictures are held in memory at once."""

Needs = Mapping[Species, Mapping[Framing, Collection[str]]]
"""For each species, the pictures to look at and the encoders to run on each."""


class PictureCache(AnalysisCache, FrameCache, Protocol):
    """Keeps cut frames, inspections and embeddings."""


@dataclass(eq=False)
class Examination:
    """The analyses of one embryo's pictures."""

    embryo: Embryo
    analyses: dict[Framing, list[PictureAnalysis]] = field(default_factory=dict)
    """For each framing that it has pictures for, all of them, best for scoring first."""

    def chosen(self, framing: Framing) -> PictureAnalysis | None:
        """The first usable picture of the framing, which is the one that was embedded."""
        analyses = self.analyses.get(framing, ())
        return next((analysis for analysis in analyses if analysis.is_usable), None)


@dataclass
class _Candidates:
    """The pictures that could serve one embryo for one framing, best first."""

    examination: Examination
    framing: Framing
    encoders: Collection[str]
    pictures: list[Picture]


def examine(
    embryos: Sequence[Embryo],
    needs: Needs,
    cache: PictureCache | None = None,
    progress: Progress = unwatched,
    training: bool = False,
    learned: LearnedStages | None = None,
) -> Iterator[list[Examination]]:
    """The embryos' examinations in order, a chunk at a time. Recordings must have their events.

    With `learned`, a human still may be taken as the moment that it shows. Without, each stays as
    it is filed.
    """
    for start in range(0, len(embryos), CHUNK):
        chunk = embryos[start : start + CHUNK]
        chunk_progress = part_of(progress, start, len(chunk), len(embryos))
        staged = stage_stills(
            chunk, needs.get(Species.HUMAN, {}), cache, chunk_progress, training, learned
        )
        examinations = [Examination(embryo) for embryo in chunk]
        candidates: list[_Candidates] = []
        for done, examination in enumerate(examinations, start):
            cutting = partial(progress, "Reading time-lapses", done, len(embryos))
            embryo = examination.embryo
            wanted = needs[embryo.species_or_human]
            stills = [staged.stills.get(still, still) for still in embryo.pictures]
            frames = moment_pictures(embryo, wanted, cache, cutting)
            candidates += _candidates(examination, wanted, stills, frames)
        _analyse_best_usable(candidates, staged, cache, chunk_progress, training)
        yield examinations


def pictures_to_do(embryos: Sequence[Embryo], needs: Needs, cache: PictureCache) -> int:
    """About how many pictures `examine` would have to cut or embed."""
    count = 0
    for embryo in embryos:
        wanted = needs[embryo.species_or_human]
        uncut = uncut_frames(embryo, wanted, cache)
        frames = {} if uncut else moment_pictures(embryo, wanted, cache)
        count += uncut
        for line in _candidates(Examination(embryo), wanted, embryo.pictures, frames):
            preprocessing = PREPROCESSINGS[line.framing.preprocessing]
            if not is_cached(PictureRequest(line.pictures[0], line.encoders, preprocessing), cache):
                count += 1
    return count


def _candidates(
    examination: Examination,
    wanted: Mapping[Framing, Collection[str]],
    stills: Sequence[Picture],
    frames: Mapping[Framing, Picture],
) -> Iterator[_Candidates]:
    for framing, encoders in wanted.items():
        pictures = [still for still in stills if still.moment is framing.moment]
        if framing in frames:
            pictures.append(frames[framing])
        if pictures:
            yield _Candidates(examination, framing, encoders, best_first(pictures))


def _analyse_best_usable(
    candidates: list[_Candidates],
    staged: Staged,
    cache: PictureCache | None,
    progress: Progress,
    training: bool,
) -> None:
    """Every picture is inspected. The first is embedded, and the next only if that is refused."""
    # Two framings that differ only in their offset share a still, which is analysed once.
    encoders: dict[tuple[Picture, str], set[str]] = defaultdict(set)
    analyses = staged.analyses

    def key(line: _Candidates, picture: Picture) -> tuple[Picture, str]:
        return picture, line.framing.preprocessing

    due = [key(line, picture) for line in candidates for picture in line.pictures]
    waiting, choice = candidates, 0
    while waiting:
        for line in waiting:
            encoders[key(line, line.pictures[choice])].update(line.encoders)
        due = list(dict.fromkeys(due))
        requests = [
            PictureRequest(
                picture,
                encoders[picture, name],
                PREPROCESSINGS[name],
                analyses.get((picture, name)),
            )
            for picture, name in due
        ]
        analyses.update(zip(due, analyse(requests, cache, progress, training), strict=True))
        waiting = [
            line
            for line in waiting
            if analyses[key(line, line.pictures[choice])].fault and line.pictures[choice + 1 :]
        ]
        choice += 1
        due = [key(line, line.pictures[choice]) for line in waiting]

    for (picture, _), analysis in analyses.items():
        analysis.shows = staged.shows.get(picture)
    for line in candidates:
        of_line = [analyses[key(line, picture)] for picture in line.pictures]
        line.examination.analyses[line.framing] = of_line
        embryo = line.examination.embryo
        for analysis in of_line:
            is_frame = analysis.picture.from_time_lapse
            if is_frame and analysis.stages and embryo.species_or_human is Species.HUMAN:
                analysis.shows = shown_moment(analysis.stages, analysis.picture, embryo)
