"""What moved a score: parts of the picture, clinical factors and timings."""

from collections.abc import Sequence

import cv2
import numpy as np
from cachetools.func import lru_cache

from embryo_core.common.arrays import Array
from embryo_core.common.parallel import in_parallel
from embryo_core.imaging import crop
from embryo_core.intake.media.pictures import decode
from embryo_core.models.encoders import LocatedEmbryo, backbone_of
from embryo_core.models.inputs import FACTORS, MORE_FACTORS, PREDICTORS, TIMED, Input
from embryo_core.models.predictors import Predictors
from embryo_core.records.factors import FACTOR_NAMES
from embryo_core.scoring.analysis import PictureAnalysis
from embryo_core.scoring.results import Result, Score
from embryo_core.scoring.scorer import inputs_of

GRID = 6
# A patch hides its cell's middle fully, and fades out towards the next cell's.
PATCH_STEEPNESS = 2.2
SURE_SCORE = 1 - 1e-5


def heat_map(score: Score, analysis: PictureAnalysis) -> Array | None:
    """How far the logit falls when each part of the crop is smoothed away.

    It is [GRID, GRID], the way up that the picture is. A model that does not see the crop through
    one backbone has none.
    """
    model, preprocessing = score.model, analysis.preprocessing
    if len(model.inputs) > 1 or not model.picture_inputs:
        return None
    (fed,) = model.picture_inputs
    backbone = backbone_of(fed.encoder)
    if backbone is None or analysis.circle is None:
        return None

    data = analysis.picture.file.read()
    grey = decode(data, preprocessing.working_side)
    square = LocatedEmbryo(data, grey, analysis.circle, preprocessing).square(backbone.side)
    whole = crop.normalised(square, preprocessing.crop)
    smooth = cv2.GaussianBlur(whole, (0, 0), backbone.side / (2 * GRID))
    crops = [whole, *(whole + patch * (smooth - whole) for patch in _patches(backbone.side))]
    embeddings = list(in_parallel(lambda one: backbone.embed(one[None].copy()), crops))

    scores = model.run({fed: np.concatenate(embeddings)}).mean(1)
    scores = np.clip(scores, 1 - SURE_SCORE, SURE_SCORE)
    logits = np.log(scores / (1 - scores))
    falls = (logits[0] - logits[1:]).reshape(GRID, GRID)
    return np.rot90(falls, -crop.upright_turns(square, preprocessing.crop))


def contributions(result: Result, score: Score) -> dict[str, float]:
    """For each factor, timing or predictor that the embryo has, the score less that without it."""
    model, card = score.model, score.model.card
    inputs = inputs_of(result, model)
    columns: dict[Input, Sequence[str]] = {
        FACTORS: FACTOR_NAMES,
        MORE_FACTORS: [column.name for column in card.more_factors],
        TIMED: card.timing_columns,
        PREDICTORS: Predictors._fields,
    }
    used = Predictors._fields if model.head.is_estimate else card.factors_used + card.timings_used
    # One row for each that is known, with that one missing: a head then takes its usual value.
    without = {}
    for fed, features in inputs.items():
        names = columns.get(fed, ())
        for index, name in enumerate(names):
            if name in used and np.isfinite(features[index]):
                lacking = features.copy()
                # A factor of words has a column for each.
                lacking[[place for place, other in enumerate(names) if other == name]] = np.nan
                without[name] = {**inputs, fed: lacking}
    if not without:
        return {}
    scores = model.run_each(list(without.values())).mean(1)
    return {name: score.value - float(other) for name, other in zip(without, scores, strict=True)}


@lru_cache(maxsize=4)
def _patches(side: int) -> Array:
    """[GRID × GRID, side, side]: how much of each pixel each patch hides."""
    y, x = (np.mgrid[:side, :side] + 0.5) / side * GRID - 0.5
    distances = np.array(
        [np.hypot(x - column, y - row) for row in range(GRID) for column in range(GRID)]
    )
    return np.clip(PATCH_STEEPNESS * (1 - distances), 0, 1).astype(np.float32)
