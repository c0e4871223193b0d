"""The decoding, on made-up evidence."""

import numpy as np
import pytest

from embryo_core.records.words import Stage
from embryo_core.time_lapse import decoding as decoding_module
from embryo_core.time_lapse.decoding import Decoding
from embryo_core.time_lapse.evidence import Timeline, phase_likelihoods
from embryo_core.time_lapse.fading import find_fading

STAGES = list(Stage)
HOURS = np.arange(16, 46, 0.25)
CLEAVING = {0: Stage.PN, 27: Stage.TWO_CELL, 38: Stage.FOUR_CELL}


def decoded(stage_from_hour, leaps=(), hours=HOURS):
    """A classifier is sure of every frame, and change leaps at the hours given."""
    probabilities = np.zeros((len(hours), len(STAGES)))
    for start, stage in stage_from_hour.items():
        probabilities[hours >= start] = np.eye(len(STAGES))[STAGES.index(stage)]
    change = np.where(np.isin(hours, leaps), 0.5, 0.02)
    timeline = Timeline.of(hours, change, has_clock=True)
    return Decoding(timeline, phase_likelihoods(probabilities, STAGES))


def event_hours(decoding):
    starts = decoding.likeliest_course().starts
    return {event: decoding.timeline.hours[index] for event, index in starts.items()}


def confidence_in(event, decoding):
    return decoding.confidence(event, decoding.likeliest_course().starts[event])


def test_divisions_are_found_where_change_leaps():
    decoding = decoded(CLEAVING, leaps=[26.5, 37.5, 38.5])
    assert event_hours(decoding) == {"t2": 26.5, "t3": 37.5, "t4": 38.5}


def test_two_cells_may_both_divide_between_frames():
    assert event_hours(decoded(CLEAVING, leaps=[27, 38])) == {"t2": 27, "t3": 38, "t4": 38}


def test_a_leap_makes_an_event_surer():
    with_leap = confidence_in("t2", decoded(CLEAVING, leaps=[27]))
    assert confidence_in("t2", decoded(CLEAVING)) < with_leap
    assert 0.95 < with_leap <= 1


def test_an_arrested_zygote_has_no_events():
    assert event_hours(decoded({0: Stage.PN})) == {}


def test_a_recording_may_open_in_a_late_phase():
    stages = {0: Stage.MORULA, 100: Stage.EARLY_BLASTOCYST}
    decoding = decoded(stages, hours=np.arange(95, 105, 0.25))
    assert event_hours(decoding) == pytest.approx({"tSB": 100}, abs=0.25)
    assert decoding.likeliest_course().last_phase.event == "tSB"


def test_stages_in_order_explain_a_recording_better_than_stages_in_reverse():
    in_reverse = {0: Stage.FOUR_CELL, 27: Stage.TWO_CELL, 38: Stage.PN}
    assert decoded(CLEAVING).evidence > decoded(in_reverse).evidence + 10


def test_summing_in_blocks_leaves_no_course_out(monkeypatch):
    monkeypatch.setattr(decoding_module, "BLOCK", len(HOURS))
    at_once = confidence_in("t4", decoded(CLEAVING))
    monkeypatch.setattr(decoding_module, "BLOCK", 7)
    assert confidence_in("t4", decoded(CLEAVING)) == pytest.approx(at_once, abs=1e-12)


@pytest.mark.parametrize("fades_before_t2", [2, 3.5])
def test_pronuclei_fade_within_a_frame_of_where_the_signal_steps_down(fades_before_t2):
    before_t2 = np.arange(6, 0.4, -0.25)
    signal = np.where(before_t2 > fades_before_t2, 1.0, 0.0)
    found = before_t2[find_fading(before_t2, [signal]).at]
    assert found == pytest.approx(fades_before_t2, abs=0.25)
