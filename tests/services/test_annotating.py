"""What a person marks in a time-lapse, and what follows from it."""

from dataclasses import replace

import pytest

from embryo_core.common.errors import UserError
from embryo_core.intake.media.clocks import Clock
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.events import EVENT_KINDS, Event
from embryo_core.records.marks import Mark
from embryo_core.records.roles import OWNER
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.records.timings import direct_cleavage_hours, timings_of
from embryo_core.reports import reasons
from embryo_core.services import annotating, history
from embryo_core.simulation import clinic, drawing
from tests.helpers import exported, last_act, ranked, store, store_embryos, stored


@pytest.fixture
def recorded(workspace):
    """Frame 1 is at 3 h, and each later one two hours on. It came with detected events."""
    recording = clinic.recording("e", drawing.Traits(1, drawing.TIMINGS), list(range(3, 118, 2)))
    recording.events = {"t2": Event(13, 0.9), "t4": Event(19, 0.9), "last": Event(58)}
    recording.analysed = True
    store_embryos(workspace, [Embryo(Key("P", "1", "1"), time_lapse=recording)])
    return workspace


def embryo_of(workspace):
    return stored(workspace)["P|1|1"]


def mark(workspace, *marks):
    annotating.annotate(workspace, OWNER, embryo_of(workspace), marks)


def test_each_event_has_a_key_of_its_own():
    assert len({kind.key for kind in EVENT_KINDS.values()}) == len(EVENT_KINDS)


def test_direct_cleavage_is_judged_from_the_confirmed_t2(recorded):
    store(recorded, [], "patient,cycle,embryo,t2,t3\nP,1,1,34,37")
    assert direct_cleavage_hours(embryo_of(recorded)) == 3
    mark(recorded, Mark("t2", [12]))
    assert direct_cleavage_hours(embryo_of(recorded)) is None
    mark(recorded, Mark("t2", is_withdrawn=True))
    assert direct_cleavage_hours(embryo_of(recorded)) == 3


@pytest.mark.parametrize("sheet", [False, True], ids=["detected", "sheet"])
def test_an_event_that_a_mark_contradicts_is_a_doubt_and_is_not_scored(recorded, sheet):
    if sheet:
        store(recorded, [], "patient,cycle,embryo,t4\nP,1,1,39")
    assert "four_cell" in ranked(recorded)[0].shown
    mark(recorded, Mark("t2", [22]))
    assert embryo_of(recorded).events["t4"].is_doubtful
    assert "four_cell" not in ranked(recorded)[0].shown


@pytest.mark.parametrize(
    ("slip", "reason"),
    [
        (Mark("last", [1]), "cannot be at 3.0 h"),
        (Mark("tB", [10]), "cannot be at 21.0 h"),
        (Mark("t2", [999]), "no such frame"),
        (Mark("pronuclei", [8], "many"), "Pronuclei"),
    ],
)
def test_a_slip_is_refused_with_the_marks_beside_it(recorded, slip, reason):
    before = embryo_of(recorded).events
    with pytest.raises(UserError, match=reason):
        mark(recorded, Mark("t3", [18]), slip)
    assert embryo_of(recorded).events == before


def test_three_pronuclei_set_it_apart_until_that_is_undone(recorded):
    mark(recorded, Mark("pronuclei", [8], "3"))
    assert ranked(recorded)[0].rank is None
    history.undo(recorded, OWNER, last_act(recorded))
    assert ranked(recorded)[0].rank == 1


def test_an_older_sheet_does_not_undo_a_count(recorded):
    sheet = "patient,cycle,embryo,pronuclei\nP,1,1,2"
    store(recorded, [], sheet)
    mark(recorded, Mark("pronuclei", [8], "3"))
    assert store(recorded, [], sheet).kept_back and exported(recorded, "pronuclei") == [(3,)]


def test_a_sheet_overrules_a_count_only_when_told_and_then_the_mark_goes(recorded):
    mark(recorded, Mark("pronuclei", [8], "3"))
    sheet = "patient,cycle,embryo,pronuclei\nP,1,1,2"
    assert store(recorded, [], sheet).kept_back and ranked(recorded)[0].rank is None
    store(recorded, [], sheet, record="sheet")
    assert exported(recorded, "pronuclei") == [(2,)]
    assert "pronuclei" not in embryo_of(recorded).events


def test_compaction_and_hatching_may_come_early(recorded):
    mark(recorded, Mark("t9", [38]), Mark("tSC", [36]), Mark("tEB", [56]), Mark("tHB", [54]))
    assert not any(timing.is_doubtful for timing in timings_of(embryo_of(recorded)).values())


@pytest.mark.parametrize(("minutes", "reason"), [(12, "confirmed"), (600, "would end at")])
def test_a_mistyped_interval_is_refused(recorded, minutes, reason):
    mark(recorded, Mark("t2", [12]))
    with pytest.raises(UserError, match=reason):
        annotating.set_clock_of(recorded, OWNER, [embryo_of(recorded)], Clock(None, 3, minutes))


def test_with_no_clock_the_frame_to_score_comes_after_even_a_doubtful_cleavage(recorded):
    seen = embryo_of(recorded)
    frames = [replace(frame, hours=None) for frame in seen.time_lapse.frames]
    seen.time_lapse = TimeLapse("e", frames, events={"t2": Event(13, confidence=0.3)})
    with pytest.raises(UserError, match="before t2"):
        annotating.annotate(recorded, OWNER, seen, [Mark("last", [3])])


def test_signs_are_exported_and_reverse_cleavage_is_flagged(recorded):
    signs = [Mark("reverse_cleavage", [20]), Mark("multinucleation"), Mark("collapse", [55, 52])]
    mark(recorded, *signs, Mark("tHB", [58]))
    columns = ("reverse_cleavage", "multinucleation_seen", "collapses", "tHB")
    assert exported(recorded, *columns) == [("yes", "no", 2, 117)]
    assert "Reverse cleavage" in reasons.reason(ranked(recorded)[0])


def test_a_corrected_clock_moves_a_marks_hours_and_not_its_frame(recorded):
    mark(recorded, Mark("t2", [12]))
    annotating.set_clock_of(recorded, OWNER, [embryo_of(recorded)], Clock(start=5, minutes=120))
    assert timings_of(embryo_of(recorded))["t2"].hours == 27
    history.undo(recorded, OWNER, last_act(recorded))
    assert timings_of(embryo_of(recorded))["t2"].hours == 25


def test_a_stamped_clock_refuses_a_slip_too(workspace):
    recording = clinic.recording("e", drawing.Traits(1, drawing.TIMINGS), [3, 5])
    store_embryos(
        workspace,
        [
            Embryo(
                Key("P", "1", "1"),
                time_lapse=replace(
                    recording, clock=None, frames=[replace(f, hours=None) for f in recording.frames]
                ),
            )
        ],
    )
    seen = replace(embryo_of(workspace), time_lapse=recording)
    with pytest.raises(UserError, match="cannot be at"):
        annotating.annotate(workspace, OWNER, seen, [Mark("last", [1])])
