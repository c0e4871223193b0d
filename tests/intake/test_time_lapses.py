import pytest
from PIL import Image

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.intake.batches import read_batch
from embryo_core.intake.media.pictures import decode
from embryo_core.intake.media.recordings import read_frames
from embryo_core.intake.media.time_lapses import read_times
from tests.helpers import batch_of, drawn, saved, write_video


def recordings(names):
    return [embryo.time_lapse for embryo in batch_of(dict.fromkeys(names, b"")).embryos]


def test_nantes_imports_with_phases_and_hours(data):
    own = {
        e.key.embryo_id: e.time_lapse
        for e in read_batch([data / "nantes"], archive_tables=True).embryos
    }
    assert (len(own), len(own["AA83-7"].frames), len(own["AAL839-6"].frames)) == (12, 285, 430)
    assert own["AA83-7"].hours_at(own["AA83-7"].events["t2"].frame) == 25.7


def test_wells_planes_and_gaps_in_one_folder():
    runs = [1, 2, 9, 10, 11, 20, 100, 101]
    names = [
        f"d/{plane}/S_WELL{well}_RUN{run}.jpg"
        for plane in ("F-15", "F0")
        for well in (1, 2)
        for run in runs
    ]
    for well, recording in enumerate(recordings(names), 1):
        assert [frame.file.name for frame in recording.frames] == [
            f"d/F0/S_WELL{well}_RUN{run}.jpg" for run in runs
        ]
    assert well == 2


def test_hours_come_from_file_names():
    (recording,) = recordings(
        [f"e1/e1_{hours}h.jpg" for hours in (100.5, 9, 20, 20.25, 30, 40, 50, 60)]
    )
    assert [frame.hours for frame in recording.frames] == [9, 20, 20.25, 30, 40, 50, 60, 100.5]


@pytest.mark.parametrize("name", ["e.mp4", "e.mov", "e.avi", "e.tif"])
def test_a_video_gives_its_frames_and_no_clock(tmp_path, name):
    greys = [decode(drawn(1)) // 2 + 4 * i for i in range(24)]
    if name.endswith("tif"):
        first, *rest = map(Image.fromarray, greys)
        (tmp_path / name).write_bytes(saved(first, "TIFF", save_all=True, append_images=rest))
    else:
        write_video(tmp_path / name, greys, "mpeg4" if name.endswith("avi") else "libx264")
    recording = read_batch([tmp_path / name]).embryos[0].time_lapse
    assert (len(recording.frames), recording.clock) == (24, "")
    means = [pixels(None).mean() for _, pixels in read_frames(recording, {1, 13, 24})]
    assert means == pytest.approx([greys[i].mean() for i in (0, 12, 23)], abs=3)


def test_a_playlist_is_not_a_video(tmp_path):
    write_video(tmp_path / "other.mp4", [decode(drawn(1))] * 3)
    batch = batch_of({"e.mp4": f"ffconcat version 1.0\nfile {tmp_path / 'other.mp4'}\n".encode()})
    assert not batch.embryos[0].time_lapse.frames
    assert "damaged" in batch.problems[0]


def test_too_many_frames_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "FRAMES", 9)
    assert (
        "more than 9 frames"
        in batch_of({f"S_WELL1_RUN{n}.jpg": b"" for n in range(10)}).problems[0]
    )


@pytest.mark.parametrize(
    "text", ["frame_index,time\n1,1.5\n3,2", "Dish 4\n\nHours;Frame\n1,5;1\n2;3\n", "1\t1.5\n3\t2"]
)
def test_times_tables(text):
    assert read_times(File.in_memory("t.csv", text.encode())) == {1: 1.5, 3: 2}


def test_times_must_move_forward():
    with pytest.raises(UserError, match="forward"):
        read_times(File.in_memory("t.csv", b"frame,hours\n1,5\n2,4"))
