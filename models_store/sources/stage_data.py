"""The labelled pictures behind the starter stage model, and their features in other exports."""

import csv
import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.common.files import File
from embryo_core.common.parallel import in_parallel
from embryo_core.imaging.preprocessing import PREPROCESSINGS
from embryo_core.intake.batches import read_batch
from embryo_core.intake.media.pictures import decode
from embryo_core.models.encoders import DEFAULT_ENCODER, ENCODERS, LocatedEmbryo
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.outcomes import Label
from embryo_core.records.words import Species, Stage
from embryo_core.simulation.clinic import annotated_time_lapses
from embryo_core.training.data.cases import Cases, picture_input
from embryo_core.training.data.features import stage_cases
from embryo_core.training.data.selection import Selection
from embryo_core.training.data.stage_labels import (
    LabelledAnalysis,
    LabelledPicture,
    analyse_labelled,
    labelled_pictures,
    thinned,
)
from models_store.sources import stills
from models_store.sources.exports import as_exported
from models_store.sources.stork import EARLY_BLASTOCYST, EXPANDED, expansion_of, stork, stork_a
from models_store.sources.variants import Outlined

STAGE_INPUT = picture_input(None, DEFAULT_ENCODER)
# Beside the picture itself, which is the view that it is tested on.
EXPORTS_A_PICTURE = 19
GENERATED = "synthetic_stages"
DRAWN = "drawn"
DRAWN_EMBRYOS = 6
SIMULATION_SEED = 99
EVERY_DRAWN = 2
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
FULL_EXPANSION = 3
FURTHEST_PLANE = 15

PicturesByEmbryo = dict[str, list[LabelledPicture]]


class StageData(NamedTuple):
    selection: Selection
    cases: Cases
    """Their patients are places among the selection's embryos."""

    def without(self, embryo_id: str) -> "StageData":
        """So that the detector can be tested on that embryo."""
        place = [embryo.key.embryo_id for embryo in self.selection.embryos].index(embryo_id)
        return self._replace(cases=self.cases[self.cases.patients != place])


def gather(data: Path) -> StageData:
    """A generated picture counts as an embryo of its own."""
    pictures = _nantes(data) | _model_labelled(data) | _blastocysts(data) | _cell_counts(data)
    pictures |= _generated(data) | _drawn()
    labelled = analyse_labelled(dict(enumerate(pictures.values())), STAGE_INPUT)
    cases = stage_cases(labelled, np.arange(len(pictures)), STAGE_INPUT)
    views = np.array(list(in_parallel(_views, labelled)))
    labels = {Embryo(Key(embryo_id=name)): Label(True) for name in pictures}
    return StageData(
        Selection(Species.HUMAN, labels, left_out(data)),
        replace(cases, features={STAGE_INPUT: views}),
    )


def left_out(data: Path) -> Counter[str]:
    read = sum(name.startswith(GENERATED) for name in stills.readings())
    return Counter({"generated, with no agreed stage": read - len(_generated(data))})


def _views(labelled: LabelledAnalysis) -> Array:
    """[views, features]."""
    file = labelled.analysis.picture.file.read()
    preprocessing = PREPROCESSINGS[STAGE_INPUT.preprocessing]
    grey = decode(file, preprocessing.working_side)
    original = Outlined(grey, preprocessing.locate(grey)[0])
    rng = np.random.default_rng(len(file))
    exports = [as_exported(original, rng) for _ in range(EXPORTS_A_PICTURE)]
    embryos = [LocatedEmbryo(b"", *view, preprocessing) for view in [original, *exports]]
    return np.concatenate([ENCODERS[STAGE_INPUT.encoder].encode(embryo, 1) for embryo in embryos])


def _generated(data: Path) -> PicturesByEmbryo:
    """Those of which both readings give one stage, which is also that of their folder."""
    readings = {
        name: set(map(_stage_read, rows))
        for name, rows in stills.readings().items()
        if name.startswith(GENERATED)
    }
    pictures = {}
    for name, (stage, *others) in readings.items():
        # The folder of blastocysts holds the early ones too.
        if stage and not others and stage.endswith(Path(name).parent.name):
            pictures[name] = [_labelled(stage, data / name)]
    return pictures


def _drawn() -> PicturesByEmbryo:
    """So that the simulation's recordings, on which people try the product, are read as drawn."""
    embryos = annotated_time_lapses(DRAWN_EMBRYOS, SIMULATION_SEED)
    return {
        f"{DRAWN}/{embryo.key.patient_id}": labelled_pictures(embryo)[::EVERY_DRAWN]
        for embryo in embryos
    }


def _stage_read(row: dict[str, str]) -> Stage | None:
    if row["stage"] == Stage.MORULA:
        return Stage.MORULA
    if row["stage"] == Stage.BLASTOCYST:
        is_full = int(row["expansion"]) >= FULL_EXPANSION
        return Stage.BLASTOCYST if is_full else Stage.EARLY_BLASTOCYST
    return STAGE_OF_CELL_COUNT.get(int(row["cells"] or 0))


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
