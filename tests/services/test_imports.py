import pytest

import embryo_core
from embryo_core.common.errors import UserError
from embryo_core.intake.media.pictures import decode
from embryo_core.intake.media.recordings import time_lapse_in
from embryo_core.records.acts import Kind
from embryo_core.records.roles import OWNER
from embryo_core.records.words import Fate
from embryo_core.services import (
    cohorts,
    datasets,
    editing,
    history,
    importing,
)
from embryo_core.storage import originals
from embryo_core.storage.workspace import Workspace
from tests.helpers import (
    batch_of,
    decide,
    drawn,
    export_as_csv,
    exported,
    ranked,
    store,
    write_video,
)

SHEET = "patient,cycle,embryo,age\nP,1,a,34\nP,1,b,34"


def state(workspace):
    tables = ("patients", "pictures", "dataset_embryos")
    found = [
        [tuple(row) for row in workspace.db.execute(f"SELECT * FROM {table}")] for table in tables
    ]
    return (
        found,
        [export_as_csv(workspace, name) for name in datasets.sizes(workspace)],
        sorted(originals.stored_files(workspace)),
    )


@pytest.mark.parametrize(
    ("files", "sheet"),
    [
        (["a.jpg", "b.jpg"], None),
        (["a.jpg", "b.jpg"], SHEET),
        ([], SHEET),
        ([], "embryo,age\n1,30"),
        (["a.jpg"], "patient,embryo\nP,a"),
    ],
)
def test_twice_is_the_same_as_once(workspace, files, sheet):
    store(workspace, files, sheet)
    before = state(workspace)
    again = store(workspace, files, sheet)
    assert (state(workspace), again.added, again.changes) == (before, 0, [])


def test_two_mornings_embryo_1_are_two_embryos(workspace):
    for seed in (1, 2):
        store(workspace, {"1.jpg": drawn(seed)})
    assert [cohort.size for cohort in cohorts.search(workspace, OWNER)] == [1, 1]
    with pytest.raises(UserError, match="could be of any of"):
        store(workspace, [], "embryo,live_birth\n1,yes")


def test_another_picture_under_a_cycle_with_no_patient_is_put_to_the_user(workspace):
    store(workspace, {"C1/1.jpg": drawn(1)})
    with pytest.raises(UserError, match="other pictures of the same stage"):
        store(workspace, {"C1/1.jpg": drawn(2)})
    assert len(list(originals.stored_files(workspace))) == 1


def test_a_day_6_picture_joins_its_embryo_and_is_the_one_scored(workspace):
    store(workspace, ["P1/C1/e1_day5.jpg"])
    store(workspace, ["P1/C1/e1_day6.jpg"])
    (result,) = ranked(workspace)
    assert (len(result.analyses), result.main.picture.day) == (2, 6)


def test_a_later_sheet_shows_its_changes_first_and_blanks_erase_nothing(workspace):
    store(workspace, ["a.jpg", "b.jpg"], SHEET)
    later = "cycle,embryo,age,pgt\n1,a,35,euploid\n1,b,,"
    before = state(workspace)
    would = importing.preview(workspace, OWNER, batch_of([], later), "d")
    assert state(workspace) == before
    assert "patient P, cycle 1, embryo a: Age of egg provider 34 -> 35" in map(str, would.changes)
    store(workspace, [], later)
    assert exported(workspace, "patient_id", "age", "pgt") == [
        ("P", 35, "euploid"),
        ("P", 35, None),
    ]


def test_a_later_sheet_finds_embryos_by_picture_and_gives_them_their_patient(workspace):
    store(workspace, ["a_F0.jpg", "b.jpg"])
    store(workspace, [], "image,patient,live_birth\na_F0.jpg,P,yes\nB.JPG,Q,no")
    assert exported(workspace, "embryo_id", "patient_id", "live_birth") == [
        ("a", "P", "yes"),
        ("b", "Q", "no"),
    ]


def test_a_cycles_outcome_is_not_spread_over_all_its_embryos(workspace):
    store(workspace, ["a.jpg", "b.jpg"], SHEET)
    assert "which embryo" in store(workspace, [], "patient,cycle,live_birth\nP,1,yes").problems[0]
    assert exported(workspace, "live_birth") == [(None,), (None,)]


def test_undo_restores_each_state_in_turn(workspace):
    states = [state(workspace)]
    for files, sheet in (
        (["a.jpg"], None),
        (["a.jpg", "b.jpg"], SHEET),
        (["a_pn.jpg"], "patient,cycle,embryo,age\nP,1,a,40"),
    ):
        store(workspace, files, sheet)
        states.append(state(workspace))
    for past, before in zip(
        history.recent(workspace, OWNER, Kind.IMPORT), reversed(states[:-1]), strict=True
    ):
        history.undo(workspace, OWNER, past.id)
        assert state(workspace) == before


def test_undo_never_discards_later_work(workspace):
    store(workspace, ["a.jpg"])
    results = ranked(workspace)
    decide(workspace, results, results, Fate.FROZEN)
    with pytest.raises(UserError, match="nothing was undone"):
        history.undo(workspace, OWNER, 1)


def test_an_edit_from_a_stale_page_is_refused(workspace):
    store(workspace, ["a.jpg", "b.jpg"], SHEET)
    mine, theirs = ranked(workspace), ranked(workspace)
    editing.edit_facts(workspace, OWNER, theirs[0].embryo, {"pgt": "aneuploid"})
    with pytest.raises(UserError, match="Somebody else"):
        editing.edit_facts(workspace, OWNER, mine[0].embryo, {"pgt": "euploid"})
    with pytest.raises(UserError, match="Somebody else"):
        decide(workspace, mine, mine[1:], Fate.TRANSFERRED)


def test_an_unreadable_pgt_result_is_set_apart_until_it_is_given_clearly(workspace):
    store(
        workspace,
        ["a.jpg", "b.jpg"],
        "cycle,embryo,pgt,PGT-M\n1,a,see report,\n1,b,euploid,affected",
        value="hold",
    )
    assert [result.rank for result in ranked(workspace)] == [None, None]
    store(workspace, [], "cycle,embryo,pgt\n1,a,euploid")
    assert [result.rank for result in ranked(workspace)] == [1, None]


def test_a_longer_video_replaces_the_first_and_undo_brings_that_back(workspace, tmp_path):
    lengths = []
    for count in (5, 9):
        video = write_video(tmp_path / "e.mp4", [decode(drawn(1))] * count)
        store(workspace, {"P1/C1/e.mp4": video.read_bytes()})
        lengths.append(len(datasets.members(workspace, OWNER, "d")[0].time_lapse.frames))
    history.undo(workspace, OWNER, 2)
    recording = datasets.members(workspace, OWNER, "d")[0].time_lapse
    in_video = time_lapse_in(recording.originals[0].file, is_told=False, problems=[])
    assert (lengths, len(recording.frames), len(in_video.frames)) == ([5, 9], 5, 5)


@pytest.mark.slow
def test_the_export_tells_given_timings_from_detected_ones(workspace, data):
    nantes = data / "nantes"
    tables = [*nantes.glob("*/AA83-7_*.csv")]
    embryo_core.import_batch([nantes / "embryo_dataset/AA83-7", *tables], "d")
    assert exported(workspace, "t2", "t3", "detected_t2") == [(25.7, 44.2, None)]
    assert store(workspace, [], export_as_csv(workspace)).changes == []
    history.undo(workspace, OWNER, 1)
    embryo_core.import_batch(
        [nantes / "embryo_dataset/AA83-7", *(t for t in tables if "time" in t.name)], "d"
    )
    assert exported(workspace, "t2", "detected_t2") == [(None, pytest.approx(25.7, abs=1))]


def test_a_later_sheet_finds_a_time_lapse_by_its_file(workspace, tmp_path):
    video = write_video(tmp_path / "e.mp4", [decode(drawn(1))] * 5)
    store(workspace, {"clip.mp4": video.read_bytes()}, "embryo,image\nfirst,clip.mp4")
    store(workspace, [], "image,live_birth\nclip.mp4,yes")
    assert exported(workspace, "embryo_id", "live_birth") == [("first", "yes")]


def test_the_same_sheet_again_and_a_preview_need_no_write_lock(workspace):
    store(workspace, [], SHEET)
    workspace.db.execute("PRAGMA busy_timeout = 0")
    with Workspace(workspace.path).writing():
        assert store(workspace, [], SHEET).changes == []
        assert importing.preview(workspace, OWNER, batch_of([], SHEET + "\nP,1,c,"), "d").added == 1


def test_a_decision_made_while_an_import_is_worked_out_stands(workspace, monkeypatch):
    store(workspace, [], SHEET)
    results, decided = ranked(workspace), []

    class PlanThatIsOvertaken(importing.Plan):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            if not decided:
                decided.append(
                    decide(Workspace(workspace.path), results, results[:1], Fate.TRANSFERRED)
                )

    monkeypatch.setattr(importing, "Plan", PlanThatIsOvertaken)
    store(workspace, [], "patient,cycle,embryo,fate\nP,1,a,frozen\nP,1,b,frozen")
    assert exported(workspace, "fate") == [("transferred",), ("frozen",)]


def test_the_database_is_asked_as_often_for_a_long_sheet_as_for_a_short_one(workspace):
    def statements_for(rows):
        lines = (f"P{number // 7},1,{number % 7},30,transferred" for number in range(rows))
        sheet = "\n".join(["patient,cycle,embryo,age,fate", *lines])
        store(workspace, [], sheet)
        statements = []
        workspace.db.set_trace_callback(statements.append)
        store(workspace, [], sheet)
        return len(statements)

    assert statements_for(2000) == statements_for(20)
