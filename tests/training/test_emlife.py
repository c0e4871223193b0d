import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from embryo_core.services import registry, sharing
from embryo_core.training.emlife import FOLDERS
from tests.helpers import KERAS, opened, ranked, store


@pytest.fixture(scope="module")
def copy(tmp_path_factory, data):
    if not KERAS.exists():
        pytest.skip("Keras is not installed. Run: make .venv-keras/installed")
    folder = tmp_path_factory.mktemp("eMLife")
    paths = [data / f"stork_a/images/image {n}.jpg" for n in (7, 8, 11)]
    np.save(folder / "in.npy", [opened(path).resize((224, 224), Image.NEAREST) for path in paths])
    subprocess.run(
        [KERAS, Path(__file__).with_name("keras_emlife.py"), folder, folder / "in.npy"], check=True
    )
    return folder, paths


def test_converted_scores_are_keras_own(copy, workspace):
    folder, paths = copy
    expected, pixels = json.loads((folder / "scores.json").read_text()), np.load(folder / "in.npy")
    bundles, notes = sharing.import_model(workspace, folder, weights=folder / "weights.h5")
    assert (len(bundles), notes) == (5, [])
    for bundle in bundles:
        head, theirs = bundle.card.head(), expected[FOLDERS[bundle.card.moment]]
        assert np.ptp(theirs) > 1e-3
        assert bundle.run(head, {head.inputs[0]: pixels.reshape(3, -1)}).mean(1) == pytest.approx(
            theirs, abs=1e-4
        )
        registry.activate(workspace, bundle.name)

    store(
        workspace,
        {
            f"e{i}_{m}.jpg": path.read_bytes()
            for i, path in enumerate(paths)
            for m in ("pn", "blastocyst")
        },
    )
    results = sorted(ranked(workspace), key=lambda result: result.embryo.id)
    assert [result.score.value for result in results] == pytest.approx(
        expected["blastocyst"], abs=1e-4
    )
    card = results[0].score.model.card
    assert (card.hqb_threshold, card.head().calibrated) == (0.83, False)
    registry.set_threshold(workspace, card.name, 0)
    early = [result.scores["pn"].value for result in ranked(workspace)]
    assert early == sorted(early, reverse=True)


def test_without_the_stage_model_three_are_imported(copy, workspace, tmp_path):
    (tmp_path / "models").symlink_to(copy[0] / "models")
    bundles, notes = sharing.import_model(workspace, tmp_path, weights=copy[0] / "weights.h5")
    assert [bundle.card.moment for bundle in bundles] == ["two_cell", "morula", "blastocyst"]
    assert "model640.h5 is missing" in notes[0]
