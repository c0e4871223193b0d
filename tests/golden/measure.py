"""What each encoder and starter gives for the drawn pictures beside this file.

`python -m tests.golden.measure` adds the values of a new encoder or starter to the JSON files.
It never replaces one: a value that has moved means that released models now score differently.
Those of a starter that was trained anew are deleted by hand first.
"""

import json
from pathlib import Path

import numpy as np

from embryo_core.common.files import File
from embryo_core.imaging.preprocessing import CROP_1, PREPROCESSINGS
from embryo_core.models.active import ActiveModels
from embryo_core.models.bundle import starters
from embryo_core.models.encoders import ENCODERS
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.words import Moment, Slot
from embryo_core.scoring.analysis import PictureRequest, analyse
from embryo_core.scoring.scorer import score_embryos

FOLDER = Path(__file__).parent
FACTS = {
    "good.jpg": {"age": 29, "amh_ng_ml": 3.5, "day": 5, "icm": "A", "te": "A"},
    "poor.jpg": {"age": 42, "amh_ng_ml": 0.8, "day": 5, "icm": "C", "te": "B"},
    "wide_field.jpg": {"age": 36},
    "two_cell.jpg": {"age": 33, "day": 4},
}
KEPT_FEATURES = 48
# The most that a score moves when 8-bit rounding falls another way, as it does on another CPU.
INT8_NOISE = 0.04


def picture(name, moment=Moment.BLASTOCYST):
    return Picture(File.on_disk(FOLDER / "pictures" / name), moment, stated=True)


def embeddings(encoder):
    """For each picture: the shape, and the mean of each of 48 stretches of each training view."""
    found = {}
    requests = [PictureRequest(picture(name), [encoder], CROP_1) for name in FACTS]
    for analysis in analyse(requests, training=True):
        views = analysis.features[encoder].astype(float)
        stretches = np.array_split(views, min(KEPT_FEATURES, views.shape[1]), axis=1)
        found[analysis.picture.file.name] = {
            "shape": list(views.shape),
            "means": np.concatenate([stretch.mean(1) for stretch in stretches]).round(4).tolist(),
            "as_scored": analysis.for_scoring(encoder)[:KEPT_FEATURES]
            .astype(float)
            .round(4)
            .tolist(),
        }
    return found


def scores(bundle):
    """For each head and picture: the score, or each class's probability."""
    found = {}
    for head in bundle.card.heads:
        if head.slot is Slot.STAGE:
            outputs = _stage_outputs(bundle, head)
        else:
            outputs = _scored_outputs(bundle, head)
        for name, output in zip(FACTS, outputs, strict=True):
            values = output if head.classes else output.mean(keepdims=True)
            found[f"{head.slot} of {name}"] = values.astype(float).round(5).tolist()
    return found


def _scored_outputs(bundle, head):
    moment = head.slot.moment or Moment.BLASTOCYST
    embryos = [
        Embryo(Key(embryo_id=name), [picture(name, moment)], facts, bundle.card.species)
        for name, facts in FACTS.items()
    ]
    models = ActiveModels.of(starters()).only(bundle)
    return [result.scores[head.slot].outputs for result in score_embryos(embryos, models)]


def _stage_outputs(bundle, head):
    model = bundle.model(head.slot)
    (fed,) = model.picture_inputs
    preprocessing = PREPROCESSINGS[fed.preprocessing]
    analyses = analyse(
        [PictureRequest(picture(name), [fed.encoder], preprocessing) for name in FACTS]
    )
    return model.run({fed: np.stack([analysis.for_scoring(fed.encoder) for analysis in analyses])})


def recorded(kind):
    return json.loads((FOLDER / f"{kind}.json").read_text())


def _add(kind, measured):
    lines = [
        f"{json.dumps(name)}: {json.dumps(values)}"
        for name, values in (measured | recorded(kind)).items()
    ]
    (FOLDER / f"{kind}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    _add("embeddings", {encoder: embeddings(encoder) for encoder in ENCODERS})
    _add("scores", {bundle.name: scores(bundle) for bundle in starters()})
