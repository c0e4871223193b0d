from embryo_core.common.files import File
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.events import Event, Source
from embryo_core.records.later_export import joined
from embryo_core.records.time_lapse import Frame, TimeLapse
from embryo_core.records.timings import direct_cleavage_hours


def test_direct_cleavage_is_under_five_hours():
    assert direct_cleavage_hours(Embryo(Key(), facts={"t2": 25, "t3": 29.5})) == 4.5
    assert direct_cleavage_hours(Embryo(Key(), facts={"t2": 25, "t3": 30})) is None


def test_a_video_read_again_under_other_numbers_does_not_shift_a_confirmed_event():
    video = File.in_memory("e.avi", b"")
    confirmed = {"t2": Event(3, source=Source.CONFIRMED)}
    stored = TimeLapse("e", [Frame(1), Frame(2), Frame(3)], video, "same", events=confirmed)
    again = TimeLapse("e", [Frame(1), Frame(3), Frame(4)], video, "same")
    again.set_interval(0, 60)
    assert joined(stored, again) is None
