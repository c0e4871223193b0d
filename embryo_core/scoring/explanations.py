"""What moved a score: parts of the picture, and clinical factors."""

from functools import cache

import cv2
import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.common.parallel import in_parallel
from embryo_core.imaging import crop
from embryo_core.intake.media.pictures import decode
from embryo_core.models.card import FACTORS
from embryo_core.models.encoders import ENCODERS, LocatedEmbryo, embed_crops
from embryo_core.records.factors import FACTOR_NAMES
from embryo_core.scoring.analysis import PictureAnalysis
from embryo_core.scoring.results import Result, Score
from embryo_core.scoring.scorer import inputs_of

GRID = 6


@cache
def _patches(side: int) -> Array:
    y, x = (np.mgrid[:side, :side] + 0.5) / side * GRID - 0.5
    away = np.array(
        [np.hypot(x - column, y - row) for row in range(GRID) for column in range(GRID)]
    )
    return np.clip(2.2 - 2.2 * away, 0, 1).astype(np.float32)


def heat_map(score: Score, look: PictureAnalysis) -> Array | None:
    """How far the logit falls when each part of the crop is smoothed away, as [GRID, GRID] the
    way up that the picture is. None for a model that does not see the crop through one backbone."""
    name, *others = score.model.head.inputs
    backbone = ENCODERS[name.rpartition(".")[2]].backbone if name != FACTORS else None
    if others or not (backbone and look.circle):
        return None
    data = look.picture.file.read()
    square = LocatedEmbryo(data, decode(data), look.circle).square(backbone.side)
    whole = crop.normalised(square)
    smooth = cv2.GaussianBlur(whole, (0, 0), backbone.side / 12)
    hidden = [whole, *(whole + patch * (smooth - whole) for patch in _patches(backbone.side))]
    features = np.concatenate(
        list(in_parallel(lambda one: embed_crops(backbone, one[None].copy()), hidden))
    )
    scores = np.clip(score.model.run({name: features}).mean(1), 1e-5, 1 - 1e-5)
    logits = np.log(scores / (1 - scores))
    return np.rot90((logits[0] - logits[1:]).reshape(GRID, GRID), -crop.upright_turns(square))


def contributions(result: Result, score: Score) -> dict[str, float]:
    """For each factor that the embryo has, the score less what it would be at the average value."""
    inputs = inputs_of(result, score.model.head.inputs)
    if FACTORS not in inputs:
        return {}
    known = np.flatnonzero(np.isfinite(inputs[FACTORS]))
    feed = {name: np.tile(values, (len(known), 1)) for name, values in inputs.items()}
    feed[FACTORS][np.arange(len(known)), known] = np.nan
    without = score.model.run(feed).mean(1)
    used = score.model.card.settings.get("factors_used", FACTOR_NAMES)
    return {
        FACTOR_NAMES[i]: score.value - float(v)
        for i, v in zip(known, without, strict=True)
        if FACTOR_NAMES[i] in used
    }
