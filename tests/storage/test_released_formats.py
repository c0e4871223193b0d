"""What each release stored opens, whole, in this one."""

import json
import zipfile
from itertools import combinations
from pathlib import Path

import pytest

from embryo_core.common.files import File
from embryo_core.records.events import LAST_FRAME
from embryo_core.records.roles import OWNER
from embryo_core.services import (
    decisions,
    evaluations,
    history,
    model_exchange,
    registry,
    restoring,
    verifying,
)
from embryo_core.services.datasets import sizes
from embryo_core.services.exporting import export_dataset
from embryo_core.storage.workspace import Workspace
from embryo_core.training.studies.results import StudyKind
from tests.helpers import latest_study, ranked

FIXTURES = sorted((Path(__file__).parents[1] / "fixtures").glob("format_*"))
TOLERANCE = 0.002


@pytest.fixture(params=FIXTURES, ids=lambda folder: folder.name)
def folder(request):
    return request.param


@pytest.fixture
def restored(folder, home):
    restoring.restore(home, OWNER, folder / "workspace.zip")
    return Workspace(home)


@pytest.fixture
def expected(folder):
    return json.loads((folder / "expected.json").read_text())


def scores(workspace):
    results = ranked(workspace, "SIM-A")
    return {result.embryo.key.embryo_id: result.score.value for result in results}


def test_the_fixture_tells_its_embryos_apart(expected):
    gaps = [abs(first - second) for first, second in combinations(expected["scores"].values(), 2)]
    assert min(gaps) > 10 * TOLERANCE


def test_stills_frames_and_videos_keep_their_scores(restored, expected):
    assert scores(restored) == pytest.approx(expected["scores"], abs=TOLERANCE)


def test_the_export_is_the_same(restored, expected):
    rows = export_dataset(restored, OWNER, "now").rows
    filled = [{column: cell for column, cell in row.items() if cell} for row in rows]
    # The frame to score was never a column of the sheet.
    assert filled == [
        {column: cell for column, cell in row.items() if not column.endswith(LAST_FRAME)}
        for row in expected["export"]
    ]


def test_the_decision_is_still_there(restored):
    embryos = [result.embryo for result in ranked(restored, "SIM-A")]
    (decision,) = decisions.history(restored, OWNER, embryos)
    assert (decision.embryo.key.embryo_id, decision.note, len(decision.shown)) == ("1", "Kept.", 4)


def test_its_bundle_is_imported_and_scores_the_same(restored, folder, expected):
    model_exchange.import_model(restored, OWNER, File.on_disk(folder / "bundle.zip"), "again")
    registry.activate(restored, OWNER, "again")
    assert ranked(restored, "SIM-A")[0].score.model.card.name == "again"
    assert scores(restored) == pytest.approx(expected["scores"], abs=TOLERANCE)


def test_its_studies_and_evaluation_are_read(restored, folder):
    # Format 1 knew only the papers' own recipes.
    settings = {"target": "quality", "as_published": folder.name == "format_1"}
    for kind in (StudyKind.SCREENING, StudyKind.GRID, StudyKind.RECIPES):
        assert latest_study(restored, kind, "past", **settings).n == 24
    assert latest_study(restored, StudyKind.SIZES, "past", "kept", target="quality").n == 24
    bundle = registry.find(restored, "kept")
    assert evaluations.on_dataset(restored, OWNER, bundle, "later").figures.n == 4


def test_an_evaluation_of_format_1_takes_its_sides_from_the_card(home):
    with zipfile.ZipFile(FIXTURES[0] / "workspace.zip") as archive:
        archive.extractall(home)
    path = home / "models/kept/card.json"
    card = json.loads(path.read_bytes())
    card["settings"] |= {"positive": "excellent", "negative": "fair"}
    path.write_text(json.dumps(card))
    workspace = Workspace(home)
    evaluation = evaluations.on_dataset(workspace, OWNER, registry.find(workspace, "kept"), "later")
    assert (evaluation.positive, evaluation.negative) == ("excellent", "fair")


def test_one_of_its_imports_can_be_undone(restored):
    history.undo(restored, OWNER, 2)
    assert sizes(restored) == {"past": 24, "now": 4}
    assert verifying.verify(restored, OWNER) == []
