"""Each recipe from pictures to a stored bundle, and on to scores."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from embryo_core.common.errors import UserError
from embryo_core.intake.batches import read_batch
from embryo_core.records.embryo import Batch, Embryo, Key
from embryo_core.records.time_lapse import Event
from embryo_core.reports.tables import suggested_grade
from embryo_core.scoring import explanations
from embryo_core.services import evaluations, imports, registry, research
from embryo_core.simulation import clinic, drawing
from embryo_core.time_lapse.moments import find_events
from embryo_core.training import trainer
from embryo_core.training.data import selection
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.recipes import turki
from embryo_core.training.settings import Settings
from embryo_core.training.studies import windows
from tests.helpers import drawn, ranked, store

FAST = Settings(name="m", backbone="mobilenetv2", repeats=8)


def train(workspace, dataset="past", **settings):
    return research.train(workspace, dataset, replace(FAST, **settings), TrainingProgress())[0]


@pytest.fixture
def easy(workspace):
    files = {f"e{i}.jpg": drawn(i, 2 if i % 2 else -2) for i in range(24)}
    store(
        workspace,
        files,
        "embryo,quality\n" + "\n".join(f"e{i},{'good' if i % 2 else 'poor'}" for i in range(24)),
    )
    return workspace


def test_the_same_seed_gives_the_same_model(clinic_copy):
    first, again, other = (
        train(clinic_copy, name=n, seed=s, moments=["blastocyst"])
        for n, s in (("a", 1), ("b", 1), ("c", 2))
    )
    assert first.card.head().sha256 == again.card.head().sha256 != other.card.head().sha256
    assert registry.activations(clinic_copy) == []


def test_too_little_is_refused_with_the_counts(workspace):
    store(workspace, ["a.jpg", "b.jpg", "c.jpg"], "embryo,live_birth\na,yes\nb,no\nc,")
    with pytest.raises(UserError, match=r"Too little.*1 never transferred"):
        train(workspace, "d")


@pytest.mark.parametrize("recipe", ["best", "dl", "b1dl", "b2dl", "lenet", "alexnet"])
def test_a_picture_recipe_trains_exports_and_scores(easy, monkeypatch, recipe):
    monkeypatch.setattr(turki, "EPOCHS", dict.fromkeys(turki.EPOCHS, 2))
    monkeypatch.setattr(turki, "BOOSTED_EPOCHS", (1, 2))
    bundle = train(easy, "d", recipe=recipe, target="quality", folds=2, repeats=2)
    registry.activate(easy, "m")
    results = ranked(easy)
    assert len(bundle.card.head().figures["roc_auc_by_fold"]) == 4
    assert {result.score.model.card.recipe for result in results} == {recipe}
    assert len({result.score.value for result in results}) > 1
    assert recipe != "best" or bundle.card.head().figures["roc_auc"] > 0.95


@pytest.mark.parametrize(
    "settings",
    [
        {"recipe": "fusion", "folds": 2},
        {"recipe": "fusion", "picture_branch": "cnn", "folds": 2},
        {"recipe": "combination"},
    ],
)
def test_fusion_scores_with_missing_factors_and_explains_the_rest(clinic_copy, settings):
    train(clinic_copy, **settings)
    registry.activate(clinic_copy, "m")
    store(clinic_copy, ["x.jpg", "y.jpg"], "patient,embryo,age\nnew,x,41\nnew,y,", "now")
    results = {result.embryo.key.embryo_id: result for result in ranked(clinic_copy, "new")}
    assert all(0 < result.scores["fusion"].value < 1 for result in results.values())
    assert list(explanations.contributions(results["x"], results["x"].scores["fusion"])) == ["age"]


def test_fusion_beats_either_half_on_the_simulated_clinic_and_is_calibrated():
    embryos = [replace(e, pictures=e.pictures[-1:]) for e in clinic.past_transfers(900, seed=11)]
    settings = replace(FAST, recipe="fusion", picture_branch="backbone")
    card = trainer.train(
        selection.select(embryos, settings), settings, None, TrainingProgress()
    ).card
    fusion = card.head().figures
    assert fusion["roc_auc"] > max(
        card.comparisons[half]["roc_auc"] for half in ("picture_alone", "factors_alone")
    )
    assert fusion["mean_score"] == pytest.approx(fusion["observed_rate"], abs=0.02)
    assert fusion["brier"] < fusion["brier_of_base_rate"] - 0.01
    assert card.comparisons["background"]["roc_auc_ci"][0] < 0.5


def test_the_clinical_starter_is_rebuilt_from_kromp_and_is_calibrated(data, workspace):
    imports.store(workspace, read_batch([], data / "kromp/Clincial_annotations.csv"), "k")
    figures = train(workspace, "k", recipe="clinical", repeats=None).card.head().figures
    assert figures["roc_auc"] == pytest.approx(
        registry.find(None, "clinical-estimate").card.head().figures["roc_auc"], abs=0.005
    )
    assert figures["mean_score"] == pytest.approx(234 / 754, abs=0.02)
    assert figures["brier"] <= figures["brier_of_base_rate"] + 0.002


def test_kromps_real_tables_with_drawn_pictures_train_all_three_models(tmp_path, data, workspace):
    archive = tmp_path / "archive"
    (archive / "Images").mkdir(parents=True)
    for table in (data / "kromp").glob("*.csv"):
        shutil.copyfile(table, archive / table.name)
    for number, embryo in enumerate(
        read_batch([], data / "kromp/Clincial_annotations.csv").embryos[:120]
    ):
        (archive / "Images" / embryo.wanted[0]).write_bytes(
            drawn(number, int(embryo.facts["expansion"]) - 3)
        )
    packed = shutil.make_archive(str(archive), "zip", archive)
    imports.store(workspace, read_batch([packed], archive_tables=True), "k")
    cards = [
        train(workspace, "k", name=r, recipe=r, picture_branch="backbone").card
        for r in ("viability", "fusion", "gardner")
    ]
    assert [card.head().figures["n"] for card in cards[:2]] == [120, 120]
    assert cards[2].slots == ["expansion", "icm", "te"]


def test_a_gardner_model_suggests_grades(clinic_copy):
    head = train(clinic_copy, recipe="gardner").card.head("expansion")
    registry.activate(clinic_copy, "m")
    assert head.figures["weighted_kappa"] > 0.4
    assert np.sum(head.figures["confusion"]) == head.figures["n"]
    assert all(len(suggested_grade(result)) == 3 for result in ranked(clinic_copy, "SIM-A"))


def test_given_events_teach_a_stage_model_that_finds_them_in_a_new_recording(workspace):
    imports.store(workspace, Batch(clinic.annotated_time_lapses(10)), "t")
    train(workspace, "t", recipe="stages", folds=2)
    registry.activate(workspace, "m")
    traits = drawing.Traits(77, drawing.TIMINGS)
    own = clinic.recording("new", traits, np.arange(16, 116, 0.5).tolist())
    find_events(Embryo(Key(), time_lapse=own), registry.panel(workspace))
    found = {name: own.hours_at(own.events[name].frame) for name in ("tPNf", "t2", "t4", "tSB")}
    assert found == pytest.approx({name: traits.timings[name] for name in found}, abs=1.5)


def test_the_scan_finds_a_planted_window(monkeypatch):
    monkeypatch.setattr(windows, "OFFSETS", {"t4": (-1, 2, 5, 8, 11), "t9": (24, 30)})
    embryos = []
    for number in range(60):
        born, window = number % 2, drawing.TIMINGS["t4"] + 8
        traits = drawing.Traits(
            number,
            drawing.TIMINGS,
            0,
            lambda at, b=born, w=window: (3 * b - 1.5) * (abs(at - w) < 1.5),
        )
        own = clinic.recording(str(number), traits, list(range(30, 110)))
        own.events = {
            name: Event(own.frame_at(drawing.TIMINGS[name])) for name in ("t4", "t9", "tSB")
        }
        embryos.append(
            Embryo(Key(str(number)), facts={"live_birth": ("no", "yes")[born]}, time_lapse=own)
        )
    result = windows.scan(embryos, FAST, None, TrainingProgress())
    peak = result["peaks"][0]
    assert (peak["moment"], peak["offset"], peak["p"] < 0.01) == ("four_cell", 8, True)
    assert {row["hours_after_t9"]: row["cavitating"] for row in result["cavitating"]} == {
        24: 0,
        30: 1,
    }


def test_recipes_are_compared_on_the_same_folds(easy):
    settings = replace(FAST, target="quality", folds=2, repeats=3)
    result = research.study(
        easy, "recipes", "d", settings, TrainingProgress(), recipes=["viability", "lenet"]
    )
    assert [len(own["accuracy"]) for own in result["runs"].values()] == [3, 3]
    assert result == research.latest_study(easy, "recipes", "d")
    assert result["summary"][0]["average_rank"] + result["summary"][1]["average_rank"] == 3


def test_evaluating_elsewhere_leaves_out_the_patients_trained_on(clinic_copy):
    seen = set(clinic_copy.column("SELECT embryo FROM trained_on"))
    embryos = clinic.past_transfers(170, seed=6)
    for embryo in embryos:
        embryo.key, embryo.pictures = embryo.key._replace(cycle_id="2"), embryo.pictures[-1:]
    imports.store(clinic_copy, Batch(embryos), "later")
    report = evaluations.evaluate(clinic_copy, registry.find(clinic_copy, "five"), "later")
    query = "SELECT c.patient FROM embryos e JOIN cycles c ON c.id = e.cycle WHERE e.id = ?"
    tested = evaluations.predictions(clinic_copy, "five", "later").index
    assert len(tested) == report["n"] > 20
    assert {clinic_copy.column(query, i)[0] for i in seen}.isdisjoint(
        clinic_copy.column(query, i)[0] for i in tested
    )


def test_a_starter_is_not_evaluated_on_its_own_data(data, workspace):
    imports.store(workspace, read_batch([data / "stork"]), "s")
    with pytest.raises(UserError, match="14 its patient was trained on"):
        evaluations.evaluate(workspace, registry.find(workspace, "human-morphology"), "s")
