import pytest

from embryo_core.common.errors import UserError
from embryo_core.intake.batches import read_batch
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.roles import OWNER
from embryo_core.records.words import Slot
from embryo_core.reports import tested
from embryo_core.reports.wording import suggested_grade
from embryo_core.services import datasets, evaluating, evaluations, registry, studies
from embryo_core.simulation import clinic, drawing
from embryo_core.storage import bundles
from embryo_core.storage.predictions import Trial
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings
from embryo_core.training.studies.results import StudyKind
from tests.helpers import latest_study, ranked, store, store_batch, store_embryos, train


def test_training_activates_nothing(clinic_copy):
    assert [bundle.name for bundle in registry.lab_models(clinic_copy)] == ["five"]
    assert registry.activations(clinic_copy) == []


def test_too_little_is_refused_with_the_counts_and_stores_nothing(workspace):
    store(workspace, ["a.jpg", "b.jpg", "c.jpg"], "embryo,live_birth\na,yes\nb,no\nc,")
    with pytest.raises(UserError, match=r"Too little.*1 never transferred"):
        train(workspace, "d")
    assert registry.lab_models(workspace) == []


def test_uploaded_time_lapses_are_trained_on_before_any_cohort_is_opened(workspace):
    embryos = []
    for number in range(12):
        traits = drawing.Traits(number, drawing.TIMINGS, number % 2 * 4 - 2)
        recording = clinic.recording("e", traits, [104, 110, 116])
        facts = {"quality": ("poor", "good")[number % 2]}
        embryos.append(Embryo(Key(f"P{number}", "1", "1"), facts=facts, time_lapse=recording))
    store_embryos(workspace, embryos, find_events=False)
    assert datasets.quick_members(workspace, OWNER, "d").events_to_find == 12
    bundle = train(workspace, "d", target="quality", folds=2)
    assert (bundle.card.main, bundle.card.head().figures.n) == (Slot.BLASTOCYST, 12)
    assert datasets.quick_members(workspace, OWNER, "d").events_to_find == 0


def test_an_active_gardner_model_suggests_grades_and_leaves_the_order(clinic_copy):
    before = [result.embryo.id for result in ranked(clinic_copy, "SIM-A")]
    train(clinic_copy, "past", recipe="gardner")
    registry.activate(clinic_copy, OWNER, "m")
    results = ranked(clinic_copy, "SIM-A")
    assert [len(suggested_grade(result)) for result in results] == [3] * 5
    assert [result.embryo.id for result in results] == before


@pytest.mark.parametrize("recipe", ["gardner", "stages"])
@pytest.mark.slow
def test_a_model_of_classes_is_evaluated_by_its_agreement(clinic_copy, recipe):
    bundle = train(clinic_copy, "past", recipe=recipe, folds=2)
    later = clinic.open_cohort("SIM-B", 20, seed=8)
    store_embryos(clinic_copy, later, "later")
    figures = evaluating.evaluate(clinic_copy, OWNER, bundle, "later").figures
    assert figures.n == (20 if recipe == "gardner" else 100)
    assert figures.kappa > 0.2


def test_a_study_is_kept_as_it_came_out(clinic_copy):
    study = studies.StudyPlan(study=StudyKind.SCREENING, dataset="past", settings=Settings())
    result = studies.run(clinic_copy, OWNER, study, TrainingProgress())
    assert latest_study(clinic_copy, StudyKind.SCREENING, "past") == result
    assert latest_study(clinic_copy, StudyKind.GRID, "past") is None


def test_evaluating_elsewhere_leaves_out_the_patients_trained_on(clinic_copy):
    later = clinic.past_transfers(170, seed=6)
    for embryo in later:
        embryo.key = embryo.key._replace(cycle_id="2")
        embryo.pictures = embryo.pictures[-1:]
    store_embryos(clinic_copy, later, "later")
    bundle = registry.find(clinic_copy, "five")
    evaluation = evaluating.evaluate(clinic_copy, OWNER, bundle, "later")

    tested = evaluations.prediction_table(clinic_copy, OWNER, Trial("five", "later")).index
    members = datasets.members(clinic_copy, OWNER, "later")
    tested_patients = {embryo.key.patient_id for embryo in members if embryo.id in tested}
    seen_patients = {embryo.key.patient_id for embryo in bundles.trained_on(clinic_copy, "five")}
    assert len(tested) == evaluation.figures.n > 20
    assert seen_patients and seen_patients.isdisjoint(tested_patients)
    assert evaluations.on_dataset(clinic_copy, OWNER, bundle, "later") == evaluation


def test_a_starter_is_not_evaluated_on_its_own_data(data, workspace):
    store_batch(workspace, read_batch([data / "stork"]), "s")
    with pytest.raises(UserError, match="14 its patient was trained on"):
        evaluating.evaluate(workspace, OWNER, registry.find(workspace, "human-morphology"), "s")


def test_the_grades_are_hidden_from_a_model_that_is_judged_on_good_blastocysts(workspace):
    rows = [f"P{number},1,35,{('4AA', '3CC')[number % 2]}" for number in range(20)]
    store(workspace, [], "\n".join(["patient,embryo,age,grade", *rows]))
    estimate, outcome = registry.find(workspace, "clinical-estimate"), {"target": "good_blastocyst"}
    with pytest.raises(UserError, match="20 no score"):
        evaluating.evaluate(workspace, OWNER, estimate, "d", evaluations.OtherOutcome(**outcome))


def test_a_chance_is_judged_on_single_transfers(trained_clinic):
    table = evaluations.prediction_table(trained_clinic, OWNER, Trial("five"), "live_birth")
    members = datasets.members(trained_clinic, OWNER, "past")
    singles = {each.id for each in members if each.transfer.embryo_count == 1}
    judged = tested.Tested(table, "all").at_true_rate.table.index
    assert set(judged) == singles.intersection(table.index) != set(table.index)
