"""Fit the layer that tells the stage of a still, on permissively licensed pictures only."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from embryo_core.imaging.preprocessing import DEFAULT_PREPROCESSING
from embryo_core.models.still_stages import MOMENT_OF_STAGE, stages_path
from embryo_core.records.words import Moment, Stage
from embryo_core.simulation.clinic import past_transfers
from models_store.sources.linear import Scaling
from models_store.sources.stills import labelled_stills, views_of

SIMULATED_TRANSFERS = 24
SIMULATION_SEED = 99
# Each picture's weight, where a generated one has 1.
REAL_WEIGHT = 3
DRAWN_WEIGHT = 0.3
# scikit-learn's C, for one picture.
INVERSE_PENALTY = 100
MOST_ITERATIONS = 1000


def build(data: Path) -> None:
    stills = [still for still in labelled_stills(data) if not still.is_left_out]
    files = [still.path.read_bytes() for still in stills]
    stages = [still.stage for still in stills]
    weights: list[float] = [1 if still.is_generated else REAL_WEIGHT for still in stills]
    # So that the demo's embryos are seen as what they are.
    for embryo in past_transfers(SIMULATED_TRANSFERS, seed=SIMULATION_SEED):
        for picture in embryo.pictures:
            files.append(picture.file.read())
            is_cleaving = picture.moment is Moment.FOUR_CELL
            stages.append(Stage.EIGHT_CELL if is_cleaving else Stage(picture.moment))
            weights.append(DRAWN_WEIGHT)

    views = views_of(files)
    count = views.shape[1]
    rows = np.concatenate(views)
    scaling = Scaling.of(rows)
    numbers = [list(MOMENT_OF_STAGE).index(stage) for stage in stages]
    regression = LogisticRegression(
        C=INVERSE_PENALTY / count, class_weight="balanced", max_iter=MOST_ITERATIONS
    ).fit(scaling.applied(rows), np.repeat(numbers, count), np.repeat(weights, count))
    lines = scaling.folded_into(regression.coef_, regression.intercept_)
    np.savez(stages_path(DEFAULT_PREPROCESSING), weights=lines)
