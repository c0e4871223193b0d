import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

from embryo_core.common.errors import UserError
from embryo_core.records.time_lapse import Offset
from embryo_core.records.words import Moment
from embryo_core.training import offsets, trainer
from embryo_core.training.data.selection import select
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.studies.results import RESULT_TYPES, StudyKind, WindowsResult
from embryo_core.training.studies.run import run_study
from tests.helpers import ROOT
from tests.training.made_up import FAST, PLANTED_HOURS_AFTER_T4, recorded_embryos

STORED_SCAN = """{"n": 22, "target": "live_birth",
"rows": [{"event": "t4", "offset": 8, "n": 22, "roc_auc": 0.96, "standard_error": 0.05}],
"peaks": [{"moment": "four_cell", "event": "t4", "offset": 8, "n": 22, "roc_auc": 0.96,
"standard_error": 0.05, "gain_on_6_h_earlier": 0.4, "p": 1}],
"cavitating": [{"hours_after_t9": 24, "outcome": "positive", "n": 11, "cavitating": 0.0}]}"""


@pytest.fixture
def study(picture_cache):
    def run(kind, embryos, recipes=(), **changes):
        settings = FAST.changed(**changes)
        return run_study(kind, embryos, settings, picture_cache, TrainingProgress(), recipes)

    return run


@pytest.mark.slow
def test_the_scan_finds_a_planted_window(study, monkeypatch):
    monkeypatch.setattr(offsets, "OFFSETS", {"t4": (-1, 2, 5, 8, 11), "t9": (24, 30)})
    scan = study(StudyKind.WINDOWS, recorded_embryos(60))
    peak, plotted = scan.peaks[0], [row for row in scan.rows if row.event == "t4"]
    assert peak.offset == max(plotted, key=lambda row: row.roc_auc).offset == PLANTED_HOURS_AFTER_T4
    assert peak.p < 0.01 and set(peak.chosen_by_folds) == {PLANTED_HOURS_AFTER_T4}
    assert {(row.hours_after_t9, row.cavitating) for row in scan.cavitating} == {(24, 0), (30, 1)}


@pytest.mark.slow
def test_a_model_is_cut_at_the_planted_window_and_no_fold_chooses_by_its_test_cases(
    picture_cache, monkeypatch
):
    monkeypatch.setattr(offsets, "OFFSETS", {"t4": (2, 8, 14)})
    settings = FAST.changed(best_offsets=True, moments=[Moment.FOUR_CELL], folds=3)
    learned_from, fit = [], offsets.fit_heads
    monkeypatch.setattr(
        offsets,
        "fit_heads",
        lambda cases, *rest: learned_from.append(len(cases)) or fit(cases, *rest),
    )
    selection = select(recorded_embryos(60), settings)
    card = trainer.train(selection, settings, picture_cache, TrainingProgress()).contents.card
    assert card.offsets[Moment.FOUR_CELL] == Offset("t4", PLANTED_HOURS_AFTER_T4)
    assert card.head().figures.roc_auc > 0.8
    assert learned_from == [40] * 9 + [60] * 3


@pytest.mark.slow
def test_of_two_recipes_the_one_that_can_learn_ranks_first_in_every_round(study, good_and_poor):
    recipes = ["clinical", "viability"]
    result = study(StudyKind.RECIPES, good_and_poor, recipes, target="quality", folds=2, repeats=3)
    ranks = {row.recipe: row.average_rank for row in result.summary}
    assert ranks == {"clinical": 2, "viability": 1, "background alone": None}
    assert [len(runs.accuracy) for runs in result.runs.values()] == [3, 3]


def test_the_background_is_judged_though_the_last_recipe_sees_no_picture(study, good_and_poor):
    recipes = ["viability", "clinical"]
    result = study(StudyKind.RECIPES, good_and_poor, recipes, target="quality", folds=2, repeats=1)
    assert [row.recipe for row in result.summary] == [*recipes, "background alone"]


def test_one_recipe_is_not_compared(study, good_and_poor):
    with pytest.raises(UserError, match="two or more recipes"):
        study(StudyKind.RECIPES, good_and_poor, ["clinical", "clinical"])


@pytest.mark.slow
def test_sizes_are_tried_with_and_without_augmentation(study, good_and_poor):
    rows = study(StudyKind.SIZES, good_and_poor, target="quality", folds=2).rows
    assert [(row.training_embryos, row.augmented) for row in rows] == [(12, True), (12, False)]
    assert all(row.roc_auc > 0.95 for row in rows)


def test_the_grid_tries_each_l2_at_each_size_that_leaves_enough(study, past_transfers):
    rows = study(StudyKind.GRID, past_transfers, recipe="clinical").rows
    assert len({row.l2 for row in rows}) == 5
    assert len({row.training_embryos for row in rows}) == 2
    assert len(rows) == 10


def test_screening_finds_that_age_lowers_the_odds(study, past_transfers):
    rows = {row.factor: row for row in study(StudyKind.SCREENING, past_transfers).rows}
    assert rows["age"].odds_ratio_per_sd < 1
    assert "day" not in rows


@pytest.mark.parametrize("kind", ["sizes", "grid", "screening", "recipes"])
def test_the_first_releases_results_load_and_are_written_back_the_same(tmp_path, kind):
    with zipfile.ZipFile(ROOT / "tests/fixtures/format_1/workspace.zip") as workspace:
        path = workspace.extract("embryo.db", tmp_path)
    with closing(sqlite3.connect(path)) as database:
        (stored,) = database.execute("SELECT result FROM studies WHERE kind = ?", [kind]).fetchone()
    result = RESULT_TYPES[StudyKind(kind)].model_validate_json(stored)
    assert json.dumps(result.model_dump(mode="json")) == stored


def test_the_first_releases_scan_loads():
    scan = WindowsResult.model_validate_json(STORED_SCAN)
    assert scan.model_dump(mode="json") == json.loads(STORED_SCAN)
