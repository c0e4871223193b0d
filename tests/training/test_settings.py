import json
import subprocess
import sys

import pytest

from embryo_core.common.errors import UserError
from embryo_core.models.bundle import starters
from embryo_core.records.time_lapse import PAPER_OFFSETS, Offset
from embryo_core.records.words import Moment
from embryo_core.training.settings import Settings, Target
from tests.helpers import ROOT

READ_BY_PAGES = (
    "settings",
    "progress",
    "recipes.table",
    "data.selection",
    "data.labels",
    "data.patients",
    "data.stage_labels",
    "studies.results",
)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"recipe": "magic"}, 'The recipe is one of viability, best, .*, not "magic"'),
        ({"picture_branch": "both"}, 'picture branch is one of auto, backbone, cnn, not "both"'),
        ({"transfer_units": 7}, 'is one of 0, 100, 320, 640, 960, not "7"'),
        ({"name": "../up"}, "A model's name is up to 64 letters"),
        ({"folds": 1}, "Use 2 to 20 folds and 1 to 200 repeats"),
        ({"repeats": 0}, "Use 2 to 20 folds and 1 to 200 repeats"),
        ({"seed": -1}, "The seed is a whole number from 0 up"),
        ({"l2": float("nan")}, "L2 is above 0"),
        ({"folds": "many"}, "\"folds\" cannot take 'many'.*integer"),
        ({"moments": ["dawn"]}, "\"moments\" cannot take 'dawn'.*'two_cell'"),
        ({"offsets": {"pn": ("noon", 1)}}, 'one of tPB2, .*, not 1 after "noon"'),
        ({"fold": 3}, 'no setting "fold". The settings are: recipe, .*folds'),
    ],
)
def test_a_mistake_is_explained(mistake, message):
    with pytest.raises(UserError, match=message):
        Settings(**mistake)
    with pytest.raises(UserError, match=message):
        Settings().changed(**mistake)


def test_settings_come_back_from_json():
    settings = Settings(
        moments=["pn"], species="bovine", picture_branch="cnn", offsets={"pn": ("tPNf", -4)}
    )
    stored = json.dumps(settings.model_dump(mode="json"))
    assert Settings.model_validate(json.loads(stored)) == settings


def test_offsets_overlay_the_papers():
    offsets = Settings(offsets={"pn": ("tPNf", -4)}).moment_offsets
    assert offsets == PAPER_OFFSETS | {Moment.PN: Offset("tPNf", -4)}


def test_a_card_gives_back_its_settings_and_target():
    (card,) = (bundle.card for bundle in starters() if bundle.name == "bovine-quality")
    settings = Settings.of_card(card)
    assert (settings.recipe, settings.moments) == ("best", [Moment.BLASTOCYST])
    target = Target(column="iets", positive="1", negative="3")
    assert settings.outcome == Target.of_card(card) == target


def test_what_pages_read_does_not_load_torch():
    imports = "".join(f"import embryo_core.training.{module}; " for module in READ_BY_PAGES)
    check = "import sys; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", imports + check], check=True, cwd=ROOT)
