"""The stage that a still of a human embryo shows."""

from pathlib import Path

import numpy as np
from cachetools.func import lru_cache

from embryo_core.common.arrays import Array
from embryo_core.imaging.preprocessing import Preprocessing
from embryo_core.models.picture_check import weights_path
from embryo_core.records.words import Moment, Stage

MOMENT_OF_STAGE = {
    Stage.PN: Moment.PN,
    Stage.TWO_CELL: Moment.TWO_CELL,
    Stage.FOUR_CELL: Moment.FOUR_CELL,
    Stage.EIGHT_CELL: Moment.FOUR_CELL,
    Stage.MORULA: Moment.MORULA,
    Stage.BLASTOCYST: Moment.BLASTOCYST,
}
"""Those that are told apart, in order. Four cells stand for three to five, and eight for more."""


def stage_probabilities(embedding: Array, preprocessing: Preprocessing) -> dict[Stage, float]:
    """From the default encoder's features."""
    logits = _weights(preprocessing) @ np.append(embedding, 1)
    odds = np.exp(logits - logits.max())
    return dict(zip(MOMENT_OF_STAGE, (odds / odds.sum()).tolist(), strict=True))


def stages_path(preprocessing: Preprocessing) -> Path:
    return weights_path("stages", preprocessing)


@lru_cache(maxsize=4)
def _weights(preprocessing: Preprocessing) -> Array:
    """[stages, features + 1], with the offset last."""
    with np.load(stages_path(preprocessing)) as stored:
        return np.asarray(stored["weights"])
