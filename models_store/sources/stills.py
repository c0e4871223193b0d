"""The model-labelled stills, and their features in other poses and optics.

A model read each picture twice by the Istanbul criteria, at full size and without its name. The two
readings did not see each other, and only what they agree on is kept.
"""

import csv
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.common.parallel import in_parallel
from embryo_core.imaging.preprocessing import DEFAULT_PREPROCESSING
from embryo_core.intake.media.pictures import decode
from embryo_core.models.backbones import BACKBONES
from embryo_core.models.encoders import DEFAULT_ENCODER, ENCODERS, LocatedEmbryo
from embryo_core.records.grades import letter_value
from embryo_core.records.words import Stage
from models_store.sources.variants import Outlined, in_other_optics

LABELS = Path(__file__).with_name("model_labelled_stills.csv")
STAGES = {
    "one_cell": Stage.PN,
    "two_cell": Stage.TWO_CELL,
    "cleavage": Stage.EIGHT_CELL,
    "morula": Stage.MORULA,
    "blastocyst": Stage.BLASTOCYST,
}
MOST_CELLS_OF_FOUR = 5
# Nantes' licence is not permissive. With the other two, it gives real pictures to check on.
LEFT_OUT = ("nantes", "stork_a", "kromp")
BACKBONE = BACKBONES[DEFAULT_ENCODER]
PLAIN_VIEWS = 2
OTHER_OPTICS = 10


class Still(NamedTuple):
    """What both readings say of a picture. Each number is their mean."""

    path: Path
    source: str
    stage: Stage
    quality: float | None
    """From 1 to 5, the best, within its stage."""
    expansion: float | None
    icm: float | None
    """A is 1."""
    te: float | None

    @property
    def is_left_out(self) -> bool:
        return self.source.startswith(LEFT_OUT)

    @property
    def is_generated(self) -> bool:
        return self.source == "synthetic_stages"


def readings() -> dict[str, list[dict[str, str]]]:
    """Each picture's two rows, by its path among the public data."""
    by_picture = defaultdict(list)
    for row in csv.DictReader(LABELS.read_text().splitlines()):
        by_picture[row["picture"]].append(row)
    return by_picture


def labelled_stills(data: Path) -> list[Still]:
    """Those whose two readings give the same stage."""
    return [
        _still(data, first, second)
        for first, second in readings().values()
        if first["stage"] == second["stage"] and first["stage"] in STAGES
    ]


def views_of(files: Sequence[bytes]) -> Array:
    """[pictures, views, features]. The first view is the one that scoring takes."""
    return np.array(list(in_parallel(_views, files)))


def _still(data: Path, first: dict[str, str], second: dict[str, str]) -> Still:
    def agreed(column: str, most_apart: float) -> float | None:
        texts = first[column], second[column]
        if not all(texts):
            return None
        values = [float(text) if text.isdigit() else letter_value(text) for text in texts]
        return fmean(values) if abs(values[0] - values[1]) <= most_apart else None

    stage = STAGES[first["stage"]]
    cells = agreed("cells", 1)
    if stage is Stage.EIGHT_CELL and cells and cells <= MOST_CELLS_OF_FOUR:
        stage = Stage.FOUR_CELL
    return Still(
        path=data / first["picture"],
        source=first["picture"].partition("/")[0],
        stage=stage,
        quality=agreed("quality", 1),
        expansion=agreed("expansion", 1),
        icm=agreed("icm", 0),
        te=agreed("te", 0),
    )


@cache
def _views(file: bytes) -> Array:
    encoder = ENCODERS[DEFAULT_ENCODER]
    rng = np.random.default_rng(len(file))
    grey = decode(file, DEFAULT_PREPROCESSING.working_side)
    original = Outlined(grey, DEFAULT_PREPROCESSING.locate(grey)[0])
    views = list(encoder.encode(LocatedEmbryo(file, *original, DEFAULT_PREPROCESSING), PLAIN_VIEWS))
    for _ in range(OTHER_OPTICS):
        variant = LocatedEmbryo(b"", *in_other_optics(original, rng), DEFAULT_PREPROCESSING)
        posed = np.rot90(variant.crop(BACKBONE.side), int(rng.integers(4)))[:: rng.choice([1, -1])]
        views += list(BACKBONE.embed(posed[None].copy()))
    return np.array(views)
