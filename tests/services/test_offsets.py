"""Each model gets the frames that it was trained on, whichever others are active."""

import shutil

import pytest

from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.events import Event, Source
from embryo_core.records.roles import OWNER
from embryo_core.records.words import Slot
from embryo_core.services import evaluating, ranking, registry
from embryo_core.simulation import clinic, drawing
from embryo_core.storage.workspace import Workspace
from tests.helpers import ranked, store_embryos, train

pytestmark = pytest.mark.slow

HOURS = [26, 30, 34]
AT_T2 = {"target": "quality", "moments": ["two_cell"], "folds": 2}
EIGHT_HOURS_LATER = {"offsets": {"two_cell": ("t2", 8)}}


def recorded(number):
    """Good and poor embryos look different only eight hours after t2."""
    is_good = number % 2 == 1

    def early_quality(hours):
        if hours < 33:
            return 0
        return 2.5 if is_good else -2.5

    recording = clinic.recording(
        "e", drawing.Traits(number, drawing.TIMINGS, 0, early_quality), HOURS
    )
    recording.events = {"t2": Event(1, source=Source.CONFIRMED)}
    facts = {"quality": "good" if is_good else "poor", "age": 30 + number % 9}
    return Embryo(Key(f"P{number}", "1", "1"), facts=facts, time_lapse=recording)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Saved as the Upload page saves, and trained on with no cohort ever opened."""
    workspace = Workspace(tmp_path_factory.mktemp("offsets"))
    store_embryos(workspace, [recorded(number) for number in range(30)], "past", find_events=False)
    store_embryos(workspace, [recorded(number) for number in range(30, 46)], "later")
    train(workspace, "past", name="paper", **AT_T2)
    train(workspace, "past", name="late", **AT_T2, **EIGHT_HOURS_LATER)
    workspace.empty_log()
    return workspace


@pytest.fixture
def lab(trained, home):
    shutil.copytree(trained.path, home)
    return Workspace(home)


def test_a_model_learns_from_the_frames_at_its_offsets(lab):
    figures = {name: registry.find(lab, name).card.head().figures for name in ("paper", "late")}
    assert (figures["paper"].n, figures["late"].n) == (30, 30)
    assert figures["late"].roc_auc > 0.9 > figures["paper"].roc_auc + 0.1


def test_the_ranking_shows_the_frame_of_the_active_model(lab):
    for name, frame in (("paper", 1), ("late", 3)):
        registry.activate(lab, OWNER, name)
        assert ranked(lab, "P31")[0].main.picture.frame == frame


def test_an_active_models_offsets_do_not_reach_training(lab):
    registry.activate(lab, OWNER, "late")
    list(ranking.rank_dataset(lab, OWNER, registry.active_models(lab), "past"))
    again = train(lab, "past", name="again", **AT_T2)
    assert again.card.head().sha256 == registry.find(lab, "paper").card.head().sha256


@pytest.mark.parametrize(("judged", "active"), [("paper", "late"), ("late", "paper")])
def test_an_active_models_offsets_do_not_reach_evaluation(lab, judged, active):
    bundle = registry.find(lab, judged)
    registry.activate(lab, OWNER, judged)
    while_itself_active = evaluating.evaluate(lab, OWNER, bundle, "later")
    registry.activate(lab, OWNER, active)
    assert evaluating.evaluate(lab, OWNER, bundle, "later") == while_itself_active
    assert while_itself_active.figures.n == 16


def test_two_active_models_each_get_their_own_frame(lab):
    train(lab, "past", name="fusion", recipe="fusion", picture_branch="backbone", **AT_T2)
    registry.activate(lab, OWNER, "fusion")
    alone = ranked(lab, "P31")[0].scores[Slot.FUSION].value
    registry.activate(lab, OWNER, "late")
    (result,) = ranked(lab, "P31")
    assert (result.main.picture.frame, result.scores[Slot.FUSION].value) == (3, alone)
