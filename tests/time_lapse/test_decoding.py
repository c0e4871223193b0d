"""From made-up sightings and stages to events."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from embryo_core.imaging.locate import Circle
from embryo_core.records.events import DETECTED_EVENTS, LAST_FRAME, Event
from embryo_core.records.frames import Frame
from embryo_core.records.time_lapse import ClockSource, TimeLapse
from embryo_core.records.words import Stage
from embryo_core.time_lapse import decoding
from embryo_core.time_lapse.classifying import Classification
from embryo_core.time_lapse.search import find_events
from embryo_core.time_lapse.tracking import Sighting, TrackedFrame

USUAL = dict(zip(DETECTED_EVENTS, [24, 26.5, 37.5, 38.5, 50, 55, 70, 88, 98, 106], strict=True))
DIVISIONS = ("t2", "t3", "t4", "t5", "t8", "t9")
STAGE_FROM = {
    "tPNf": Stage.NO_PN,
    "t2": Stage.TWO_CELL,
    "t3": Stage.FOUR_CELL,
    "t5": Stage.EIGHT_CELL,
    "t9": Stage.SIXTEEN_CELL,
    "tM": Stage.MORULA,
    "tSB": Stage.EARLY_BLASTOCYST,
    "tB": Stage.BLASTOCYST,
}
NOT_SEEN = Event(None, confidence=0)


class Recording:
    """A classifier is sure of every frame, and change leaps at each division."""

    def __init__(self, timings=USUAL, start=16, end=116, every=0.25, away=(0, 0)):
        hours = np.arange(start, end, every)
        self.hours = hours[(hours < away[0]) | (hours >= away[1])]
        self.stages = np.full(len(self.hours), Stage.PN, object)
        self.change = np.full(len(self.hours), 0.02)
        self.was_handled = np.zeros(len(self.hours), bool)
        self.passes_check = np.ones(len(self.hours), bool)
        for name, hour in timings.items():
            if name in STAGE_FROM:
                self.stages[self.hours >= hour] = STAGE_FROM[name]
            if name in DIVISIONS and start < hour < end:
                self.change[self.at(hour)] = 0.5

    def at(self, hour):
        return np.searchsorted(self.hours, hour)

    def between(self, start, end):
        return slice(self.at(start), self.at(end))

    def events(self, has_clock=True, classes=tuple(Stage)):
        hours = self.hours.tolist() if has_clock else [None] * len(self.hours)
        frames = [Frame(number, hour) for number, hour in enumerate(hours)]
        tracked = [
            TrackedFrame(frame, Sighting(Circle(0.5, 0.5, 0.2), change, was_handled, 0))
            for frame, change, was_handled in zip(
                frames, self.change, self.was_handled, strict=True
            )
        ]
        classified = {
            index: Classification([float(stage == each) for each in classes], passes)
            for index, (stage, passes) in enumerate(
                zip(self.stages, self.passes_check, strict=True)
            )
        }
        recording = TimeLapse("e", frames, ClockSource.INTERVAL if has_clock else None)
        return find_events(recording, tracked, classified, classes)

    def timings(self, **options):
        events = self.events(**options)
        seen = [name for name in DETECTED_EVENTS if events.get(name, NOT_SEEN).frames]
        return {name: self.hours[events[name].frame] for name in seen}

    def not_seen(self, **options):
        return [name for name, event in self.events(**options).items() if event == NOT_SEEN]


def until(last):
    return {name: hour for name, hour in USUAL.items() if hour <= USUAL[last]}


def near(timings, hours=0.5):
    return pytest.approx(timings, abs=hours)


@pytest.mark.parametrize("slowness", [0.7, 1, 1.4])
def test_every_event_is_found_at_the_embryos_own_pace(slowness):
    timings = {name: hour * slowness for name, hour in USUAL.items()}
    assert Recording(timings, start=8, end=116 * slowness).timings() == near(timings, hours=1)


@pytest.mark.parametrize("minutes", [5, 10, 20, 60])
def test_with_no_clock_the_time_between_frames_is_guessed(minutes):
    assert Recording(every=minutes / 60).timings(has_clock=False) == near(USUAL, hours=1)


@pytest.mark.parametrize("wrong_by", [-16, 60])
def test_a_clock_that_starts_at_the_wrong_hour_moves_no_event(wrong_by):
    timings = {name: hour + wrong_by for name, hour in USUAL.items()}
    assert Recording(timings, 16 + wrong_by, 116 + wrong_by).timings() == near(timings)


@pytest.mark.parametrize("t4", [37.5, 39.5])
def test_two_cells_may_divide_together_or_apart(t4):
    assert Recording(USUAL | {"t4": t4}).timings() == near(USUAL | {"t4": t4})


def test_only_events_that_were_checked_can_be_sure():
    sure = {name for name, event in Recording().events().items() if not event.is_doubtful}
    assert sure == {"tPNf", "t2", "t3", "t4", LAST_FRAME}


@pytest.mark.parametrize("t3", [26.5, 29.5])
def test_direct_cleavage_is_found_and_put_to_a_person(t3):
    recording = Recording(USUAL | {"t3": t3})
    assert recording.timings() == near(USUAL | {"t3": t3})
    assert recording.events()["t3"].is_doubtful


def test_fragments_that_pass_for_cells_move_no_division_but_make_it_a_doubt():
    recording = Recording()
    recording.stages[recording.between(27.5, 37.5)] = Stage.FOUR_CELL
    assert recording.timings()["t4"] == near(USUAL["t4"])
    assert recording.events()["t4"].is_doubtful


@pytest.mark.parametrize("has_clock", [True, False])
@pytest.mark.parametrize("last", ["tPNf", "t2", "t4", "t8", "tM"])
def test_an_arrested_embryo_has_no_later_events_and_each_is_a_doubt(last, has_clock):
    recording = Recording(until(last), start=4, end=135)
    assert recording.timings(has_clock=has_clock) == near(until(last))
    later = [name for name in USUAL if name not in until(last)]
    not_seen = recording.not_seen(has_clock=has_clock)
    assert not_seen == later if has_clock else not_seen[0] == later[0]


def test_events_before_the_start_and_after_the_end_are_absent():
    assert Recording(start=44, end=62).events().keys() == {"t5", "t8"}
    assert Recording(start=5, end=20).events() == {}


def test_a_blastocyst_wins_over_an_earlier_mistake():
    recording = Recording(until("t2"), end=104)
    recording.stages[recording.at(98) :] = Stage.EARLY_BLASTOCYST
    assert recording.timings() == near(until("t2") | {"tSB": 98})
    assert recording.not_seen() == ["t3", "t4", "t5", "t8", "t9", "tM"]


def test_a_collapse_does_not_put_the_blastocyst_off():
    recording = Recording(end=125)
    recording.stages[recording.between(110, 120)] = Stage.MORULA
    assert recording.timings() == near(USUAL)


@pytest.mark.parametrize("hours_away", [0, 1])
def test_the_leap_when_a_dish_is_put_back_is_no_division(hours_away):
    recording = Recording(away=(40.5 - hours_away, 40.5))
    recording.change[recording.at(40.5)] = 0.9
    recording.was_handled[recording.at(40.5)] = hours_away == 0
    assert recording.timings() == near(USUAL)


def test_a_division_while_the_dish_is_away_is_a_doubt_in_the_next_frame():
    recording = Recording(away=(35, 41))
    assert recording.timings()["t4"] == near(41)
    assert recording.events()["t4"].is_doubtful


def test_a_zygote_that_the_picture_check_mostly_refuses_keeps_its_events():
    recording = Recording()
    recording.passes_check[recording.between(19, 26.5)] = False
    assert recording.timings() == near(USUAL)


def test_what_is_left_in_an_emptied_well_is_not_the_embryo():
    recording = Recording()
    recording.was_handled[recording.at(60)] = True
    recording.passes_check[recording.at(60) :] = False
    assert recording.timings() == near(until("t8"))
    assert LAST_FRAME not in recording.events()


def test_a_long_recording_with_no_embryo_is_all_doubt():
    recording = Recording()
    recording.passes_check[:] = False
    assert recording.events() == dict.fromkeys(DETECTED_EVENTS, NOT_SEEN)


def test_a_model_that_knows_only_some_stages_finds_their_events():
    recording = Recording(end=48)
    recording.stages[recording.stages == Stage.NO_PN] = Stage.PN
    timings = recording.timings(classes=(Stage.PN, Stage.TWO_CELL, Stage.FOUR_CELL))
    assert timings == near(until("t4"))


@pytest.mark.parametrize("tpnf", [22.5, 25])
def test_pronuclei_fade_where_they_are_last_seen(tpnf):
    assert Recording(USUAL | {"tPNf": tpnf}).timings()["tPNf"] == near(tpnf)


def test_summing_in_blocks_leaves_no_course_out(monkeypatch):
    in_blocks = Recording(every=1).events()
    monkeypatch.setattr(decoding, "BLOCK", 37)
    assert Recording(every=1).events() == in_blocks


@given(
    gaps=st.lists(st.sampled_from([0, 0.01, 0.25, 2, 40, 5000]), min_size=1, max_size=12),
    seed=st.integers(0, 99),
    has_clock=st.booleans(),
)
@settings(max_examples=40)
def test_any_recording_gives_events_in_order(gaps, seed, has_clock):
    rng = np.random.default_rng(seed)
    recording = Recording(start=0, end=len(gaps), every=1)
    recording.hours = np.cumsum(gaps, dtype=float)
    recording.stages = rng.choice(list(Stage), len(gaps))
    recording.change = rng.random(len(gaps))
    events = recording.events(has_clock)
    frames = [frame for name in DETECTED_EVENTS for frame in events.get(name, NOT_SEEN).frames]
    assert frames == sorted(frames)
    assert all(0 <= event.confidence < 1 for event in events.values())
