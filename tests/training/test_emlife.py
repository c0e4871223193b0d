"""eMLife's layout, written by Keras itself, against Keras' own scores."""

import json
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.models.active import ActiveModels
from embryo_core.models.bundle import write_bundle
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.roles import OWNER
from embryo_core.records.words import Moment, Slot
from embryo_core.scoring.results import Basis
from embryo_core.scoring.scorer import score_embryos
from embryo_core.services import policies, registry
from embryo_core.services.model_exchange import import_model
from embryo_core.training.emlife import FOLDERS, convert
from tests.helpers import KERAS, opened, ranked, store, zipped


class Copy(NamedTuple):
    folder: Path
    pictures: list[Path]
    pixels: np.ndarray
    keras_scores: dict[str, list[float]]


@pytest.fixture(scope="module")
def copy(tmp_path_factory, data):
    if not KERAS.exists():
        pytest.skip("Keras is not installed. Run: make .venv-keras/installed")
    folder = tmp_path_factory.mktemp("eMLife")
    pictures = [data / f"stork_a/images/image {number}.jpg" for number in (7, 8, 11)]
    pixels = np.array([opened(path).resize((224, 224), Image.NEAREST) for path in pictures])
    np.save(folder / "pixels.npy", pixels)
    script = Path(__file__).with_name("keras_emlife.py")
    subprocess.run([KERAS, script, folder, folder / "pixels.npy"], check=True)
    return Copy(folder, pictures, pixels, json.loads((folder / "scores.json").read_text()))


@pytest.fixture(scope="module")
def bundles(copy, tmp_path_factory):
    conversion = convert(copy.folder, copy.folder / "weights.h5", "emlife")
    assert conversion.notes == []
    store = tmp_path_factory.mktemp("models")
    return {contents.card.moment: write_bundle(store, contents) for contents in conversion.bundles}


@pytest.mark.slow
@pytest.mark.parametrize("moment", Moment)
def test_converted_scores_are_keras_own(copy, bundles, moment):
    model = bundles[moment].model()
    expected = copy.keras_scores[FOLDERS[moment]]
    scores = model.run({model.inputs[0]: copy.pixels.reshape(len(copy.pictures), -1)}).mean(1)
    assert np.ptp(expected) > 1e-3
    assert scores == pytest.approx(expected, abs=1e-4)


@pytest.mark.slow
def test_picture_files_get_keras_own_scores(copy, bundles):
    embryos = [Embryo(Key(path.stem), [Picture(File.on_disk(path))]) for path in copy.pictures]
    results = score_embryos(embryos, ActiveModels.of(bundles.values()))
    scores = [result.scores[Slot.BLASTOCYST].value for result in results]
    assert scores == pytest.approx(copy.keras_scores["blastocyst"], abs=1e-4)


@pytest.mark.slow
def test_the_blastocyst_card_has_the_papers_rule_and_is_not_calibrated(bundles):
    card = bundles[Moment.BLASTOCYST].card
    assert (card.hqb_threshold, card.reordering_moments) == (0.83, [Moment.PN])
    assert card.goes_with(bundles[Moment.PN].card)
    assert not card.head().calibrated


@pytest.mark.slow
def test_once_imported_and_active_the_pn_score_orders_the_high_quality_group(copy, workspace):
    imported = import_model(workspace, OWNER, copy.folder, weights=copy.folder / "weights.h5")
    for bundle in imported.bundles:
        registry.activate(workspace, OWNER, bundle.name)
    files = {
        f"e{number}_{moment}.jpg": path.read_bytes()
        for number, path in enumerate(copy.pictures)
        for moment in ("pn", "blastocyst")
    }
    store(workspace, files)
    policies.set_threshold(workspace, OWNER, "emlife-blastocyst", 0)
    results = ranked(workspace)
    early = [result.scores[Slot.PN].value for result in results]
    assert early == sorted(early, reverse=True)
    assert [result.placement.basis for result in results] == [Basis.EARLY_SCORES] * 3


@pytest.mark.slow
def test_without_the_stage_model_three_are_converted(copy, tmp_path):
    (tmp_path / "models").symlink_to(copy.folder / "models")
    conversion = convert(tmp_path, copy.folder / "weights.h5", "emlife")
    moments = [contents.card.moment for contents in conversion.bundles]
    assert moments == [Moment.TWO_CELL, Moment.MORULA, Moment.BLASTOCYST]
    assert "model640.h5 is missing" in conversion.notes[0]


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(UserError, match="nor a copy of eMLife"):
        convert(tmp_path, None, "emlife")


def test_a_zip_of_other_keras_files_is_refused(workspace):
    archive = File.in_memory("x.zip", zipped({"../model.h5": b"x"}))
    with pytest.raises(UserError, match="nor a copy of eMLife"):
        import_model(workspace, OWNER, archive)


@pytest.mark.slow
def test_githubs_zip_and_uploaded_weights_give_all_five(copy, workspace):
    files = {
        f"eMLife-main/{path.relative_to(copy.folder)}": path.read_bytes()
        for path in copy.folder.glob("*/**/*.h5")
    }
    archive = File.in_memory("eMLife-main.zip", zipped(files))
    weights = File.on_disk(copy.folder / "weights.h5")
    imported = import_model(workspace, OWNER, archive, weights=weights)
    assert [bundle.card.moment for bundle in imported.bundles] == list(Moment)
