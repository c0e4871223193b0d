import io

import pytest
from PIL import Image
from starlette.applications import Starlette
from starlette.testclient import TestClient

from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.events import Event, Source
from embryo_core.records.roles import OWNER, Role
from embryo_core.server import films, login, marking, start
from embryo_core.services import accounts, logins
from embryo_core.simulation import clinic, drawing
from tests.helpers import record_of, store_embryos, stored


def send(workspace, hours, **facts):
    recording = clinic.recording("e", drawing.Traits(1, drawing.TIMINGS, 0), hours)
    embryo = Embryo(Key("P", "1", "1"), facts=facts, time_lapse=recording)
    store_embryos(workspace, [embryo], find_events=False)
    return stored(workspace)["P|1|1"]


def address(embryo):
    return films.address(embryo.id, embryo.time_lapse, in_demo=False)


@pytest.fixture
def client():
    app = Starlette(routes=start.routes(), middleware=start.middleware())
    return TestClient(app, "http://127.0.0.1", client=("127.0.0.1", 1))


@pytest.fixture
def embryo(workspace):
    return send(workspace, [18, 26, 38, 50], pronuclei=3, collapses=4, t8=55)


@pytest.fixture
def mark(client, embryo):
    """Saves a mark on the version that the one before it left, as the player does."""
    version = embryo.version

    def save(name, frames=(), **others):
        nonlocal version
        said = {"version": version, "name": name, "frames": frames, **others}
        reply = client.post(address(embryo), json=said)
        assert reply.status_code == 200, reply.text
        version = reply.json()["version"]
        return reply.json()["events"][name]

    return save


def pictures_in(body):
    stream, pictures = io.BytesIO(body), {}
    while header := stream.read(films.HEADER.size):
        index, length = films.HEADER.unpack(header)
        pictures[index] = Image.open(io.BytesIO(stream.read(length)), formats=["JPEG"])
    return pictures


def test_a_slice_of_a_film_comes_as_jpegs_that_the_browser_may_not_store(client, embryo):
    reply = client.get(f"{address(embryo)}&size=small&start=1&step=2")
    assert reply.headers["cache-control"] == "no-store"
    assert sorted(pictures_in(reply.content)) == [1, 3]
    partly_kept = client.get(f"{address(embryo)}&size=small&stop=99")
    assert sorted(pictures_in(partly_kept.content)) == [0, 1, 2, 3]
    assert client.get(f"{address(embryo)}&size=small&step=0").status_code == 400


def test_a_lost_frame_is_left_out_and_a_forgotten_film_is_gone(client, embryo, workspace):
    url = f"{address(embryo)}&size=large"
    client.get(url)
    lost = embryo.time_lapse.first_digest
    next(workspace.path.glob(f"originals/*/*{lost[-20:]}*")).unlink()
    films.forget()
    assert sorted(pictures_in(client.get(url).content)) == [1, 2, 3]


def test_after_a_later_export_the_old_film_gives_no_frame_and_takes_no_mark(
    client, embryo, workspace
):
    grown = send(workspace, [18, 26, 38, 50, 60])
    before = record_of(workspace)
    said = {"version": grown.version, "name": "t2", "frames": [2]}
    assert client.get(f"{address(embryo)}&size=large").status_code == 409
    assert client.post(address(embryo), json=said).status_code == 409
    assert record_of(workspace) == before
    assert client.post(address(grown), json=said).status_code == 200


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        ({"name": "t2", "frames": [9]}, "no such frame"),
        ({"name": "t1", "frames": [1]}, "is no event"),
        ({"name": "pronuclei", "frames": [1], "number": "9"}, "not a number of pronuclei"),
        ({"name": "pronuclei", "is_withdrawn": True}, "no mark to withdraw"),
        ({"frames": "all"}, "no mark"),
    ],
)
def test_a_refused_mark_says_why_and_changes_nothing(client, embryo, workspace, said, reason):
    before = record_of(workspace)
    assert reason in client.post(address(embryo), json={"version": embryo.version, **said}).text
    assert record_of(workspace) == before


def test_a_clinician_sees_the_film_and_cannot_mark_it(client, embryo, workspace):
    accounts.add(workspace, OWNER, "ann", Role.CLINICIAN, "correct horse")
    client.cookies[login.COOKIE] = logins.log_in(workspace, "ann", "correct horse")
    assert len(pictures_in(client.get(f"{address(embryo)}&size=large").content)) == 4
    said = {"version": embryo.version, "name": "t2", "frames": [2]}
    assert "Your role, clinician, may not" in client.post(address(embryo), json=said).text


def test_withdrawing_a_count_brings_back_the_sheets(mark):
    for number in ("1", "2"):
        mark("pronuclei", [1], number=number)
    mark("collapse", [4])
    mark("fragments", [2], number="10")
    assert mark("pronuclei", is_withdrawn=True)["value"] == "3"
    assert mark("collapse", is_withdrawn=True)["value"] == "4"
    assert mark("fragments", is_withdrawn=True)["value"] is None


def test_withdrawing_a_count_that_agreed_with_the_sheet_keeps_it(mark):
    mark("pronuclei", [1], number="3")
    assert mark("pronuclei", is_withdrawn=True)["value"] == "3"


def test_a_sheets_timing_is_listed_though_no_frame_has_it(embryo):
    listed = marking.annotations_of(embryo)["events"]["t8"]
    assert (listed["frames"], listed["sheetHours"], listed["state"]) == ((), 55, "sheet")


def test_an_event_that_a_confirmed_one_contradicts_is_listed_as_a_doubt(embryo):
    embryo.time_lapse.events = {"t2": Event(3, source=Source.CONFIRMED), "t4": Event(2)}
    listed = marking.annotations_of(embryo)["events"]["t4"]
    assert (listed["frames"], listed["state"]) == ((), "? doubtful")
