import av
import numpy as np
import pytest

from embryo_core.common.files import File
from embryo_core.intake.media.clocks import Clock, set_clock
from embryo_core.intake.media.recordings import read_frames, time_lapse_in
from embryo_core.records.embryo import Embryo, Key
from tests.helpers import batch_of, counted_in

SHADE_STEP = 6
HOURLY = Clock(start=10, minutes=60)
WITH_DROPS = [0, 1, 2, 3, 6, 7, 8, 9, 10, 15, 16, 17, 18, 19]
KINDS = [
    ("e.avi", "mjpeg"),
    ("e.avi", "mpeg4"),
    ("e.avi", "libx264"),
    ("e.mp4", "libx264"),
    ("e.mov", "mjpeg"),
]


def write(path, codec, stamps, rate=10, title="", edit=lambda packets: packets):
    """Frames of rising shades, at timestamps in steps of 1/`rate` seconds."""
    with av.open(str(path), "w", metadata_encoding="latin-1") as container:
        container.metadata["title"] = title
        stream = container.add_stream(codec, rate, options={"g": "8"})
        stream.width = stream.height = 64
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        packets = []
        for index, stamp in enumerate(stamps):
            grey = np.full((64, 64), SHADE_STEP * (index + 4), np.uint8)
            frame = av.VideoFrame.from_ndarray(grey, "gray")
            frame.pts = stamp
            packets += stream.encode(frame)
        container.mux(edit(packets + stream.encode()))
    return path


def recording_in(path):
    problems = []
    recording = time_lapse_in(File.on_disk(path), False, problems)
    assert problems == []
    return recording


def shown(recording):
    """For each frame that is read, which of the written ones it is."""
    frames = read_frames(recording, {frame.number for frame in recording.frames})
    return {frame.number: round(pixels(None).mean() / SHADE_STEP) - 4 for frame, pixels in frames}


def hours_of(recording, clock=HOURLY):
    set_clock([Embryo(Key(), time_lapse=recording)], clock)
    return [frame.hours for frame in recording.frames]


@pytest.mark.parametrize(("name", "codec"), KINDS)
def test_an_even_video_is_numbered_from_one(tmp_path, name, codec):
    recording = recording_in(write(tmp_path / name, codec, range(20)))
    assert shown(recording) == {index + 1: index for index in range(20)}
    assert hours_of(recording) == list(range(10, 30))


@pytest.mark.parametrize(("name", "codec"), KINDS)
def test_dropped_frames_keep_the_clock_right(tmp_path, name, codec):
    recording = recording_in(write(tmp_path / name, codec, WITH_DROPS))
    assert list(shown(recording).values()) == list(range(len(WITH_DROPS)))
    assert hours_of(recording) == [10 + stamp for stamp in WITH_DROPS]


def test_a_stub_in_place_of_a_frame_is_a_dropped_frame(tmp_path):
    def with_stub(packets):
        # An MPEG-4 frame that is marked as not coded.
        stub = av.Packet(b"\x00\x00\x01\xb6\x57\xcf")
        stub.pts = stub.dts = packets[7].pts
        stub.stream, stub.time_base = packets[7].stream, packets[7].time_base
        return [*packets[:7], stub, *packets[8:]]

    recording = recording_in(write(tmp_path / "e.avi", "mpeg4", range(12), edit=with_stub))
    assert shown(recording) == {index + 1: index for index in range(12) if index != 7}
    assert len(recording.frames) == 11


def test_uneven_timestamps_give_uneven_hours(tmp_path):
    stamps = [0, 10, 20, 30, 45, 60, 70, 75, 85, 95]
    recording = recording_in(write(tmp_path / "e.mp4", "libx264", stamps, rate=100))
    assert list(shown(recording).values()) == list(range(10))
    assert hours_of(recording) == [10 + stamp / 10 for stamp in stamps]


def test_rounded_timestamps_are_even(tmp_path):
    stamps = [round(index * 1000 / 30) for index in range(36)]
    recording = recording_in(write(tmp_path / "e.mp4", "libx264", stamps, rate=1000))
    assert hours_of(recording) == list(range(10, 46))


def test_frames_that_an_edit_list_hides_are_not_counted(tmp_path):
    recording = recording_in(write(tmp_path / "e.mp4", "libx264", range(-5, 15)))
    assert shown(recording) == {number: number + 4 for number in range(1, 16)}
    assert hours_of(recording) == list(range(10, 25))


@pytest.mark.parametrize("name", ["e.avi", "e.mp4"])
def test_a_video_cut_between_key_frames_starts_at_the_next(tmp_path, name):
    path = write(tmp_path / name, "libx264", range(20), edit=lambda packets: packets[3:])
    recording = recording_in(path)
    assert shown(recording) == {number: number + 7 for number in range(1, 13)}
    assert len(recording.frames) == 12


def test_a_video_stored_by_counting_shows_the_same_frames(tmp_path):
    file = File.on_disk(write(tmp_path / "e.avi", "mjpeg", WITH_DROPS))
    stored = counted_in(file, len(WITH_DROPS))
    assert shown(stored) == {index + 1: index for index in range(len(WITH_DROPS))}


@pytest.mark.parametrize("rows", [WITH_DROPS, range(20)], ids=["kept", "all"])
def test_a_times_table_may_list_the_dropped_frames_or_not(tmp_path, rows):
    recording = recording_in(write(tmp_path / "e.avi", "mjpeg", WITH_DROPS))
    times = tmp_path / "times.csv"
    times.write_text("\n".join(f"{100 + run},{20 + row}" for run, row in enumerate(rows)))
    assert hours_of(recording, Clock.of(times)) == [20 + stamp for stamp in WITH_DROPS]


@pytest.mark.parametrize("name", ["e.avi", "e.mp4"])
def test_latin_1_metadata_is_no_damage(tmp_path, name):
    path = write(tmp_path / name, "mpeg4", range(5), title="Müller, 5 µm")
    assert "Müller".encode("latin-1") in path.read_bytes()
    assert len(shown(recording_in(path))) == 5


def test_an_unknown_codec_refuses_only_its_file(tmp_path):
    good = write(tmp_path / "e.avi", "mpeg4", range(5)).read_bytes()
    batch = batch_of({"a.avi": good.replace(b"FMP4", b"QQQQ"), "b.avi": good})
    assert [len(embryo.time_lapse.frames) for embryo in batch.embryos] == [0, 5]
    (problem,) = batch.problems
    assert problem.startswith("a.avi: The video's codec")
