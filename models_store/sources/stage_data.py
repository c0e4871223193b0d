"""The labelled frames behind the starter stage model."""

import csv
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from embryo_core.common.files import File
from embryo_core.intake.batches import read_batch
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.grades import part_value
from embryo_core.records.outcomes import Label
from embryo_core.records.words import Species
from embryo_core.scoring.analysis import look_at
from embryo_core.training.data.cases import Cases
from embryo_core.training.data.features import stage_cases
from embryo_core.training.data.selection import Selection
from embryo_core.training.data.stage_labels import labelled_pictures, thinned

# Model-labelled: for frames with no labels, or whose published ones lag the pictures.
MODEL_LABELLED = Path(__file__).with_name("model_labelled_stages.csv")
CELL_COUNTS = {
    2: "two_cell",
    3: "four_cell",
    4: "four_cell",
    **dict.fromkeys(range(5, 9), "eight_cell"),
}

Labelled = dict[str, list[tuple[str, Picture]]]


def _model_labelled(data: Path) -> Labelled:
    frames: dict[tuple[str, str], dict[int, Path]] = defaultdict(dict)
    for row in csv.DictReader(MODEL_LABELLED.read_text().splitlines()):
        for path in data.glob(f"nantes*/**/{row['embryo']}/*"):
            if (
                int(row["first"])
                <= (number := int(re.findall(r"\d+", path.stem)[-1]))
                <= int(row["last"])
            ):
                frames[row["embryo"], row["stage"]][number] = path
    labelled: Labelled = defaultdict(list)
    for (embryo, stage), paths in frames.items():
        labelled[embryo] += [(stage, Picture(File.on_disk(paths[n]))) for n in thinned(list(paths))]
    return labelled


def gather(data: Path, without: str = "") -> tuple[Selection, Cases]:
    """`without` names an embryo to leave out, so that the detector can be tested on it."""
    nantes = read_batch([data / "nantes"], archive_tables=True).embryos
    labelled = {
        embryo.key.embryo_id: labelled_pictures(embryo) for embryo in nantes
    } | _model_labelled(data)
    sheet = data / "stork_a/test-samples.xlsx"
    for embryo in (
        read_batch([data / "stork"]).embryos + read_batch([data / "stork_a/images"], sheet).embryos
    ):
        expansion = part_value(embryo.facts, "expansion") or 0
        if expansion in (1, 3):
            stage = "blastocyst" if expansion == 3 else "early_blastocyst"
            labelled[embryo.key.embryo_id] = [
                (stage, p) for p in embryo.pictures if abs(p.plane or 0) <= 15
            ]
    for path in sorted(data.glob("cell_counts/*/[2-8]*")):
        labelled[str(path.relative_to(data))] = [
            (CELL_COUNTS[int(path.name[0])], Picture(File.on_disk(path)))
        ]
    labelled.pop(without, None)
    pairs = [(index, *pair) for index, own in enumerate(labelled.values()) for pair in own]
    looks = look_at([(picture, ["dinov2"]) for *_, picture in pairs], training=True)
    found = [
        (index, stage, look)
        for (index, stage, _), look in zip(pairs, looks, strict=True)
        if not look.refusal
    ]
    chosen = Selection(
        Species.HUMAN, {Embryo(Key(embryo_id=name)): Label(True) for name in labelled}
    )
    return chosen, stage_cases(found, np.arange(len(labelled)), "dinov2")
