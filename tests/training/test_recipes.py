"""Each recipe from pictures to a bundle, and on to scores."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from embryo_core.common.files import File
from embryo_core.intake.batches import read_batch
from embryo_core.models.active import ActiveModels
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.time_lapse import Offset
from embryo_core.records.words import GARDNER_PARTS, Comparator, Moment, Slot
from embryo_core.scoring import explanations
from embryo_core.scoring.scorer import score_embryos
from embryo_core.simulation import clinic, drawing
from embryo_core.time_lapse.detection import add_events
from embryo_core.training import trainer
from embryo_core.training.data.selection import select
from embryo_core.training.estimators import boosting
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.recipes import alexnet, dl, lenet
from tests.helpers import batch_of, drawn
from tests.training.made_up import FAST, PLANTED_HOURS_AFTER_T4, recorded_embryos

KROMP_TRANSFERS = "kromp/Clincial_annotations.csv"


def scored(embryos, bundle):
    return score_embryos(embryos, ActiveModels.of([bundle]))


@pytest.mark.slow
def test_the_same_seed_gives_the_same_model(train, past_transfers):
    first, again, other = (
        train(past_transfers, name=name, seed=seed, moments=["blastocyst"]).card.head().sha256
        for name, seed in {"first": 1, "again": 1, "other": 2}.items()
    )
    assert first == again != other


def test_an_unusable_picture_leaves_the_selection_and_the_predictions(good_and_poor, picture_cache):
    broken = Embryo(Key("broken"), [Picture(File.in_memory("x.jpg", b"?"))], {"quality": "good"})
    embryos = [replace(embryo, id=id_) for id_, embryo in enumerate([broken, *good_and_poor], 1)]
    settings = FAST.changed(target="quality", folds=2)
    selection = select(embryos, settings)
    trained = trainer.train(selection, settings, picture_cache, TrainingProgress())
    labels = {row.embryo: row.label for row in trained.predictions if row.slot is Slot.BLASTOCYST}
    assert selection.excluded == {"no usable picture": 1}
    assert labels == {embryo.id: embryo.facts["quality"] == "good" for embryo in embryos[1:]}


@pytest.mark.slow
def test_best_tells_good_from_poor(train, good_and_poor):
    bundle = train(good_and_poor, recipe="best", target="quality", folds=2, repeats=2)
    poor, good = (result.scores[Slot.BLASTOCYST] for result in scored(good_and_poor[:2], bundle))
    assert len(bundle.card.head().figures.roc_auc_by_fold) == 4
    assert bundle.card.head().figures.roc_auc > 0.95
    assert poor.value < 0.5 < good.value


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["dl", "b1dl", "b2dl", "lenet", "alexnet"])
def test_a_network_is_tested_in_rounds_and_shipped_as_one_fit(
    train, good_and_poor, monkeypatch, recipe
):
    """That they learn is shown in test_networks.py."""
    for module in (dl, lenet, alexnet):
        monkeypatch.setattr(module, "EPOCHS", 1)
    monkeypatch.setattr(boosting, "FEWEST_EPOCHS", 1)
    monkeypatch.setattr(boosting, "MOST_EPOCHS", 1)
    bundle = train(good_and_poor, recipe=recipe, target="quality", folds=2, repeats=2)
    scores = [result.scores[Slot.BLASTOCYST] for result in scored(good_and_poor[:4], bundle)]
    assert len(bundle.card.head().figures.roc_auc_by_fold) == 4
    assert {(score.model.card.recipe, len(score.outputs)) for score in scores} == {(recipe, 1)}
    assert len({score.value for score in scores}) > 1


@pytest.mark.parametrize(
    "settings",
    [
        {"recipe": "fusion", "folds": 2},
        {"recipe": "fusion", "picture_branch": "cnn", "folds": 2},
        {"recipe": "combination"},
    ],
    ids=["fusion", "cnn", "combination"],
)
def test_fusion_scores_with_missing_factors_and_explains_the_rest(train, past_transfers, settings):
    bundle = train(past_transfers, **settings)
    batch = batch_of(["x.jpg", "y.jpg"], "embryo,age\nx,41\ny,")
    with_age, without = scored(batch.embryos, bundle)
    assert bundle.card.slots == [Slot.FUSION]
    assert all(0 < result.scores[Slot.FUSION].value < 1 for result in (with_age, without))
    assert list(explanations.contributions(with_age, with_age.scores[Slot.FUSION])) == ["age"]


@pytest.mark.slow
def test_fusion_beats_either_half_on_the_simulated_clinic_and_is_calibrated(train):
    embryos = clinic.past_transfers(900, seed=11)
    card = train(embryos, recipe="fusion", picture_branch="backbone").card
    fusion = card.head().figures
    assert fusion.roc_auc > card.comparisons[Comparator.PICTURE_ALONE].roc_auc
    assert fusion.roc_auc > card.comparisons[Comparator.FACTORS_ALONE].roc_auc
    assert fusion.mean_score == pytest.approx(fusion.observed_rate, abs=0.02)
    assert fusion.brier < fusion.brier_of_base_rate - 0.01
    assert card.comparisons[Comparator.BACKGROUND].may_be_chance


def test_the_clinical_recipe_is_calibrated_on_kromp(train, data):
    embryos = read_batch([], data / KROMP_TRANSFERS).embryos
    figures = train(embryos, recipe="clinical", repeats=None).card.head().figures
    assert figures.mean_score == pytest.approx(234 / 754, abs=0.02)
    assert figures.brier <= figures.brier_of_base_rate + 0.002


@pytest.fixture
def kromp_archive(tmp_path, data):
    """Kromp's real tables, with drawings for the pictures of 120 transfers."""
    folder = tmp_path / "archive"
    (folder / "Images").mkdir(parents=True)
    for table in (data / "kromp").glob("*.csv"):
        shutil.copyfile(table, folder / table.name)
    for number, embryo in enumerate(read_batch([], data / KROMP_TRANSFERS).embryos[:120]):
        picture = drawn(number, quality=int(embryo.facts["expansion"]) - 3)
        (folder / "Images" / embryo.wanted[0]).write_bytes(picture)
    return shutil.make_archive(str(folder), "zip", folder)


@pytest.mark.slow
def test_kromps_archive_trains_all_three_models(train, kromp_archive):
    embryos = read_batch([kromp_archive], archive_tables=True).embryos
    viability, fusion, gardner = (
        train(embryos, name=recipe, recipe=recipe, picture_branch="backbone").card
        for recipe in ("viability", "fusion", "gardner")
    )
    assert viability.head().figures.n == fusion.head().figures.n == 120
    assert gardner.slots == [Slot.EXPANSION, Slot.ICM, Slot.TE]


def test_a_gardner_model_suggests_grades(train, past_transfers):
    bundle = train(past_transfers, recipe="gardner")
    figures = bundle.card.head(Slot.EXPANSION).figures
    assert figures.weighted_kappa > 0.4
    assert np.sum(figures.confusion) == figures.n
    for result in scored(clinic.open_cohort("SIM-A", 5, seed=1), bundle):
        expansion, icm, te = (result.scores[part].likeliest.name for part in GARDNER_PARTS)
        assert expansion in "345"
        assert {icm, te} <= set("ABC")


@pytest.mark.slow
def test_given_events_teach_a_stage_model_that_finds_them_in_a_new_recording(train):
    bundle = train(clinic.annotated_time_lapses(10), recipe="stages", folds=2)
    traits = drawing.Traits(77, drawing.TIMINGS)
    recording = clinic.recording("new", traits, np.arange(16, 116, 0.5).tolist())
    add_events([Embryo(Key(), time_lapse=recording)], ActiveModels.of([bundle]))
    for event in ("tPNf", "t2", "t4", "tSB"):
        found = recording.hours_at(recording.events[event].frame)
        assert found == pytest.approx(traits.timings[event], abs=1.5), event


@pytest.mark.slow
def test_a_model_learns_and_scores_at_the_offset_that_its_card_records(train):
    embryos = recorded_embryos(40, hours=range(36, 56))
    planted = Offset("t4", PLANTED_HOURS_AFTER_T4)
    at_papers = train(embryos, name="paper", moments=["four_cell"])
    at_planted = train(
        embryos, name="planted", moments=["four_cell"], offsets={"four_cell": planted}
    )
    assert at_papers.card.head().may_be_chance
    assert at_planted.card.head().figures.roc_auc > 0.9
    assert at_planted.card.offsets[Moment.FOUR_CELL] == planted
    not_born, born = (result.scores[Slot.FOUR_CELL] for result in scored(embryos[:2], at_planted))
    assert not_born.value < 0.5 < born.value


def test_the_scope_has_the_day_of_a_blastocyst_that_was_cut_from_a_recording(train):
    embryos = recorded_embryos(20, hours=[138, 140, 142])
    card = train(embryos, moments=["blastocyst"], folds=2).card
    assert card.scope.days == [6]
    assert not any(embryo.pictures for embryo in embryos)


def test_a_new_card_defines_its_inputs(train, good_and_poor):
    card = train(good_and_poor, target="quality", folds=2).card
    assert card.head().inputs == ["blastocyst.mobilenetv2"]
    assert set(card.definitions) == {card.preprocessing, "mobilenetv2"}
