"""The human starter: for each moment, ridge regressions of a picture's quality."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import Ridge
from torch import nn

from embryo_core.common.arrays import Array
from embryo_core.common.files import File, digest_of
from embryo_core.evaluation import hqb
from embryo_core.evaluation.metrics import confusion_figures, score_figures
from embryo_core.evaluation.predictions import Prediction
from embryo_core.imaging.preprocessing import DEFAULT_PREPROCESSING
from embryo_core.intake.matching.names import read_name
from embryo_core.models.bundle import Contents
from embryo_core.models.card import Card, Head
from embryo_core.models.encoders import DEFAULT_ENCODER
from embryo_core.models.inputs import input_record
from embryo_core.models.still_stages import MOMENT_OF_STAGE
from embryo_core.records.grades import part_value
from embryo_core.records.words import Moment, Slot, Species, Stage
from embryo_core.training.data.cases import picture_input
from embryo_core.training.estimators.calibration import Scores
from embryo_core.training.estimators.fitting import tensor
from embryo_core.training.export import to_onnx
from embryo_core.training.keras_files import Dense
from embryo_core.training.trainer import PERCENTILES, Trained
from models_store.sources.linear import Scaling
from models_store.sources.shipping import ship
from models_store.sources.stills import Still, labelled_stills, readings, views_of

# For each head, the weight of the pictures of each stage. Fragments look alike at all early
# stages, and a still may be taken for the next one.
LEARNS_FROM = {
    Moment.TWO_CELL: {Moment.TWO_CELL: 1, Moment.FOUR_CELL: 0.3},
    Moment.FOUR_CELL: {Moment.TWO_CELL: 0.3, Moment.FOUR_CELL: 1, Moment.MORULA: 0.3},
    Moment.MORULA: {Moment.FOUR_CELL: 0.3, Moment.MORULA: 1},
    Moment.BLASTOCYST: {Moment.FOUR_CELL: 0.01, Moment.MORULA: 0.04, Moment.BLASTOCYST: 1},
}
# The quality of an earlier stage as a blastocyst, for a picture that somebody says is one.
ARRESTED = 1.5
# On the labels' scale, from 1 to 5.
FAIR = 3
GOOD_FROM = 3.5
POOR_TO = 2.5
LOGITS_A_STEP = 1.5
GRADE_B = 2
PENALTY = 0.4
# How much more it costs that a picture's views disagree than that their mean is off.
STEADINESS = 2
FOLDS = 5
MEMBERS = 50
TESTED_MEMBERS = 10
CUT_OFF = 0.5


class Examples(NamedTuple):
    """What one head learns from. Each field is [pictures] unless said."""

    views: Array
    """[pictures, views, features]."""
    quality: Array
    weights: Array
    is_own: Array
    """Whether it is of the head's own stage."""
    embryos: Array
    """Equal for pictures that may be of one embryo."""


def build(data: Path) -> None:
    stills, left_out = selected(data)
    heads, files = [], {}
    predictions: list[Prediction] = []
    for moment in LEARNS_FROM:
        examples = _examples(moment, stills)
        rng = np.random.default_rng(moment.number)
        scores = out_of_fold(examples, rng)
        module = _fit(examples, np.ones(len(scores), bool), MEMBERS, rng)
        fed = str(picture_input(moment, DEFAULT_ENCODER))
        files[Slot.of(moment)] = onnx = to_onnx(module, {fed: tensor(examples.views[:, 0])})
        judged = _judged(moment, examples, scores, first_number=len(predictions))
        heads.append(_head(moment, onnx, scores[examples.is_own], judged))
        predictions += judged
    card = _card(heads, stills, left_out, threshold=hqb.threshold(np.array(heads[-1].percentiles)))
    seen = [digest_of(still.path.read_bytes()) for still in stills]
    ship(Trained(Contents(card, files), predictions), seen)


def selected(data: Path) -> tuple[list[Still], dict[str, int]]:
    """Those to learn from, and how many of the others there are for each reason."""
    staged = labelled_stills(data)
    graded = [still for still in staged if still.quality]
    used = [_with_published_grade(still) for still in graded if not still.is_left_out]
    return used, {
        "with no agreed stage": len(readings()) - len(staged),
        "with no agreed quality": len(staged) - len(graded),
        "kept aside to check on": len(graded) - len(used),
    }


def out_of_fold(examples: Examples, rng: np.random.Generator) -> Array:
    """[pictures]: each one's score from members that saw nothing of its embryo."""
    folds = rng.permutation(examples.embryos.max() + 1)[examples.embryos] % FOLDS
    scores = np.empty(len(folds))
    for fold in range(FOLDS):
        module = _fit(examples, folds != fold, TESTED_MEMBERS, rng)
        scores[folds == fold] = module(tensor(examples.views[folds == fold, 0])).mean(1).detach()
    return scores


def _with_published_grade(still: Still) -> Still:
    """STORK's embryologists graded its blastocysts, which outweighs a model's reading."""
    if still.source != "stork":
        return still
    facts = read_name(File.on_disk(still.path)).facts
    is_good = "good" in still.path.parent.name + still.path.name
    return still._replace(
        quality=5 if is_good else POOR_TO, icm=part_value(facts, "icm"), te=part_value(facts, "te")
    )


def _quality(still: Still, moment: Moment) -> float:
    """A blastocyst's is taken halfway to its ICM and TE, or expansion would settle it alone."""
    if moment is Moment.BLASTOCYST and still.stage is not Stage.BLASTOCYST:
        return ARRESTED
    quality = still.quality or FAIR
    parts = [GRADE_B - part for part in (still.icm, still.te) if part]
    return fmean([quality, FAIR + 2 * fmean(parts)]) if parts else quality


def _examples(moment: Moment, stills: Sequence[Still]) -> Examples:
    weights = LEARNS_FROM[moment]
    used = [still for still in stills if MOMENT_OF_STAGE[still.stage] in weights]
    if moment is Moment.BLASTOCYST:
        # The few microscope photographs are all of early stages, and would stand for "poor".
        used = [still for still in used if still.is_generated or still.stage is Stage.BLASTOCYST]
    moments = [MOMENT_OF_STAGE[still.stage] for still in used]
    # Each of the other sets of real pictures follows one or two embryos.
    is_apart = [still.is_generated or still.source == "stork" for still in used]
    owners = [
        str(still.path if apart else still.path.parent)
        for still, apart in zip(used, is_apart, strict=True)
    ]
    return Examples(
        views=views_of([still.path.read_bytes() for still in used]),
        quality=np.array([_quality(still, moment) for still in used]),
        weights=np.array([weights[each] for each in moments]),
        is_own=np.array([each is moment for each in moments]),
        embryos=np.unique(owners, return_inverse=True)[1],
    )


def _fit(examples: Examples, learns: Array, members: int, rng: np.random.Generator) -> nn.Module:
    """Each member weighs the pictures anew, as in the Bayesian bootstrap."""
    scaling = Scaling.of(np.concatenate(examples.views[learns]))
    views = scaling.applied(examples.views[learns])
    means = views.mean(1)
    # A view's departure from its picture's mean should predict nothing.
    departures = np.concatenate(views - means[:, None])
    rows = np.concatenate([means, departures])
    target = np.append(examples.quality[learns] - FAIR, np.zeros(len(departures)))
    # The last column is the intercept, which a departure has none of.
    rows = np.column_stack([rows, np.arange(len(rows)) < len(means)]).astype(np.float32)
    steady = np.repeat(examples.weights[learns], views.shape[1]) * STEADINESS / views.shape[1]
    lines = []
    for _ in range(members):
        weights = np.append(examples.weights[learns] * rng.exponential(size=len(means)), steady)
        lines.append(Ridge(PENALTY, fit_intercept=False).fit(rows, target, weights).coef_)
    layer = tensor(scaling.folded_into(np.array(lines)[:, :-1], np.array(lines)[:, -1]))
    return Scores(Dense(layer[:, :-1], layer[:, -1]).as_module(), slope=LOGITS_A_STEP)


def _judged(
    moment: Moment, examples: Examples, scores: Array, first_number: int
) -> list[Prediction]:
    """The good and the poor of its own stage."""
    is_good, is_poor = examples.quality >= GOOD_FROM, examples.quality <= POOR_TO
    rows = np.flatnonzero(examples.is_own & (is_good | is_poor)).tolist()
    return [
        Prediction(Slot.of(moment), number, examples.embryos[row], int(is_good[row]), scores[row])
        for number, row in enumerate(rows, first_number)
    ]


def _head(moment: Moment, onnx: bytes, own_scores: Array, judged: list[Prediction]) -> Head:
    _, _, patients, labels, scores = map(np.array, zip(*judged, strict=True))
    confusion = confusion_figures(labels, scores >= CUT_OFF)
    return Head(
        slot=Slot.of(moment),
        inputs=[str(picture_input(moment, DEFAULT_ENCODER))],
        sha256=digest_of(onnx),
        figures=score_figures(labels, scores, patients, confusion, CUT_OFF, out_of_fold=True),
        percentiles=np.percentile(own_scores, PERCENTILES).tolist(),
        stages=[moment] if moment is Moment.BLASTOCYST else list(LEARNS_FROM[moment]),
    )


def _card(
    heads: list[Head], stills: Sequence[Still], left_out: dict[str, int], threshold: float
) -> Card:
    generated = sum(still.is_generated for still in stills)
    return Card(
        name="human-morphology",
        created=date.today().isoformat(),
        recipe="starter",
        species=Species.HUMAN,
        moment=Moment.BLASTOCYST,
        main=Slot.BLASTOCYST,
        target="quality",
        predicts="Good against poor morphology at each stage, by the Istanbul criteria. Not birth.",
        score_name="Morphology score",
        population="model-labelled pictures, mostly generated, that are clearly good or poor",
        data=(
            f"{len(stills)} pictures, of which {generated} were generated by networks (Presacan et"
            " al. 2025). The rest are of STORK (Khosravi et al. 2019), Nguyen et al. 2025 and"
            " Cleavage-StageEmbryoSegmentation. A model labelled each twice, and what agreed was"
            " kept. STORK's carry its embryologists' grades."
        ),
        left_out=left_out,
        licence="MIT, as are the four datasets. DINOv2 is Apache-2.0.",
        caveats=[
            "Its labels are a model's and most of its pictures are generated, so its figures show"
            " agreement with that model. Expect less on real embryos.",
            "It has seen no births, few microscope photographs and almost no hatched or collapsed"
            " blastocysts. It does not count cells, and does not score pronuclei.",
        ],
        seed=0,
        heads=heads,
        hqb_threshold=round(threshold, 5),
        hqb_source=hqb.SOURCE,
        **input_record(DEFAULT_PREPROCESSING.name, [DEFAULT_ENCODER]),
    )
