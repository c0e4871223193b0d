from itertools import combinations

import av
import pytest
from playwright.sync_api import expect

from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.events import EVENT_KINDS, TIMINGS, Event, Source
from embryo_core.records.roles import OWNER, Role
from embryo_core.records.time_lapse import ClockSource
from embryo_core.services import accounts
from embryo_core.simulation import clinic, drawing
from tests.helpers import batch_of, confirm, store_batch, store_embryos, stored, trail_of
from tests.serving import answer, in_memory, press, serving, settle, wait_for_marks

pytestmark = pytest.mark.slow

# Frame 1 is at 4 h, and frame 30 at 120 h.
HOURS = list(range(4, 121, 4))
DETECTED = {"t2": Event(7, 0.9), "t4": Event(10, 0.5), "tB": Event(None, confidence=0)}


def filmed(name, events, hours=HOURS, **facts):
    recording = clinic.recording(name, drawing.Traits(int(name), drawing.TIMINGS, 0), hours)
    recording.events, recording.analysed = dict(events), True
    return Embryo(Key("P", "1", name), facts=facts, time_lapse=recording)


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)


def row(page, words):
    return page.get_by_role("row").filter(has_text=words)


def confirmed(workspace, name):
    events = stored(workspace)[f"P|1|{name}"].time_lapse.events.items()
    return {name: event.frames for name, event in events if event.source is Source.CONFIRMED}


def hold_marks(route, held):
    if route.request.method == "POST":
        held.append(route)
    else:
        route.continue_()


def assert_a_phone_plays_it(path):
    with av.open(str(path)) as film:
        video = film.streams.video[0].codec_context
        assert (video.name, video.pix_fmt) == ("h264", "yuv420p")
        assert video.width % 2 == video.height % 2 == 0
        assert 20 <= film.duration / av.time_base <= 30
        assert not {"title", "comment"} & film.metadata.keys()
    content = path.read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")


def test_a_whole_embryo_is_annotated_from_the_keyboard(visit, workspace):
    uneven = [4, 28, 30, 60]
    store_embryos(workspace, [filmed("1", {}, uneven), filmed("2", DETECTED, pronuclei=3)])
    with serving() as server:
        page = visit(f"{server.url}/time_lapse")
        # The embryo with doubts comes first, at its first doubt.
        expect(page.get_by_role("img", name="Frame 10,")).to_be_visible()
        expect(page.get_by_role("button", name="Next doubt")).to_contain_text("t4, tB")

        # The server answers no mark until every key has been pressed.
        held = []
        page.route("**/film/*", lambda route: hold_marks(route, held))
        keys(page, "Enter", "d", "x", "Home")
        frames = [1, 2, 6, 7, 9, 10, 12, 13, 13, 14, 17, 20, 22, 24, None, 28, 30]
        timings, shown = dict(zip(TIMINGS, frames, strict=True)), 1
        for name, frame in timings.items():
            if name not in ("t4", "tB"):
                keys(page, *["ArrowRight"] * (frame - shown), EVENT_KINDS[name].key)
                shown = frame
        keys(page, "l", "o", "ArrowLeft", "o", "ArrowLeft", "o", "k", "Delete")
        keys(page, "Shift+ArrowLeft", "g", "1", "Shift+Numpad5", "Enter")
        keys(page, "Shift+ArrowLeft", "u", "r", "x", "Home", "n", "2", "Enter")
        keys(page, "b", "Control+m", "Alt+s", "w", "ArrowRight")
        # The 2 of a French keyboard.
        page.locator("body").dispatch_event("keydown", {"key": "é", "code": "Digit2"})
        expect(row(page, "Two cells")).to_contain_text("28.0 h")
        assert confirmed(workspace, "2") == {}
        for route in held:
            route.continue_()
        page.unroute_all()
        wait_for_marks(page)
        expect(page.get_by_role("alert").filter(has_text="not saved")).to_contain_text(
            'Embryo 2: tB not saved. "Full blastocyst" cannot be at 4.0 h'
        )
        assert confirmed(workspace, "1") == {"t2": (2,)}
        assert confirmed(workspace, "2") == {
            **{name: (frame,) if frame else () for name, frame in timings.items()},
            "last": (30,),
            "collapse": (28, 30),
            "fragments": (19,),
            "multinucleation": (9,),
            "reverse_cleavage": (),
            "pronuclei": (1,),
        }
        facts = stored(workspace)["P|1|2"].facts
        assert [facts[kind.column] for kind in EVENT_KINDS.values() if kind.column] == [
            *(2, 15, "yes", "no", 2)
        ]

        # A colleague's change is shown, and not overwritten.
        confirm(workspace, stored(workspace)["P|1|1"], {"t2": 3})
        keys(page, "Escape", "End", "2")
        expect(page.get_by_role("alert")).to_contain_text("Somebody else changed this")
        expect(row(page, "Two cells")).to_contain_text("30.0 h")

        with page.expect_download() as download:
            page.get_by_role("button", name="Embryo 1 as MP4").click()
        assert_a_phone_plays_it(download.value.path())
        assert "film of embryo 1" in trail_of(workspace)[0].subject

        # Digits that are typed for the clock mark nothing.
        press(page, "Clock")
        start = page.get_by_role("spinbutton", name="First frame")
        start.press_sequentially("23")
        page.get_by_role("spinbutton", name="Minutes between").press_sequentially("45")
        press(page, "Set the clock")
        expect(page.get_by_text("To replace the uneven hours, tick the box.")).to_be_visible()
        answer(page, "Times table", "By")
        table = in_memory({"times.csv": b"frame,hours\n1,5\n2,29\n3,31\n4,61"})
        page.locator("input[type=file]").set_input_files(table)
        settle(page)
        page.get_by_role("button", name="Set the clock").click()
        expect(row(page, "Two cells")).to_contain_text("31.0 h")

        # What is typed for one embryo is not there for the next.
        settle(page)
        press(page, "Clock")
        start.fill("7")
        keys(page, "Escape")
        press(page, "Next embryo")
        press(page, "Clock")
        expect(page.get_by_text("Embryo 2. Hours come from the simulation")).to_be_visible()
        expect(start).to_have_value("")
    assert confirmed(workspace, "1") == {"t2": (3,)}
    clocks = [embryo.time_lapse.clock for embryo in stored(workspace).values()]
    assert clocks == [ClockSource.TIMES_TABLE, ClockSource.SIMULATION]


def overlap(one, other):
    def along(start, size):
        return one[start] < other[start] + other[size] and other[start] < one[start] + one[size]

    return along("x", "width") and along("y", "height")


def test_a_clinician_watches_every_plane_on_a_tablet_without_asking_the_server(visit, workspace):
    names = [f"P/E1/F{plane}/RUN{run}.jpg" for plane in (-15, 0, 15) for run in range(1, 13)]
    batch = batch_of(names)
    recording = batch.embryos[0].time_lapse
    recording.events = {name: Event(6) for name in ("t3", "t4", "t5")} | {"t8": Event(7)}
    recording.analysed = True
    store_batch(workspace, batch)
    accounts.add(workspace, OWNER, "ann", Role.CLINICIAN, "correct horse")
    with serving() as server:
        page = visit(server.url, wait=False)
        page.set_viewport_size({"width": 820, "height": 1180})
        page.get_by_label("Name").fill("ann")
        page.get_by_label("Password").fill("correct horse")
        page.get_by_role("button", name="Log in").click()
        page.goto(f"{server.url}/time_lapse")
        expect(page.get_by_role("img", name="Frame 6, plane 0")).to_be_visible()
        expect(page.locator(".loading")).to_be_empty()
        asked = []
        page.on("request", lambda request: "/film/" in request.url and asked.append(request.url))

        keys(page, "End", "ArrowUp", "2", "Enter")
        expect(page.get_by_role("img", name="Frame 12, plane 15")).to_be_visible()
        page.get_by_role("button", name="Plane down").click()
        page.get_by_role("button", name="Previous frame").click()
        page.locator(".stage").hover()
        page.mouse.wheel(0, 100)
        expect(page.get_by_role("img", name="Frame 11, plane -15")).to_be_visible()
        assert asked == []
        for name in ("Mark t2 here", "Accept", "Clock"):
            expect(page.get_by_role("button", name=name)).to_have_count(0)

        film, slider = page.locator(".stage").bounding_box(), page.get_by_role("slider")
        assert 0 < slider.bounding_box()["y"] - film["y"] - film["height"] < 60
        labels = [label.bounding_box() for label in page.locator(".label").all()]
        assert len(labels) >= 3
        assert not any(overlap(*pair) for pair in combinations(labels, 2))
