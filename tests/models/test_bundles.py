import io
import json
import shutil
import zipfile

import numpy as np
import onnx
import pytest

import embryo_core
from embryo_core.common.errors import UserError
from embryo_core.common.files import File, digest_of
from embryo_core.imaging import crop
from embryo_core.imaging.locate import locate
from embryo_core.intake.media.pictures import decode
from embryo_core.models import archive, backbones
from embryo_core.models.sessions import open_session
from embryo_core.records.roles import OWNER
from embryo_core.scoring.scorer import inputs_of
from embryo_core.services import (
    model_exchange,
    registry,
)
from embryo_core.storage.workspace import Workspace
from tests.golden.measure import INT8_NOISE
from tests.helpers import (
    ranked,
    zipped,
)


@pytest.fixture
def entries():
    packed = zipfile.ZipFile(io.BytesIO(archive.pack(registry.find(None, "clinical-estimate"))))
    return {name: packed.read(name) for name in packed.namelist()}


def imported(workspace, entries, **changes):
    card = json.loads(entries["card.json"]) | {"name": "copy"} | changes
    return model_exchange.import_model(
        workspace, OWNER, File.in_memory("m.zip", zipped(entries | {"card.json": json.dumps(card)}))
    )


def test_a_bundle_travels_without_ids_and_scores_the_same(clinic_copy, tmp_path):
    bundle = registry.activate(clinic_copy, OWNER, "five")
    packed = model_exchange.export_model(clinic_copy, OWNER, bundle)
    files = zipfile.ZipFile(io.BytesIO(packed))
    assert not any(b"SIM-" in files.read(name) for name in files.namelist())
    (there,), _ = model_exchange.import_model(
        Workspace(tmp_path / "other"), OWNER, File.in_memory("m.zip", packed)
    )
    result = ranked(clinic_copy, "SIM-A")[0]
    inputs = {fed: features[None] for fed, features in inputs_of(result, there.model()).items()}
    assert there.model().run(inputs).mean() == pytest.approx(result.score.value)


def test_one_onnx_file_goes_from_crop_to_score(workspace, data):
    path = data / "stork_a/images/image 9.jpg"
    session = open_session(
        model_exchange.export_model(
            workspace, OWNER, registry.find(None, "human-morphology"), single_file=True
        )
    )
    grey = decode(path.read_bytes())
    square = crop.cut(grey, locate(grey)[0], 154, margin=1.3).astype("float32")
    ours = embryo_core.score(path)["score_blastocyst"][0]
    for turned in (square, np.rot90(square), square[::-1] / 2):
        (score,) = session.run(["score"], {"crop": np.ascontiguousarray(turned)})
        assert score.item() == pytest.approx(ours, abs=INT8_NOISE)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 2}, "newer"),
        ({"name": "../outside"}, "not a card"),
        ({"name": "human-morphology"}, "already"),
        ({"simulated": True}, "stays in the demo"),
        ({"preprocessing": "other"}, "preprocessing"),
    ],
)
def test_an_unfit_bundle_is_refused(workspace, entries, changes, cause):
    with pytest.raises(UserError, match=cause):
        imported(workspace, entries, **changes)
    assert registry.lab_models(workspace) == []


def test_a_changed_head_is_refused(workspace, entries):
    with pytest.raises(UserError, match="does not match"):
        imported(workspace, entries | {"fusion.onnx": entries["fusion.onnx"] + b"x"})


def test_a_head_cannot_read_another_file(workspace, entries):
    model = onnx.load_from_string(entries["fusion.onnx"])
    model.graph.initializer[0].external_data.add(key="location", value="embryo.db")
    head = json.loads(entries["card.json"])["heads"][0] | {
        "sha256": digest_of(model.SerializeToString())
    }
    with pytest.raises(UserError, match="self-contained"):
        imported(workspace, entries | {"fusion.onnx": model.SerializeToString()}, heads=[head])


def test_stray_entries_are_never_written(workspace, entries, tmp_path):
    imported(workspace, entries | {"../../stray.txt": b"x", "run.py": b"x"})
    assert not [*tmp_path.rglob("stray.txt"), *tmp_path.rglob("run.py")]


def test_activation_rolls_back_one_step(clinic_copy):
    registry.activate(clinic_copy, OWNER, "five")
    assert ranked(clinic_copy, "SIM-A")[0].score.model.card.name == "five"
    registry.roll_back(clinic_copy, OWNER)
    assert ranked(clinic_copy, "SIM-A")[0].score.model.card.name == "clinical-estimate"


@pytest.mark.slow
def test_offline_the_message_says_how_to_supply_a_folder_and_that_works(tmp_path, monkeypatch):
    from huggingface_hub import hf_hub_download

    backbone = backbones.BACKBONES["mobilenetv2"]
    published = hf_hub_download(
        f"timm/{backbone.timm_name}", "model.safetensors", revision=backbone.revision
    )
    for name, value in (
        ("EMBRYO_CACHE", tmp_path),
        ("HF_HUB_CACHE", tmp_path),
        ("HF_HUB_OFFLINE", 1),
    ):
        monkeypatch.setenv(name, str(value))
    with pytest.raises(UserError, match="set EMBRYO_BACKBONES to FOLDER"):
        backbones.session(backbone)
    monkeypatch.setenv("EMBRYO_BACKBONES", str(tmp_path))
    supplied = tmp_path / backbone.timm_name / "model.safetensors"
    supplied.parent.mkdir()
    supplied.write_bytes(b"other weights")
    with pytest.raises(UserError, match="recorded hash"):
        backbones.session(backbone)
    shutil.copyfile(published, supplied)
    steps = []
    backbones.session(backbone, lambda task, *_: steps.append(task))
    assert backbone.path.exists() and any("Exporting" in step for step in steps)
