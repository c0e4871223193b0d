"""The demo is filled in while somebody uses it."""

import pytest

from embryo_core.common.errors import UserError
from embryo_core.records.roles import OWNER
from embryo_core.records.words import Fate
from embryo_core.reports.tables import ranking_row
from embryo_core.services import cohorts, datasets, demo, demo_workspace, erasure, registry
from embryo_core.services.demo_builder import Builder
from embryo_core.simulation import clinic, research
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.studies.results import StudyKind
from tests.helpers import decide, latest_study, ranked, stored


def builder_of(workspace):
    return Builder(workspace, OWNER, TrainingProgress(), ranking_row, transfers=0)


def build_until(step, simulated):
    def stop(task, *_):
        if task == step.title:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        demo.build(simulated, OWNER, TrainingProgress(stop), ranking_row)


def test_the_labs_own_workspace_is_never_filled(workspace):
    with pytest.raises(UserError, match="stay in the demo"):
        demo.begin(workspace, OWNER, ranking_row)


def test_a_stopped_build_goes_on_and_brings_back_no_erased_patient(workspace):
    simulated = demo_workspace.open_demo(workspace)
    build_until(demo.THIS_WEEK, simulated)
    (first,) = cohorts.search(simulated, OWNER)
    erasure.erase(simulated, OWNER, first.id)
    build_until(demo.STEPS[2], simulated)
    patients = {each.key.patient_id for each in stored(simulated, demo.CURRENT).values()}
    assert patients == {"SIM-B", "SIM-C", "SIM-D", "SIM-E", "SIM-F"}


def test_what_is_stored_already_is_left_as_it_is(workspace):
    builder = builder_of(workspace)
    builder.store(clinic.past_transfers(1, double_share=0), "past")
    before = stored(workspace, "past")["SIM-0001|1|1"].facts
    builder.store(clinic.past_transfers(2, seed=1, double_share=0), "past")
    assert datasets.sizes(workspace) == {"past": 2}
    assert stored(workspace, "past")["SIM-0001|1|1"].facts == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("act", "model", "activated"),
    [
        (registry.activate, "human-morphology", ["human-morphology"]),
        (registry.switch_off, "five", []),
        (registry.switch_off, "human-morphology", ["five"]),
    ],
)
def test_a_users_choice_of_model_stands(clinic_copy, act, model, activated):
    act(clinic_copy, OWNER, model)
    builder_of(clinic_copy).activate(["five"], own=["five"])
    assert registry.activations(clinic_copy) == activated


@pytest.mark.slow
def test_a_users_decision_and_study_stand(clinic_copy):
    builder, results = builder_of(clinic_copy), ranked(clinic_copy, "SIM-A")
    decide(clinic_copy, results, results[-1:], Fate.FROZEN)
    builder.transfer_the_first("SIM-A", "now")
    assert {each.fate for each in stored(clinic_copy, "now").values()} == {None, Fate.FROZEN}

    builder.study(StudyKind.SCREENING, "past", demo.FAST)
    theirs = latest_study(clinic_copy, StudyKind.SCREENING, "past")
    builder.store(clinic.past_transfers(5, prefix="SIM-X"), "past")
    builder.study(StudyKind.SCREENING, "past", demo.FAST)
    assert latest_study(clinic_copy, StudyKind.SCREENING, "past") == theirs


def test_a_dataset_that_a_user_has_renamed_does_not_stop_the_build(workspace):
    builder = builder_of(workspace)
    builder.store(clinic.past_transfers(1), "past")
    datasets.rename(workspace, OWNER, "past", "mine")
    builder.train("past", demo.CLINICAL)
    builder.activate([demo.CLINICAL.name], own=demo.MODELS)
    assert registry.lab_models(workspace) == []


def test_an_archive_that_is_filled_in_does_not_crowd_out_this_weeks_cohorts(workspace):
    builder = builder_of(workspace)
    builder.store(clinic.open_cohort("SIM-D", 1, seed=0, every=50), "now")
    builder.store(research.filmed_transfers(1), "past", is_archive=True)
    for found in (cohorts.search(workspace, OWNER), cohorts.with_time_lapses(workspace, OWNER)):
        assert [cohort.key.patient_id for cohort in found] == ["SIM-D", "SIM-W1"]
