"""Training without a workspace. Tests must not change the embryos that they share."""

import pytest

from embryo_core.common.files import File
from embryo_core.models.bundle import write_bundle
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.simulation import clinic
from embryo_core.training import trainer
from embryo_core.training.data.selection import select
from embryo_core.training.progress import TrainingProgress
from tests.helpers import drawn
from tests.training.made_up import FAST, MemoryCache


@pytest.fixture(scope="session")
def picture_cache():
    return MemoryCache()


@pytest.fixture
def train(tmp_path, picture_cache):
    """Train on embryos with quick settings, and give the bundle."""

    def trained_bundle(embryos, **changes):
        settings = FAST.changed(**changes)
        selection = select(embryos, settings)
        trained = trainer.train(selection, settings, picture_cache, TrainingProgress())
        return write_bundle(tmp_path / "models", trained.contents)

    return trained_bundle


@pytest.fixture(scope="session")
def past_transfers():
    """Of the simulated clinic, with pictures of all five moments."""
    return clinic.past_transfers(130, seed=5)


@pytest.fixture(scope="session")
def good_and_poor():
    """Blastocysts whose `quality` is plain to see. Their ages say nothing."""
    embryos = []
    for number in range(24):
        is_good = number % 2 == 1
        file = File.in_memory(f"{number}.jpg", drawn(number, 2 if is_good else -2))
        facts = {"quality": "good" if is_good else "poor", "age": 30 + number // 2}
        embryos.append(Embryo(Key(embryo_id=str(number)), [Picture(file)], facts))
    return embryos
