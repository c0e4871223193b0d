"""A target is a column with its two sides, in models, studies and captions."""

import numpy as np
import pytest

from embryo_core.common.errors import UserError
from embryo_core.models.targets import Direction, Sides
from embryo_core.records.roles import OWNER
from embryo_core.records.words import Slot, Species
from embryo_core.reports import research_wording, study_tables
from embryo_core.reports.figures import success_rates
from embryo_core.reports.tested import Tested as Judged
from embryo_core.scoring.policy import reach_threshold
from embryo_core.services import evaluating, evaluations, jobs, model_exchange, registry, studies
from embryo_core.services.evaluations import OtherOutcome
from embryo_core.services.job_requests import EventsJob
from embryo_core.storage import bundles
from embryo_core.storage import jobs as stored_jobs
from embryo_core.storage.predictions import Trial
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings
from tests.helpers import store, train

BEST_AGAINST_WORST = {"recipe": "clinical", "target": "iets", "positive": "1", "negative": "3"}
REVERSED = BEST_AGAINST_WORST | {"positive": "3", "negative": "1"}


def herd(workspace, dataset):
    """Larger embryos have better grades."""
    rng = np.random.default_rng(len(dataset))
    lines = [
        f"{dataset}{n},1,bovine,{n % 3 + 1},{220 - 25 * (n % 3) + rng.integers(20)},{'yn'[n % 2]}"
        for n in range(75)
    ]
    header = "patient,embryo,species,iets,diameter_um,left_shelf"
    store(workspace, [], "\n".join([header, *lines]), dataset, column="own")


@pytest.fixture
def model(workspace):
    herd(workspace, "a")
    return train(workspace, "a", **BEST_AGAINST_WORST)


@pytest.mark.parametrize(
    ("target", "direction"),
    [
        (("live_birth",), "BETTER"),
        (("quality", "poor", "good"), "WORSE"),
        (("iets", "1,2", "3"), "BETTER"),
        (("iets", "2", "1,3"), "UNKNOWN"),
        (("pgt", "aneuploid", "euploid"), "WORSE"),
        (("pregnancy_loss",), "WORSE"),
        (("implanted",), "BETTER"),
        (("implanted", "no", "yes"), "WORSE"),
        (("miscarried",), "WORSE"),
        (("implantation failure",), "UNKNOWN"),
        (("lab grade", "A", "C"), "BETTER"),
        (("lab grade", "C", "A"), "WORSE"),
        (("lab grade", "5", "1"), "UNKNOWN"),
        (("incubator", "left", "right"), "UNKNOWN"),
    ],
)
def test_which_way_up_a_target_is(target, direction):
    assert Sides.of(*target).direction is Direction[direction]


def test_the_caption_names_the_sides_and_who_was_left_out(workspace, model):
    caption = research_wording.judged_on(evaluations.out_of_fold(workspace, OWNER, model))
    assert "IETS grade 1 against 3" in caption and "25 of IETS grade 2" in caption


def test_another_dataset_is_judged_by_the_models_own_sides(workspace, model):
    herd(workspace, "bb")
    judged = evaluating.evaluate(workspace, OWNER, model, "bb", OtherOutcome(target="iets"))
    assert judged.figures.roc_auc > 0.9
    with pytest.raises(UserError, match="other way round"):
        swapped = OtherOutcome(target="iets", positive="3", negative="1")
        evaluating.evaluate(workspace, OWNER, model, "bb", swapped)


def test_an_interval_below_chance_is_not_said_to_include_it(workspace, model):
    judged = evaluations.out_of_fold(workspace, OWNER, model)
    backwards = judged.figures.model_copy(update={"roc_auc_ci": (0, 0.03)})
    judged = judged.model_copy(update={"slots": {judged.main: backwards}})
    assert "backwards" in research_wording.evaluation_warnings(judged, model.card)[0]


def test_only_a_model_of_the_same_target_is_a_rival(workspace, model):
    train(workspace, "a", **REVERSED, name="reversed")
    train(workspace, "a", **BEST_AGAINST_WORST, name="same", seed=1)
    rivals = evaluations.rivals(workspace, OWNER, Trial("m"), Sides.of_card(model.card))
    assert [rival.trial.model for rival in rivals] == ["same"]


def test_a_study_is_found_by_its_target_and_says_which_way_the_odds_go(workspace):
    herd(workspace, "a")
    plan, other = (
        studies.StudyPlan(study="screening", dataset="a", settings=Settings(**target))
        for target in (BEST_AGAINST_WORST, REVERSED)
    )
    studies.run(workspace, OWNER, plan, TrainingProgress())
    assert studies.latest(workspace, OWNER, other) is None
    studies.run(workspace, OWNER, other, TrainingProgress())
    (row,) = study_tables.factor_rows(studies.latest(workspace, OWNER, plan))
    assert (row["going"], row["the_odds"]) == ("up", "rise")


def test_a_reversed_model_never_ranks_and_an_unrelated_one_only_on_the_labs_word(workspace):
    herd(workspace, "a")
    reversed_model = train(workspace, "a", **REVERSED, name="reversed")
    assert reversed_model.card.score_name == "Score for IETS grade 3 against 1"
    with pytest.raises(UserError, match="poorest embryo first"):
        registry.activate(workspace, OWNER, "reversed", higher_is_better=True)
    bundles.add_activation(workspace, "reversed")
    assert registry.active_models(workspace).get(Species.BOVINE, Slot.CLINICAL) is None

    train(workspace, "a", recipe="clinical", target="left_shelf", name="shelf")
    with pytest.raises(UserError, match="--higher-is-better"):
        registry.activate(workspace, OWNER, "shelf")
    registry.activate(workspace, OWNER, "shelf", higher_is_better=True)


def test_an_imported_model_is_not_said_to_be_new_to_its_own_embryos(workspace, model, tmp_path):
    file = tmp_path / "m.zip"
    file.write_bytes(model_exchange.export_model(workspace, OWNER, model, False))
    (copy,), _ = model_exchange.import_model(workspace, OWNER, file, "copy", None)
    with pytest.raises(UserError, match="Too little is left"):
        evaluating.evaluate(workspace, OWNER, copy, "a")

    elsewhere = type(workspace)(tmp_path / "elsewhere")
    herd(elsewhere, "a")
    (guest,), _ = model_exchange.import_model(elsewhere, OWNER, file, "guest", None)
    assert "may have been" in evaluating.evaluate(elsewhere, OWNER, guest, "a").population


def test_a_stale_roll_back_rolls_back_nothing(workspace, model):
    train(workspace, "a", **BEST_AGAINST_WORST, name="later")
    registry.activate(workspace, OWNER, "m")
    seen = registry.activations(workspace)
    registry.activate(workspace, OWNER, "later")
    with pytest.raises(UserError, match="changed this meanwhile"):
        registry.roll_back(workspace, OWNER, seen)
    assert registry.activations(workspace) == ["m", "later"]


def test_iets_grades_are_labelled_as_they_are_written(workspace, model):
    table = evaluations.prediction_table(workspace, OWNER, Trial("m"))
    assert success_rates.by_grade(Judged(table, "")).figure.data[0].x == ("3", "1")


def test_the_embryo_whose_score_is_the_threshold_reaches_it():
    scores = np.array([0.3333359, 0.3333], np.float32)
    assert reach_threshold(scores, round(float(scores[0]), 5)).tolist() == [True, False]


def test_a_job_that_stopped_is_shown_until_it_is_dismissed_or_started_again(workspace):
    def end(title, state):
        request = EventsJob(dataset=title).model_dump_json()
        number = stored_jobs.add(workspace, EventsJob.kind, title, request, OWNER.name)
        stored_jobs.mark_ended(workspace, number, state)

    def stopped():
        return jobs.stopped_short([job for job, _ in jobs.recent(workspace, EventsJob)])

    for title, state in [("a", "failed"), ("b", "cancelled"), ("c", "failed"), ("c", "done")]:
        end(title, state)
    assert [job.title for job in stopped()] == ["a", "b"]
    jobs.dismiss(workspace, OWNER, stopped()[0])
    assert [job.title for job in stopped()] == ["b"]
