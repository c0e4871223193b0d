"""A model is fed exactly what it was trained on, or is refused."""

from dataclasses import replace

import pytest

from embryo_core.common.errors import UserError
from embryo_core.imaging.preprocessing import CROP_1, PREPROCESSINGS
from embryo_core.models.active import ActiveModels
from embryo_core.models.bundle import Contents, write_bundle
from embryo_core.models.encoders import DEFAULT_ENCODER, ENCODERS
from embryo_core.models.inputs import input_record
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.roles import OWNER
from embryo_core.records.words import Slot
from embryo_core.scoring.scorer import score_embryos
from embryo_core.services import registry
from tests.golden import measure
from tests.helpers import ranked, store

WIDER = replace(CROP_1, name="wider", crop=replace(CROP_1.crop, margin=1.5))
GOLDEN_SCORE = measure.recorded("scores")["human-morphology"]["blastocyst of good.jpg"][0]


@pytest.fixture
def starter():
    return registry.find(None, "human-morphology")


@pytest.fixture
def wider_model(starter, monkeypatch):
    """The starter's head in the fusion slot, under a second preprocessing."""
    monkeypatch.setitem(PREPROCESSINGS, WIDER.name, WIDER)
    head = starter.card.head().model_copy(update={"slot": Slot.FUSION})
    changes = {"name": "wider", "main": Slot.FUSION, "heads": [head]}
    card = starter.card.model_copy(update=changes | input_record(WIDER.name, [DEFAULT_ENCODER]))
    return Contents(card, {Slot.FUSION: starter.onnx(starter.card.head())})


def scores(*bundles):
    embryo = Embryo(Key(embryo_id="1"), [measure.picture("good.jpg")])
    (result,) = score_embryos([embryo], ActiveModels.of(bundles))
    return {slot: score.value for slot, score in result.scores.items()}


def test_one_picture_is_scored_under_two_preprocessings_at_once(starter, wider_model, tmp_path):
    wider = write_bundle(tmp_path, wider_model)
    together = scores(starter, wider)
    assert together == scores(starter) | scores(wider)
    assert together[Slot.BLASTOCYST] == pytest.approx(GOLDEN_SCORE, abs=measure.INT8_NOISE)
    assert together[Slot.FUSION] != together[Slot.BLASTOCYST]


def test_the_cache_keeps_two_preprocessings_apart(workspace, wider_model):
    store(workspace, {"a.jpg": measure.picture("good.jpg").file.read()})
    ranked(workspace)
    wider = registry.add(workspace, OWNER, wider_model)
    registry.activate(workspace, OWNER, "wider")
    for _visit in range(2):
        cached = ranked(workspace)[0].scores
        assert cached[Slot.FUSION].value == scores(wider)[Slot.FUSION]
        assert cached[Slot.BLASTOCYST].value == pytest.approx(GOLDEN_SCORE, abs=measure.INT8_NOISE)


@pytest.mark.parametrize("change", [{"side": 168}, {"layers": (7, 11)}, {"is_int8": False}])
def test_a_backbone_changed_under_its_name_is_refused(starter, monkeypatch, change):
    encoder = ENCODERS[DEFAULT_ENCODER]
    changed = replace(encoder, backbone=replace(encoder.backbone, **change))
    monkeypatch.setitem(ENCODERS, DEFAULT_ENCODER, changed)
    with pytest.raises(UserError, match=f"{DEFAULT_ENCODER} with {next(iter(change))}"):
        scores(starter)


@pytest.mark.parametrize(
    "change", [{"scoring_views": 2}, {"is_canonical": False}, {"precision": "float16"}]
)
def test_views_or_precision_changed_under_a_name_are_refused(starter, monkeypatch, change):
    monkeypatch.setitem(ENCODERS, DEFAULT_ENCODER, replace(ENCODERS[DEFAULT_ENCODER], **change))
    with pytest.raises(UserError, match=f"{DEFAULT_ENCODER} with {next(iter(change))}"):
        scores(starter)


def test_a_preprocessing_changed_under_its_name_is_refused(wider_model, tmp_path, monkeypatch):
    wider = write_bundle(tmp_path, wider_model)
    monkeypatch.setitem(PREPROCESSINGS, WIDER.name, replace(WIDER, crop=CROP_1.crop))
    with pytest.raises(UserError, match=r"wider with margin 1\.5, not 1\.3"):
        scores(wider)


def test_two_encoders_on_one_backbone_have_a_cache_each():
    halved = replace(ENCODERS["mobilenetv2"], name="halved", precision="float16")
    assert halved.cache_key != ENCODERS["mobilenetv2"].cache_key
