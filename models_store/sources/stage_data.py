"""The labelled frames behind the starter stage model."""

import csv
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from embryo_core.common.files import File
from embryo_core.intake.batches import read_batch
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.outcomes import Label
from embryo_core.records.words import Species, Stage
from embryo_core.training.data.cases import Cases, picture_input
from embryo_core.training.data.features import stage_cases
from embryo_core.training.data.selection import Selection
from embryo_core.training.data.stage_labels import (
    LabelledPicture,
    analyse_labelled,
    labelled_pictures,
    thinned,
)
from models_store.sources.stork import EARLY_BLASTOCYST, EXPANDED, expansion_of, stork, stork_a

# On the int8 encoder it is right less often, and misses events in sparse recordings.
STAGE_INPUT = picture_input(None, "dinov2")
# For frames with no labels, or whose published ones lag the pictures.
MODEL_LABELLED = Path(__file__).with_name("model_labelled_stages.csv")
STAGE_OF_CELL_COUNT = {
    2: Stage.TWO_CELL,
    3: Stage.FOUR_CELL,
    4: Stage.FOUR_CELL,
    **dict.fromkeys(range(5, 9), Stage.EIGHT_CELL),
}
STAGE_OF_EXPANSION: dict[float, Stage] = {
    EARLY_BLASTOCYST: Stage.EARLY_BLASTOCYST,
    EXPANDED: Stage.BLASTOCYST,
}
FURTHEST_PLANE = 15

PicturesByEmbryo = dict[str, list[LabelledPicture]]


class StageData(NamedTuple):
    selection: Selection
    cases: Cases


def gather(data: Path, without: str = "") -> StageData:
    """`without` names an embryo to leave out, so that the detector can be tested on it."""
    pictures = _nantes(data) | _model_labelled(data) | _blastocysts(data) | _cell_counts(data)
    pictures.pop(without, None)
    labelled = analyse_labelled(dict(enumerate(pictures.values())), STAGE_INPUT)
    labels = {Embryo(Key(embryo_id=name)): Label(True) for name in pictures}
    return StageData(
        Selection(Species.HUMAN, labels),
        stage_cases(labelled, np.arange(len(pictures)), STAGE_INPUT),
    )


def _nantes(data: Path) -> PicturesByEmbryo:
    embryos = read_batch([data / "nantes"], archive_tables=True).embryos
    return {embryo.key.embryo_id: labelled_pictures(embryo) for embryo in embryos}


def _model_labelled(data: Path) -> PicturesByEmbryo:
    """Each row of the table gives a stage to a run of one embryo's frames."""
    frames: dict[tuple[str, Stage], dict[int, Path]] = defaultdict(dict)
    for row in csv.DictReader(MODEL_LABELLED.read_text().splitlines()):
        for path in data.glob(f"nantes*/**/{row['embryo']}/*"):
            number = int(re.findall(r"\d+", path.stem)[-1])
            if int(row["first"]) <= number <= int(row["last"]):
                frames[row["embryo"], Stage(row["stage"])][number] = path
    pictures: PicturesByEmbryo = defaultdict(list)
    for (embryo, stage), paths in frames.items():
        pictures[embryo] += [_labelled(stage, paths[number]) for number in thinned(paths)]
    return pictures


def _blastocysts(data: Path) -> PicturesByEmbryo:
    pictures = {}
    for embryo in stork(data) + stork_a(data):
        if stage := STAGE_OF_EXPANSION.get(expansion_of(embryo)):
            pictures[embryo.key.embryo_id] = [
                LabelledPicture(stage, picture)
                for picture in embryo.pictures
                if abs(picture.plane or 0) <= FURTHEST_PLANE
            ]
    return pictures


def _cell_counts(data: Path) -> PicturesByEmbryo:
    """A file's name begins with its number of cells."""
    return {
        str(path.relative_to(data)): [_labelled(STAGE_OF_CELL_COUNT[int(path.name[0])], path)]
        for path in sorted(data.glob("cell_counts/*/[2-8]*"))
    }


def _labelled(stage: Stage, path: Path) -> LabelledPicture:
    return LabelledPicture(stage, Picture(File.on_disk(path)))
