"""The chart of a cohort's timings, and the usual ranges under it."""

import json

import pytest
from streamlit.testing.v1 import AppTest

from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.events import Event, Source
from embryo_core.records.roles import OWNER
from embryo_core.records.timings import timings_of
from embryo_core.records.usual_range import ENOUGH_FOR_A_RANGE
from embryo_core.records.words import Species
from embryo_core.reports import timing_wording
from embryo_core.reports.figures.timings import MAIN_TIMINGS, cohort_timings, lanes_needed
from embryo_core.reports.timing_rows import TimingRow
from embryo_core.services import editing, erasure, history
from embryo_core.services.usual_timings import usual_timings
from embryo_core.simulation import clinic, drawing
from models_store.sources.usual_timings import summary
from tests.helpers import ROOT, confirm, last_act, record_of, store_embryos, stored
from tests.timed import timed

# Istanbul consensus 2025, after ICSI.
PUBLISHED_MEDIANS = {"tPNf": 23, "t2": 26, "t4": 38, "t8": 57, "tM": 89, "tB": 108, "tEB": 113}


def in_sheet(count):
    return [timed(f"P{number}", "1", t2=20 + number / 10, t3=0) for number in range(count)]


def filmed(name, events, **facts):
    recording = clinic.recording(name, drawing.Traits(0, drawing.TIMINGS, 0), [24, 26, 28, 40])
    recording.events = events
    return Embryo(Key(name, "1", name), facts=facts, time_lapse=recording)


def figure_of(workspace, *embryos):
    rows = [TimingRow.of(embryo, usual_timings(workspace).ranges) for embryo in embryos]
    return cohort_timings(rows, MAIN_TIMINGS, "").figure


def test_the_shipped_ranges_are_what_the_script_gives(data):
    assert summary(data) == json.loads((ROOT / "models_store/usual_timings.json").read_bytes())


def test_nantes_hours_are_near_the_published_medians(workspace):
    medians = {name: usual_timings(workspace).nantes[name].median for name in PUBLISHED_MEDIANS}
    assert medians == pytest.approx(PUBLISHED_MEDIANS, rel=0.07)


def test_the_labs_range_comes_with_enough_embryos_and_goes_with_an_erasure(workspace):
    cow = timed("COW", "1", Species.BOVINE, t2=30)
    store_embryos(workspace, [*in_sheet(ENOUGH_FOR_A_RANGE - 1), cow])
    assert usual_timings(workspace).own == {}
    store_embryos(workspace, [timed("LAST", "1", t2=29.9)])
    before, usual = record_of(workspace), usual_timings(workspace)
    assert record_of(workspace) == before
    assert usual.own == {"t2": pytest.approx((21, 25, 28.9, ENOUGH_FOR_A_RANGE), abs=0.11)}
    assert timing_wording.whose_ranges(usual, ["t2", "t3"]).endswith(
        "in this lab (100 embryos) or at Nantes (215 embryos)"
    )
    erasure.erase(workspace, OWNER, stored(workspace)["LAST|1|1"].cohort)
    assert usual_timings(workspace).own == {}


def test_the_labs_range_follows_a_correction_and_its_undoing(workspace):
    store_embryos(workspace, in_sheet(ENOUGH_FOR_A_RANGE))
    assert "t2" in usual_timings(workspace).own
    editing.edit_facts(workspace, OWNER, stored(workspace)["P1|1|1"], {"t2": "2.6"})
    assert "t2" not in usual_timings(workspace).own
    history.undo(workspace, OWNER, last_act(workspace))
    assert "t2" in usual_timings(workspace).own


def test_a_detected_timing_counts_only_once_it_is_confirmed(workspace):
    detected = filmed("F", {"tPNf": Event(1, source=Source.CONFIRMED), "t2": Event(2)})
    store_embryos(workspace, [detected], find_events=False)
    store_embryos(workspace, in_sheet(ENOUGH_FOR_A_RANGE - 1))
    assert usual_timings(workspace).own == {}
    confirm(workspace, stored(workspace)["F|1|F"], {"t2": 2})
    assert list(usual_timings(workspace).own) == ["t2"]


def test_a_zero_in_a_sheet_is_no_timing_and_a_slip_is_a_doubt():
    timings = timings_of(timed("P", "1", t2=26, t3=0, t4=3.8, t5=60, t8=55, tSC=50))
    assert "t3" not in timings
    assert [name for name in timings if timings[name].is_doubtful] == ["t4", "t5", "t8"]


def test_each_source_has_its_own_symbol_and_the_recordings_end_shows(workspace):
    events = {"tPNf": Event(1, 0.3), "t2": Event(2, source=Source.CONFIRMED), "t3": Event(3)}
    figure = figure_of(workspace, filmed("<i>", events, t4=39.5, reverse_cleavage="yes"))
    marks = [trace for trace in figure.data if trace.showlegend and trace.type == "scatter"]
    assert {trace.name: (*trace.text, *trace.x) for trace in marks} == {
        "Confirmed": ("t2", 26),
        "From a sheet": ("t4", 39.5),
        "Detected": ("t3", 28),
        "Doubtful": ("tPNf?", 24),
    }
    assert len({trace.marker.symbol for trace in marks}) == len(marks)
    (recorded,) = figure.select_traces({"name": "Recorded so far"})
    assert recorded.base[0] + recorded.x[0] == 40
    (heading,) = figure.layout.yaxis.ticktext
    assert all(words in heading for words in ("&lt;i&gt;", "direct cleavage", "reverse cleavage"))


def test_a_bovine_embryo_lies_on_no_human_range(workspace):
    def has_ranges(species):
        figure = figure_of(workspace, timed("P", "1", species, t2=27, t3=38))
        return any(trace.type == "bar" for trace in figure.data)

    assert has_ranges(Species.HUMAN) and not has_ranges(Species.BOVINE)


def test_ranges_that_overlap_get_more_lanes(workspace):
    ranges = usual_timings(workspace).ranges
    assert lanes_needed(MAIN_TIMINGS, ranges) == 3
    assert lanes_needed(["t5", "t6", "t7", "t8", "t9"], ranges) == 4


def test_embryos_with_no_timings_or_no_clock_are_named():
    no_clock = filmed("3", {})
    no_clock.time_lapse.clock = None
    assert timing_wording.without_timings([timed("P", "1", t2=26), timed("P", "2"), no_clock]) == [
        "No timings: embryo 2.",
        "No clock, so the time-lapse gives no hours: embryo 3.",
    ]


def show_timings(workspace, embryos):
    from embryo_core.dashboard.session import Visit
    from embryo_core.dashboard.time_lapse import timings
    from embryo_core.records.roles import OWNER

    timings.show(Visit(workspace, OWNER), embryos)


def test_the_tab_draws_the_rarer_timings_on_request(workspace):
    embryos = [timed("P", "1", t2=26, t6=52), timed("P", "2")]
    tab = AppTest.from_function(show_timings, args=(workspace, embryos), default_timeout=60).run()

    def drawn():
        (chart,) = tab.get("plotly_chart")
        return chart.proto.spec

    assert '"t2"' in drawn() and '"t6"' not in drawn()
    tab.toggle[0].set_value(True).run()
    assert '"t6"' in drawn()
