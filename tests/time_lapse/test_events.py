"""The detector was developed on these recordings and the stage model learned from them, so these
guard against regressions and are no estimate of accuracy."""

import shutil
import subprocess
import sys

import pytest

import embryo_core
from embryo_core.intake.media.pictures import decode
from tests.helpers import frames_of, write_video
from tests.time_lapse import perturbed

PUBLISHED_HOURS = {"tPNf": 23.4, "t2": 25.7, "t3": 44.2, "t4": 45.7}
PUBLISHED_FRAMES = {"tPNf": 89, "t2": 98, "t3": 172, "t4": 178}
pytestmark = pytest.mark.filterwarnings("ignore:.*no clock")


@pytest.fixture
def day_3_frames(data):
    return frames_of(data / "nantes/embryo_dataset/AA83-7")


@pytest.fixture
def times(data):
    return data / "nantes/embryo_dataset_time_elapsed/AA83-7_timeElapsed.csv"


@pytest.fixture
def damaged_folder(tmp_path, data, day_3_frames):
    """The day 3 recording with some frames cut short, and an empty well in its last ones."""
    folder = tmp_path / "embryo"
    folder.mkdir()
    copies = [shutil.copyfile(path, folder / path.name) for path in day_3_frames]
    for path in copies[3::40]:
        path.write_bytes(path.read_bytes()[:3000])
    empty_well = next(data.glob("nantes/embryo_dataset/MJ402-10/*RUN472*"))
    for path in copies[-25:]:
        shutil.copyfile(empty_well, path)
    return folder


def events_in(recording, times=None):
    return embryo_core.moments(recording, times).dropna(subset="frame").set_index("event")


def video_of(frames, folder):
    return write_video(folder / "embryo.mp4", (decode(path.read_bytes()) for path in frames))


def test_a_day_3_recording_has_its_early_events_and_no_later_ones(day_3_frames, times):
    hours = events_in(day_3_frames[0].parent, times)["hours"]
    assert hours[list(PUBLISHED_HOURS)].to_dict() == pytest.approx(PUBLISHED_HOURS, abs=1)
    assert not {"tM", "tSB", "tB"} & set(hours.index)


@pytest.mark.slow
def test_a_coarse_video_of_a_dish_that_was_taken_out_gives_the_same_events(tmp_path, data):
    film, marked = perturbed.film_of(data, "AAL839-6")
    film = perturbed.taken_out(perturbed.halved(film), at=30, hours=1, black=True)
    hours = events_in(*perturbed.write(film, tmp_path / "export", "mpeg4"))["hours"]
    for event, within in {"tPNf": 1, "t2": 1, "t4": 1, "tSB": 2}.items():
        assert hours[event] == pytest.approx(marked[event], abs=within), event


@pytest.mark.slow
def test_a_damaged_recording_with_no_clock_gives_the_same_frames_and_no_hours(damaged_folder):
    events = events_in(damaged_folder)
    assert events["frame"][list(PUBLISHED_FRAMES)].to_dict() == pytest.approx(
        PUBLISHED_FRAMES, abs=4
    )
    assert events["hours"].isna().all()


@pytest.mark.slow
@pytest.mark.parametrize("start", [330, 400])
def test_a_late_recording_invents_no_cleavage_and_is_scored(tmp_path, data, start):
    video = video_of(frames_of(data / "nantes/embryo_dataset/AAL839-6")[start:], tmp_path)
    events = events_in(video)
    assert set(events.index) <= {"tM", "tSB", "tB"}
    assert (events["needs_confirming"] == "yes").all()
    assert embryo_core.score(video)["rank"].tolist() == [1]


def test_finding_events_does_not_wait_for_scipy_to_be_imported():
    code = "import sys, embryo_core.time_lapse.detection; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
