"""A stored recording that grows, or gets another clock, costs only its new frames."""

import numpy as np
import pytest

from embryo_core.intake.media.clocks import Clock
from embryo_core.intake.media.recordings import read_frames
from embryo_core.records.roles import OWNER
from embryo_core.services import annotating, registry
from embryo_core.storage.cache import StoredCache
from embryo_core.time_lapse import classifying, tracking
from embryo_core.time_lapse.detection import add_events
from tests.helpers import frames_of, store, stored

HOURS = np.arange(20, 30, 0.5)
BEFORE_T2 = 11


@pytest.fixture
def frames(data):
    """Real ones around the first division, named by hour."""
    paths = dict(zip(HOURS, frames_of(data / "nantes/embryo_dataset/AA83-7")[75::2], strict=False))
    return lambda hours: {f"well1/frame_{hour}h.jpg": paths[hour].read_bytes() for hour in hours}


@pytest.fixture
def hours_read(monkeypatch):
    """Of every frame that is tracked or classified. Grids are those of a long recording."""
    hours = set()

    def noting(recording, numbers):
        hours.update(map(recording.hours_at, numbers))
        return read_frames(recording, numbers)

    monkeypatch.setattr(tracking, "read_frames", noting)
    monkeypatch.setattr(classifying, "read_frames", noting)
    monkeypatch.setattr(classifying, "MOST_IF_ALL", 4)
    monkeypatch.setattr(classifying, "MOST_CLASSIFIED", 8)
    return hours


def analysed(workspace, from_nothing=False):
    """The only embryo's events, and all that was found in its frames."""
    (embryo,) = stored(workspace).values()
    if from_nothing:
        workspace.db.execute("DELETE FROM embeddings")
    models, cache = registry.active_models(workspace), StoredCache(workspace)
    add_events([embryo], models, cache)
    stage_model = registry.find(None, "human-stages").model()
    return embryo.time_lapse.events, cache.load_findings(embryo.time_lapse, stage_model).to_bytes()


def findings_kept(workspace):
    return workspace.value("SELECT count(*) FROM embeddings WHERE kind GLOB 'findings*'")


def test_only_new_frames_are_read_and_the_result_is_that_of_the_whole(
    workspace, frames, hours_read
):
    store(workspace, frames(HOURS[:BEFORE_T2]))
    assert "t2" not in analysed(workspace)[0]
    hours_read.clear()
    store(workspace, frames(HOURS[BEFORE_T2:]), cohort="same")
    grown = analysed(workspace)
    assert hours_read == set(HOURS[BEFORE_T2:])
    assert grown[0]["t2"].frames
    assert findings_kept(workspace) == 1
    assert analysed(workspace, from_nothing=True) == grown


def test_an_earlier_part_that_comes_later_gives_the_result_of_the_whole(
    workspace, frames, hours_read
):
    store(workspace, frames(HOURS[BEFORE_T2:]))
    analysed(workspace)
    store(workspace, frames(HOURS[:BEFORE_T2]), cohort="same")
    assert analysed(workspace) == analysed(workspace, from_nothing=True)
    assert hours_read == set(HOURS)


def test_a_corrected_clock_reads_no_frame(workspace, frames, hours_read):
    store(workspace, frames(HOURS))
    before = analysed(workspace)[0]
    hours_read.clear()
    annotating.set_clock_of(
        workspace, OWNER, list(stored(workspace).values()), Clock.of(None, 40, 30)
    )
    after = analysed(workspace)[0]
    assert not hours_read
    assert after["t2"].frames == before["t2"].frames != ()
    assert after["t4"].is_doubtful
    assert "t4" not in before
