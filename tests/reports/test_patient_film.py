import cv2
import numpy as np

from embryo_core.imaging.locate import Circle
from embryo_core.reports import patient_film
from embryo_core.simulation import clinic, drawing

TRAITS = drawing.Traits(1, drawing.TIMINGS, 0)


def first_picture(recording, simulated=False):
    picture = next(patient_film._pictures(recording, simulated))
    return picture.to_ndarray(format="rgb24").astype(int)


def test_what_is_printed_along_the_edges_is_left_out_however_wide_the_window():
    grey = np.zeros((401, 401), np.uint8)
    for place in ((130, 18), (5, 45), (250, 395)):
        cv2.putText(grey, "SMITH 0042", place, cv2.FONT_HERSHEY_SIMPLEX, 0.5, 255)
    assert grey.any()
    assert not patient_film._through(Circle(0.5, 0.5, 0.8), grey).any()


def test_the_hour_is_shown_if_it_is_known():
    recording = clinic.recording("e", TRAITS, [20, 40])
    assert first_picture(recording)[-45:, :100].max() > 200
    recording.frames[0].hours = None
    assert first_picture(recording)[-45:, :100].max() < 10


def test_only_the_demos_film_has_a_coloured_mark():
    recording = clinic.recording("e", TRAITS, [20])
    assert np.ptp(first_picture(recording), axis=2).max() < 10
    assert np.ptp(first_picture(recording, simulated=True)[:40], axis=2).mean() > 100
