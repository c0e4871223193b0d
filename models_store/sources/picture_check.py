"""Fit the check that tells an embryo from other things.

It learns from permissively licensed pictures only, since every score passes through it. The
Nantes frames and the Kromp pictures are kept out, to test it on.
"""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from embryo_core.common.arrays import Array
from embryo_core.common.parallel import in_parallel
from embryo_core.imaging.preprocessing import DEFAULT_PREPROCESSING
from embryo_core.intake.media.pictures import decode
from embryo_core.models.encoders import ENCODERS, LocatedEmbryo
from embryo_core.models.picture_check import CHECKED_ENCODERS, PictureCheck, weights_path
from embryo_core.simulation.clinic import past_transfers
from models_store.sources.variants import Outlined, in_other_optics, other_things


class Source(NamedTuple):
    """One kind of embryo picture in the public data."""

    pattern: str
    shows_blastocysts: bool
    variants: int
    """How many to draw from it."""


SOURCES = (
    Source("stork*/**/*.jpg", shows_blastocysts=True, variants=300),
    Source("bovine/images/*.jpg", shows_blastocysts=True, variants=200),
    Source("cell_counts/*/[2-8]*", shows_blastocysts=False, variants=300),
    Source("cell_counts/*/1*", shows_blastocysts=False, variants=100),
    Source("hour_stamp/*.JPG", shows_blastocysts=False, variants=60),
    Source("synthetic_stages/*_cell/*", shows_blastocysts=False, variants=150),
    Source("synthetic_stages/morula/*", shows_blastocysts=False, variants=100),
    Source("synthetic_stages/blastocyst/*", shows_blastocysts=True, variants=100),
)
SIMULATED_TRANSFERS = 16
SIMULATION_SEED = 99
# A picture must be at least this like one kind of embryo picture, by cosine.
LEAST_LIKENESS = {"dinov2": 0.5, "dinov2_int8": 0.75, "mobilenetv2": 0.45}
# scikit-learn's C.
INVERSE_PENALTY = 50
MOST_ITERATIONS = 1000


class Example(NamedTuple):
    picture: Outlined
    is_embryo: bool
    source: Source | None = None
    """None for what is drawn or no embryo."""


def build(data: Path) -> None:
    """Write the weights that a checked encoder lacks. Released models rely on the others."""
    examples = _examples(data)
    for encoder in CHECKED_ENCODERS:
        path = weights_path(encoder, DEFAULT_PREPROCESSING)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            np.savez(path, **asdict(_fit(encoder, examples)))


def _examples(data: Path) -> list[Example]:
    rng = np.random.default_rng(0)
    examples = []
    blastocysts = []
    for source in SOURCES:
        paths = sorted(data.glob(source.pattern))
        for index in rng.integers(len(paths), size=source.variants):
            original = _outlined(_read(paths[index].read_bytes()))
            examples.append(Example(in_other_optics(original, rng), is_embryo=True, source=source))
            if source.shows_blastocysts:
                blastocysts.append(original)
    # Drawn embryos count as embryos, so that the demo runs through this very check.
    for embryo in past_transfers(SIMULATED_TRANSFERS, seed=SIMULATION_SEED):
        for picture in embryo.pictures:
            examples.append(Example(_outlined(_read(picture.file.read())), is_embryo=True))
    for grey in other_things(blastocysts, rng):
        examples.append(Example(_outlined(grey), is_embryo=False))
    return examples


def _read(file: bytes) -> Array:
    return decode(file, DEFAULT_PREPROCESSING.working_side)


def _outlined(grey: Array) -> Outlined:
    return Outlined(grey, DEFAULT_PREPROCESSING.locate(grey)[0])


def _fit(encoder: str, examples: list[Example]) -> PictureCheck:
    units = _unit_rows(np.array(list(in_parallel(partial(_embedding, encoder), examples))))
    centres = [
        units[[example.source == source for example in examples]].mean(0) for source in SOURCES
    ]
    offsets = np.full(len(SOURCES), -LEAST_LIKENESS[encoder])
    return PictureCheck(
        embryo=_separating_line(units, [example.is_embryo for example in examples]),
        typical=np.column_stack([_unit_rows(np.array(centres)), offsets]).astype(np.float32),
    )


def _embedding(encoder: str, example: Example) -> Array:
    """[features], as scoring has it."""
    embryo = LocatedEmbryo(b"", *example.picture, DEFAULT_PREPROCESSING)
    return np.asarray(ENCODERS[encoder].encode(embryo, ENCODERS[encoder].scoring_views).mean(0))


def _unit_rows(rows: Array) -> Array:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def _separating_line(units: Array, labels: list[bool]) -> Array:
    """[features + 1]: a logistic regression's weights, and then its offset."""
    regression = LogisticRegression(
        C=INVERSE_PENALTY, class_weight="balanced", max_iter=MOST_ITERATIONS
    ).fit(units, labels)
    return np.append(regression.coef_[0], regression.intercept_[0]).astype(np.float32)
