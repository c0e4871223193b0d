import numpy as np
import pandas as pd
import pytest

from embryo_core.records.roles import OWNER
from embryo_core.records.words import Moment, Slot
from embryo_core.reports import research_wording, study_tables
from embryo_core.reports.age_table import discrimination_by_age
from embryo_core.reports.figures import curves, high_quality, performance, success_rates
from embryo_core.reports.figures import studies as study_figures
from embryo_core.reports.figures.style import column
from embryo_core.reports.study_tables import Metric
from embryo_core.reports.tested import Tested as Embryos  # Or pytest would take it for a test.
from embryo_core.services import evaluations, registry, restoring
from embryo_core.storage.predictions import Trial
from embryo_core.storage.workspace import Workspace
from embryo_core.training.studies.results import Peak, StudyKind, WindowRow, WindowsResult
from tests.helpers import ROOT, latest_study


def embryos(count=200, **columns):
    """Every other one is born, and its blastocyst score is always the higher."""
    labels = np.arange(count) % 2
    table = {
        "patient": np.arange(count),
        "label": labels,
        "blastocyst": 0.5 * labels + np.linspace(0, 0.4, count),
        "age": np.nan,
        "grade": np.nan,
    }
    return Embryos(pd.DataFrame(table | columns), "made-up embryos")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A workspace as the first release stored it."""
    home = tmp_path_factory.mktemp("released") / "home"
    restoring.restore(home, OWNER, ROOT / "tests/fixtures/format_1/workspace.zip")
    return Workspace(home)


def test_a_rival_is_tested_on_the_embryos_that_both_have_scored():
    roc = curves.roc(embryos(rival=[0.5] * 80 + [np.nan] * 120), Slot.BLASTOCYST, ["rival"])
    (test,) = roc.paired_tests
    assert (test["against"], test["n"], test["this_model_leads_by"]) == ("rival", 80, 0.5)
    assert [line.name.endswith("n = 80") for line in roc.chart.figure.data] == [False, True]


def test_a_rival_that_has_seen_one_outcome_is_left_out():
    roc = curves.roc(embryos(rival=[0.5, np.nan] * 100), Slot.BLASTOCYST, ["rival"])
    assert (len(roc.chart.figure.data), roc.paired_tests) == (1, [])


def test_a_rivals_name_stays_text():
    roc = curves.roc(embryos(**{"<b>": 0.5}), Slot.BLASTOCYST, ["<b>"])
    assert roc.chart.figure.data[1].name.startswith("&lt;b&gt;: 0.50")


def test_another_models_scores_are_matched_by_row_number():
    tested = embryos(3).with_score("rival", pd.Series({2: 0.2, 0: 0.9, 7: 0.7}))
    assert tested.having("rival").table["rival"].to_dict() == {0: 0.9, 2: 0.2}


def test_a_long_curve_is_thinned_and_keeps_its_ends():
    rows = curves.precision_recall(embryos(5000), Slot.BLASTOCYST).rows
    assert len(rows) == curves.MOST_POINTS
    assert (rows[0]["recall"], rows[-1]["cut_off"]) == (1, 0.9)


def test_buckets_run_from_the_lowest_scores_to_the_highest():
    rows = success_rates.by_bucket(embryos(), Slot.BLASTOCYST).rows
    assert column(rows, "rate") == [0] * 5 + [1] * 5


def test_without_grades_or_ages_there_are_no_figures_of_them():
    assert success_rates.by_grade(embryos()) is None
    assert success_rates.calibration_by_age(embryos(), Slot.BLASTOCYST) is None


def test_an_age_band_with_too_few_of_an_outcome_gets_no_row():
    ages = [34.9] * 100 + [35] * 96 + [43] * 4
    rows = discrimination_by_age(embryos(age=ages), [Slot.BLASTOCYST])
    counts = {row["age"]: row["n"] for row in rows}
    assert counts == {"all ages": 200, "under 35": 100, "35 to 37": 96}


def test_high_quality_blastocysts_are_judged_among_themselves():
    tested = embryos(morula=np.linspace(0, 1, 200))
    rows = high_quality.aucs(tested, threshold=0.2).rows
    assert {row["score"]: row["n"] for row in rows} == {"Morula": 150, "Blastocyst": 150}
    assert high_quality.aucs(tested, threshold=0.5) is None


def test_a_threshold_that_no_embryo_reaches_still_draws():
    (scatter,) = high_quality.scatters(embryos(morula=0.5), threshold=1, target="live_birth")
    assert [points.name for points in scatter.figure.data] == ["No birth", "Live birth"]
    assert scatter.rows == []


def test_the_learning_curve_shows_losses_only():
    points = {"training": [0.7, 0.6], "training_accuracy": [0.5, 0.6], "validation": [0.7, 0.65]}
    lines = study_figures.loss_curve(points, "").figure.data
    assert [line.name for line in lines] == ["Training", "Validation"]


def test_a_window_scan_has_a_figure_for_each_event_and_shows_the_papers_offset():
    rows = [
        WindowRow(event=event, offset=8, n=30, roc_auc=0.7, standard_error=0.05)
        for event in ("t4", "t9")
    ]
    peak = Peak(moment=Moment.FOUR_CELL, **dict(rows[0]), gain_on_6_h_earlier=0.1, p=0.01)
    scan = WindowsResult(n=30, target="live_birth", rows=rows, peaks=[peak], cavitating=[])
    assert [chart.title for chart in study_figures.windows(scan)] == ["Around t4", "Around t9"]
    (row,) = study_tables.peak_rows(scan)
    assert (row["moment"], row["offset"], row["papers_offset"]) == ("Cleavage", 8, 14)


@pytest.mark.parametrize(
    ("kind", "model", "draw"),
    [
        (StudyKind.SIZES, "kept", study_figures.sizes),
        (StudyKind.GRID, "", study_figures.grid),
        (StudyKind.SCREENING, "", study_figures.collinearity),
    ],
)
def test_a_released_study_draws(released, kind, model, draw):
    study = latest_study(released, kind, "past", model, target="quality")
    chart = draw(study)
    assert chart.figure.layout.title.subtitle.text.endswith("n = 24")
    assert len(chart.rows) == len(study.rows) > 0


@pytest.mark.parametrize("metric", Metric)
def test_a_released_comparison_of_recipes_draws(released, metric):
    study = latest_study(released, StudyKind.RECIPES, "past", target="quality", as_published=True)
    boxes = study_figures.recipe_boxes(study, metric).figure.data
    assert {box.name: len(box.y) for box in boxes} == dict.fromkeys(study.runs, study.rounds)
    assert "±" in study_tables.recipe_rows(study)[0]["ROC AUC"]


def test_a_released_evaluation_draws(released):
    evaluation = evaluations.on_dataset(released, OWNER, registry.find(released, "kept"), "later")
    table = evaluations.prediction_table(released, OWNER, Trial("kept", "later"))
    tested = Embryos(table, evaluation.population, out_of_fold=False)
    headline = research_wording.headline_figures(evaluation.figures)
    (curve,) = curves.roc(tested, evaluation.main, []).chart.figure.data
    assert headline["Cases"] == "4"
    assert curve.name.endswith(headline["ROC AUC"])
    assert evaluation.figures.roc_auc in column(performance.auc_by_slot(evaluation).rows, "roc_auc")
