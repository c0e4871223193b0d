import numpy as np

from embryo_core.imaging.stamps import read_stamp
from embryo_core.intake.media.pictures import decode
from embryo_core.intake.media.stamped_clock import steady_hours
from tests.helpers import rows, stamped


def test_all_six_stamps_are_read_exactly(data):
    folder = data / "hour_stamp"
    stamps = rows((folder / "stamps.csv").read_text())
    read = [read_stamp(decode((folder / stamp["path"]).read_bytes())) for stamp in stamps]
    assert len(read) == 6
    assert read == [float(stamp["hours"]) for stamp in stamps]


def test_small_stamps_in_an_unknown_typeface_give_the_clock_past_100():
    true_hours = dict(enumerate(np.arange(92, 112, 0.3).round(1).tolist()))
    stamps = {
        number: read_stamp(stamped(np.zeros((500, 500), np.uint8), hours))
        for number, hours in true_hours.items()
    }
    clock = steady_hours(stamps)
    assert len(clock) > 0.9 * len(true_hours)
    assert clock.items() <= true_hours.items()


def test_a_misreading_is_dropped():
    clock = steady_hours({1: 10.0, 2: 10.2, 3: 18.4, 4: 10.6, 5: 10.8})
    assert clock == {1: 10.0, 2: 10.2, 4: 10.6, 5: 10.8}


def test_chaotic_readings_are_no_clock():
    assert steady_hours({1: 50.0, 2: 10.2, 3: 88.4, 4: 3.6, 5: 41.8}) == {}


def test_a_stamp_that_never_moves_is_no_clock():
    assert steady_hours(dict.fromkeys(range(9), 12.0)) == {}
