import errno
import os
import shutil
import time
from functools import cache

import pytest

from embryo_core.common import private
from embryo_core.common.errors import UserError
from embryo_core.intake.media.pictures import decode
from embryo_core.records import unread
from embryo_core.records.acts import Kind
from embryo_core.records.embryo import Key
from embryo_core.records.profile import Topic
from embryo_core.records.roles import OWNER, Role, User
from embryo_core.services import (
    backups,
    cohorts,
    correcting,
    datasets,
    demo_workspace,
    erasure,
    history,
    importing,
    profiles,
    ranking,
    registry,
    restoring,
)
from embryo_core.services.watching import answering, folders
from embryo_core.services.watching.watcher import Watcher, watching
from embryo_core.simulation import drawing
from embryo_core.storage import watched_folders
from tests.helpers import drawn, last_act, ranked, store, stored, write_pdb, write_video, zipped

DISH = "D2027.01.04_S01055_I4778_P"
picture = cache(drawn)


@cache
def frame(well, run):
    return drawing.draw(drawing.Traits(well, drawing.TIMINGS, 0), 17 + run / 4)


class Inbox:
    """Each look is by a new watcher, as after a restart."""

    def __init__(self, workspace, path):
        self.workspace, self.path = workspace, path
        path.mkdir()

    def put(self, files):
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            data = picture(content) if isinstance(content, int) else content
            path.write_bytes(data.encode() if isinstance(data, str) else data)

    def look(self, files=None, can_wait=False):
        self.put(files or {})
        with watching(self.workspace, OWNER, self.path, "d") as watcher:
            return watcher.look(0, can_wait=can_wait)

    def age(self, name, hours):
        os.utime(self.path / name, (time.time() - hours * 3600,) * 2)

    @property
    def embryos(self):
        return stored(self.workspace) if datasets.sizes(self.workspace) else {}

    @property
    def frames(self):
        """How many frames and stills each embryo has."""
        return {
            key: (len(each.time_lapse.frames) if each.time_lapse else 0, len(each.pictures))
            for key, each in self.embryos.items()
        }

    @property
    def held(self):
        return {key for key, each in self.embryos.items() if unread.holds(each.facts)}

    @property
    def waiting(self):
        return answering.waiting_groups(self.workspace, OWNER)

    @property
    def notes(self):
        return [note.text for note in answering.notes(self.workspace, OWNER)]

    def answer(self, choice):
        group = next(each for each in self.waiting if each.obstacle.questions)
        answers = {group.obstacle.questions[0].id: choice}
        answering.answer(self.workspace, OWNER, group.mark, answers)

    def undo_last(self):
        history.undo(
            self.workspace, OWNER, history.recent(self.workspace, OWNER, Kind.IMPORT)[0].id
        )

    def erase(self, text):
        erasure.erase(self.workspace, OWNER, cohorts.search(self.workspace, OWNER, text)[0].id)


ANALYSE = Watcher._analyse


@pytest.fixture
def inbox(workspace, tmp_path, monkeypatch):
    """It leaves out the analysis, which one test is about, and the page's pause."""
    monkeypatch.setattr(Watcher, "_analyse", lambda *_: None)
    monkeypatch.setattr(answering, "SECONDS_TO_SETTLE", 0)
    return Inbox(workspace, tmp_path / "inbox")


def runs(wells, numbers, name="{dish}_WELL{well:02}_RUN{run}.jpg"):
    return {
        name.format(dish=DISH, well=well, run=run, hours=17 + run / 4, tens=10 * run): frame(
            well, run
        )
        for well in wells
        for run in numbers
    }


def grow_database(inbox, numbers, wells=(1, 2)):
    rows = [(well, run, 0, 17 + run / 4, frame(well, run)) for run in numbers for well in wells]
    write_pdb(inbox.path / f"{DISH}.pdb", rows)
    return inbox.look()


def test_a_round_imports_and_analyses_and_the_next_writes_nothing(inbox, workspace, monkeypatch):
    monkeypatch.setattr(Watcher, "_analyse", ANALYSE)
    inbox.look({"P1/C1/1.jpg": 1, **runs([2], range(1, 9), "P1/C1/e2_RUN{run}.jpg")})
    embryos = list(inbox.embryos.values())
    assert len(embryos) == 2
    assert not ranking.is_long_work(workspace, registry.active_models(workspace), embryos)
    act = last_act(workspace)
    assert not inbox.look().taken
    assert last_act(workspace) == act


TREE = {
    "Smith/May/1.jpg": 1,
    "Smith/May/2.jpg": 2,
    "Jones/May/1.jpg": 3,
    "Brown/1.jpg": 4,
    "Green/1.jpg": 5,
    "P7_C2_E1.jpg": 6,
    "a_day3.jpg": 7,
    "b.jpg": 8,
    "a_day5.jpg": 9,
}


@pytest.mark.parametrize("is_alone", [False, True])
def test_a_file_gets_the_same_ids_alone_and_with_others(inbox, is_alone):
    wells = [
        runs([well], range(1, 9), "2027-01-01/{dish}_WELL0{well}_RUN{run}.jpg") for well in (1, 2)
    ]
    for files in [*({name: seed} for name, seed in TREE.items()), *wells]:
        (inbox.look if is_alone else inbox.put)(files)
    inbox.look()
    assert inbox.frames == {
        **dict.fromkeys(["Smith|May|1", "Smith|May|2", "Jones|May|1"], (0, 1)),
        **dict.fromkeys(["|Brown|1", "|Green|1", "P7|C2|P7_C2_E1", "||b"], (0, 1)),
        "||a": (0, 2),
        **{f"|{DISH}|{DISH}_WELL0{well}": (8, 0) for well in (1, 2)},
    }
    assert inbox.embryos["||a"].cohort == inbox.embryos["||b"].cohort


@pytest.mark.parametrize("order", ["before", "with", "after"])
@pytest.mark.parametrize(
    ("folder", "sheet", "text"),
    [
        ("Smith/", "Smith/s.csv", "patient,cycle,embryo,pgt\n77,1,1,aneuploid\n77,1,2,euploid"),
        ("77/", "s.csv", "patient,cycle,embryo,pgt\n77,1,1,aneuploid\n77,1,2,euploid"),
        ("P77/C1/", "P77/C1/s.csv", "embryo,pgt\n1,aneuploid\n2,euploid"),
    ],
    ids=["beside", "above", "no ids"],
)
def test_a_sheet_finds_its_own_pictures_in_any_order(inbox, order, folder, sheet, text):
    inbox.look({"Jones/1.jpg": 3})
    pictures = {f"{folder}1.jpg": 1, f"{folder}2.jpg": 2}
    steps = {"before": [{sheet: text}, pictures], "after": [pictures, {sheet: text}]}
    for files in steps.get(order, [pictures | {sheet: text}]):
        inbox.look(files)
    found = {
        (each.key.patient_id[-2:], each.pictures[0].file.name, each.facts.get("pgt"))
        for each in inbox.embryos.values()
    }
    assert found == {
        ("", "inbox/Jones/1.jpg", None),
        ("77", f"inbox/{folder}1.jpg", "aneuploid"),
        ("77", f"inbox/{folder}2.jpg", "euploid"),
    }
    assert not inbox.waiting


@pytest.mark.parametrize("is_sheet_first", [False, True])
def test_a_row_that_names_a_picture_gives_it_its_id_in_either_order(inbox, is_sheet_first):
    steps = [{"P1/C1/IMG_7.jpg": 1}, {"s.csv": "patient,cycle,embryo,image\nP1,C1,3,IMG_7.jpg"}]
    for files in reversed(steps) if is_sheet_first else steps:
        inbox.look(files)
    assert inbox.frames == {"P1|C1|3": (0, 1)}


def test_a_cycles_row_that_came_first_gives_its_age_to_the_pictures(inbox):
    inbox.look({"s.csv": "patient,cycle,age\nP1,1,33\nP2,1,40"})
    inbox.look({"P1/C1/1.jpg": 1})
    assert inbox.embryos["P1|C1|1"].facts["age"] == 33


def test_a_zip_is_read_with_the_sheet_inside_it(inbox):
    sheet = "patient,cycle,embryo,gardner\nP1,1,1,4AA"
    inbox.look({"day.zip": zipped({"1.jpg": picture(1), "s.csv": sheet})})
    assert inbox.frames == {"P1|1|1": (0, 1)}


def test_an_old_sheet_does_not_name_the_picture_that_took_its_pictures_name(inbox):
    inbox.look({"1.jpg": 1, "s.csv": "patient,cycle,embryo\nP1,1,1"})
    inbox.look({"1.jpg": 2})
    assert inbox.frames["P1|1|1"] == (0, 1)


def test_a_file_that_is_being_copied_waits_and_a_broken_one_is_noted_until_it_is_mended(inbox):
    report = inbox.look({"P1/C1/1.jpg": picture(1)[:2000], "P1/C1/2.jpg": 2, "P1/C1/3.jpg": b"?"})
    assert report.unfinished == 1
    assert list(inbox.embryos) == ["P1|C1|2"]
    assert [note.partition(":")[0] for note in inbox.notes] == ["inbox/P1/C1/3.jpg"]
    inbox.look({"P1/C1/1.jpg": 1, "P1/C1/3.jpg": 3})
    assert len(inbox.embryos) == 3
    assert not inbox.notes


def test_a_file_that_changes_during_the_pause_waits(inbox, monkeypatch):
    inbox.put({"s.csv": "patient,embryo\nP1,1"})
    with monkeypatch.context() as patched:
        patched.setattr(time, "sleep", lambda _: inbox.put({"s.csv": "patient,embryo\nP1,12"}))
        assert inbox.look().unfinished == 1
    inbox.look()
    assert list(inbox.embryos) == ["P1||12"]


@pytest.mark.parametrize(
    "name",
    [
        "{dish}_WELL01_RUN{run}.jpg",
        "AA83-1/{dish}_WELL1_RUN{run}.jpg",
        "Smith/e1/RUN{run}.jpg",
        "e1_{hours}h.jpg",
        "P1/C1/e1/frame_{tens}.jpg",
        "P1/e1_t{run}.jpg",
    ],
)
def test_frames_that_come_a_few_at_a_time_make_one_recording(inbox, name):
    assert inbox.look(runs([1], [1, 2, 3], name)).unfinished == 3
    assert not inbox.embryos
    for numbers in (range(4, 10), [10], [11, 12]):
        inbox.look(runs([1], numbers, name))
    assert list(inbox.frames.values()) == [(12, 0)]
    assert not (inbox.waiting or inbox.notes)


def test_a_frame_that_stays_alone_becomes_a_still(inbox):
    inbox.put({"e1_116h.jpg": 1})
    inbox.age("e1_116h.jpg", hours=3)
    inbox.look()
    assert list(inbox.frames.values()) == [(0, 1)]


def test_each_patients_times_go_to_her_own_frames_whenever_they_come(inbox):
    def times(first, count):
        return "frame,hours\n" + "".join(f"{n},{first + n / 4}\n" for n in range(1, count + 1))

    inbox.look({"P1/C1/e1_times.csv": times(20, 8)})
    inbox.look(runs([1], range(1, 9), "P1/C1/e1_RUN{run}.jpg"))
    inbox.look(runs([2], range(1, 11), "P2/C1/e1_RUN{run}.jpg"))
    inbox.look({"P2/C1/e1_times.csv": times(30, 10)})
    inbox.look({"P1/C1/e1_times.csv": times(20, 9), **runs([1], [9], "P1/C1/e1_RUN{run}.jpg")})
    ends = [each.time_lapse.frames for each in inbox.embryos.values()]
    assert [(each[0].hours, each[-1].hours) for each in ends] == [(20.25, 22.25), (30.25, 32.5)]


def test_a_database_is_followed_as_it_grows_and_its_sheet_names_its_patient(inbox):
    grow_database(inbox, [1, 2])
    sheet = f"Patient ID,Cycle,Slide ID,Well\nP1,1,{DISH},1\nP1,1,{DISH},2\nP2,1,D2027_S99999,3"
    inbox.look({"s.csv": sheet})
    (inbox.path / "s.csv").unlink()
    grow_database(inbox, [3])
    filmed = {key.split("|")[0]: counts for key, counts in inbox.frames.items()}
    assert (len(inbox.frames), filmed) == (3, {"P1": (3, 0), "P2": (0, 0)})
    assert not (inbox.waiting or inbox.notes)


def test_an_undone_import_stays_out_when_its_file_grows_until_a_person_says(inbox, workspace):
    grow_database(inbox, [1, 2])
    inbox.undo_last()
    inbox.look()
    assert not (inbox.embryos or inbox.waiting)
    grow_database(inbox, [3])
    assert not inbox.embryos
    answering.dismiss(workspace, OWNER, inbox.waiting[0].mark)
    grow_database(inbox, [4])
    assert not (inbox.embryos or inbox.waiting)
    answering.recall_dismissed(workspace, OWNER)
    inbox.look()
    answering.import_after_all(workspace, OWNER, inbox.waiting[0].mark)
    grow_database(inbox, [5])
    assert list(inbox.frames.values()) == [(5, 0), (5, 0)]


def test_an_undone_picture_does_not_come_back_with_its_sibling_or_its_sheet(inbox):
    inbox.look({"1.jpg": 1})
    inbox.undo_last()
    inbox.look({"2.jpg": 2, "s.csv": "patient,cycle,embryo\nP1,1,2"})
    assert inbox.frames == {"P1|1|2": (0, 1)}


def test_a_kill_just_after_an_import_loses_neither_it_nor_its_undoing(inbox, monkeypatch):
    import_batch = importing.import_batch

    def killed(*arguments, **options):
        import_batch(*arguments, **options)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(importing, "import_batch", killed)
        inbox.look({"P1/C1/1.jpg": 1, "P2/C1/1.jpg": 2})
    inbox.undo_last()
    inbox.look()
    assert len(inbox.embryos) == 1


def test_an_erased_patient_stays_out_and_leaves_no_name(inbox, workspace):
    header = "patient,patient_name,cycle,embryo,age\n"
    hers = f"ZQ4711,Xaviera,{DISH},1,350\nZQ4711,Xaviera,{DISH},2,30\n"
    grow_database(inbox, [1, 2])
    inbox.look({"ZQ4711/old/1.jpg": 1, "ZQ4711/old/2.jpg": b"?", "ZQ4711/old/r.csv": "a,b\n1,2"})
    inbox.look({"P2/C1/1.jpg": 2, "all.csv": header + hers})
    inbox.erase("ZQ4711")

    def traces():
        workspace.empty_log()
        content = (workspace.path / "embryo.db").read_bytes().lower()
        return [word for word in ("zq4711", "xaviera", "s01055") if word.encode() in content]

    assert not traces()
    inbox.put({"ZQ4711/new/1.jpg": 3, "all.csv": f"{header}{hers}P2,,C1,1,31"})
    assert grow_database(inbox, [3]).of_erased == 3
    assert {key: each.facts["age"] for key, each in inbox.embryos.items()} == {"P2|C1|1": 31}
    assert not traces()


def test_an_erased_patient_stays_out_after_the_database_is_lost(inbox, workspace, tmp_path):
    inbox.look({"P101/C1/1.jpg": 1})
    backups.back_up(workspace, OWNER, tmp_path / "b.zip")
    inbox.look({"P202/C1/1.jpg": 2})
    inbox.erase("P202")
    workspace.close()
    os.truncate(workspace.path / "embryo.db", 0)
    restoring.restore(workspace.path, OWNER, tmp_path / "b.zip", replace=True)
    assert inbox.look().of_erased == 1 and list(inbox.embryos) == ["P101|C1|1"]


PICTURES = {"P1/C1/1.jpg": 1, "P1/C1/2.jpg": 2, "P2/C1/1.jpg": 3}
UNCLEAR = "patient,cycle,embryo,pgt\nP1,C1,1,kaputt\nP1,C1,2,euploid"


def test_a_waiting_sheet_holds_its_embryos_back_and_an_answer_is_kept(inbox, workspace):
    inbox.look({"pgt.csv": UNCLEAR})
    inbox.look(PICTURES)
    assert inbox.held == {"P1|C1|1", "P1|C1|2"}
    assert [result.rank for result in ranked(workspace, "P1")] == [None, None]
    act = last_act(workspace)
    assert not inbox.look().obstacles
    assert last_act(workspace) == act
    inbox.answer("aneuploid")
    assert [each.facts.get("pgt") for each in inbox.embryos.values()].count("aneuploid") == 1
    assert not (inbox.held or inbox.waiting)
    assert profiles.profile_of(workspace).answers(Topic.VALUE) == ["aneuploid"]


def test_an_undone_sheet_that_gains_a_result_holds_its_embryo_back(inbox, workspace):
    sheet = "patient,cycle,embryo,gardner,pgt\nP1,C1,1,4AA,"
    inbox.look(PICTURES)
    inbox.look({"s.csv": sheet})
    inbox.undo_last()
    inbox.look({"s.csv": f"{sheet}\nP2,C1,1,,aneuploid"})
    assert inbox.held == {"P2|C1|1"} and "icm" not in inbox.embryos["P1|C1|1"].facts
    answering.import_after_all(workspace, OWNER, inbox.waiting[0].mark)
    assert inbox.embryos["P2|C1|1"].facts["pgt"] == "aneuploid"
    assert not (inbox.held or inbox.waiting)


def test_holds_outlast_their_sheet_until_a_person_dismisses_it(inbox, workspace):
    inbox.look(PICTURES | {"pgt.csv": UNCLEAR})
    (inbox.path / "pgt.csv").unlink()
    inbox.look()
    assert len(inbox.held) == 2
    mark = inbox.waiting[0].mark
    answering.dismiss(workspace, OWNER, mark)
    assert not (inbox.held or inbox.waiting)
    with pytest.raises(UserError, match="meanwhile"):
        answering.dismiss(workspace, OWNER, mark)


def test_a_question_about_one_patient_holds_up_only_her_rows(inbox):
    inbox.look(PICTURES)
    inbox.look({"pgt.csv": "patient,cycle,embryo,pgt\nP1,C1,B,aneuploid\nP2,C1,1,mosaic"})
    assert inbox.embryos["P2|C1|1"].facts["pgt"] == "mosaic"
    assert inbox.held == {"P1|C1|1", "P1|C1|2"}
    inbox.answer("same-2")
    assert inbox.embryos["P1|C1|2"].facts["pgt"] == "aneuploid"
    assert not (inbox.held or inbox.waiting)


@pytest.mark.parametrize("is_sheet_first", [False, True])
def test_pictures_that_match_no_result_are_asked_about(inbox, is_sheet_first):
    steps = [{"Smith/IMG_7.jpg": 1}, {"Smith/s.csv": "patient,cycle,embryo,pgt\n77,1,1,aneuploid"}]
    for files in reversed(steps) if is_sheet_first else steps:
        inbox.look(files)
    assert inbox.held == {key for key, (_, stills) in inbox.frames.items() if stills}
    inbox.answer("other")
    assert len(inbox.embryos) == 2
    assert not (inbox.held or inbox.waiting)


def test_a_sheet_with_unknown_headers_is_taught_on_home(inbox, workspace):
    inbox.look(PICTURES | {"P1/C1/s.csv": "Alkio,gardner\n1,4AA\n2,3BB"})
    (group,) = inbox.waiting
    answering.name_columns(workspace, OWNER, group.mark, {"Alkio": "embryo_id"})
    assert inbox.embryos["P1|C1|2"].facts["icm"] == "B"
    assert not (inbox.held or inbox.waiting)


def test_a_sheet_that_cannot_be_placed_holds_the_patients_in_it_unless_it_is_a_log(inbox):
    inbox.look(
        {"P1/1.jpg": 3, "P100/1.jpg": 1, "P200/1.jpg": 2, "P200/log.csv": "aika,lämpö\n10:00,37.1"}
    )
    assert not inbox.held
    inbox.look({"r.csv": "Potilas,Alkio,Tulos\nP100,1,poikkeava\nP1,1,poikkeava"})
    assert inbox.held == {"P1||1", "P100||1"}


def test_the_record_is_kept_against_a_sheet_until_a_person_says(inbox):
    inbox.look({"a.csv": "patient,cycle,embryo,pgt\nP1,1,1,aneuploid"})
    inbox.look({"b.csv": "patient,cycle,embryo,pgt\nP1,1,1,euploid"})
    assert inbox.embryos["P1|1|1"].facts["pgt"] == "aneuploid"
    inbox.answer("sheet")
    assert inbox.embryos["P1|1|1"].facts["pgt"] == "euploid"
    assert not inbox.waiting


def test_erasing_a_patient_passes_over_nothing_of_others_with_her_cycle_or_names(inbox):
    sheet = "patient,cycle,embryo,image,pgt\nP101,2027-01-04,1,1.jpg,"
    inbox.look({"1.jpg": 1, "s.csv": sheet, "P303/2027-01-04/1.jpg": 3})
    inbox.erase("P101")
    sheet += "\nP202,2027-01-04,1,1.jpg,"
    inbox.look({"1.jpg": 2, "s.csv": sheet})
    inbox.look({"s.csv": sheet + "aneuploid", "done/1.jpg": 1})
    assert inbox.frames == dict.fromkeys(["P303|2027-01-04|1", "P202|2027-01-04|1"], (0, 1))
    assert inbox.embryos["P202|2027-01-04|1"].facts["pgt"] == "aneuploid"
    assert inbox.notes == ["Rows or embryos of erased patients passed over: 1."]
    assert inbox.look().of_erased == 1 and not inbox.waiting


def in_export(well, numbers):
    return {f"export/e1_RUN{run}.jpg": frame(well, run) for run in numbers}


def move_all(inbox, key):
    correcting.move_cohort(inbox.workspace, OWNER, list(inbox.embryos.values()), key)


def test_frames_that_take_the_names_of_others_wait_whole_until_a_person_says(inbox):
    inbox.look(in_export(1, range(1, 11)))
    move_all(inbox, Key("P1", "1"))
    inbox.look(in_export(2, range(1, 9)))
    inbox.look(in_export(2, [9]))
    assert inbox.frames == {"P1|1|e1": (10, 0)}
    inbox.answer("other")
    inbox.look(in_export(2, [10, 11]))
    assert inbox.frames == {"P1|1|e1": (10, 0), "|export|e1": (11, 0)}
    assert not (inbox.waiting or inbox.notes)


def test_later_frames_stay_out_with_those_that_did_not_fit(inbox, workspace):
    store(workspace, {f"P1/C1/e1_RUN{run}.jpg": frame(1, run) for run in range(1, 9)})
    inbox.look(runs([5], range(1, 9), "P1/C1/e1_RUN{run}.jpg"))
    inbox.look(runs([5], range(9, 17), "P1/C1/e1_RUN{run}.jpg"))
    assert not inbox.notes
    inbox.answer("keep")
    inbox.look(runs([5], [17], "P1/C1/e1_RUN{run}.jpg"))
    assert inbox.frames == {"P1|C1|e1": (8, 0)}


@pytest.mark.parametrize("cohort", ["P202,1", "P101,2"])
def test_a_row_waits_for_the_picture_that_is_to_take_anothers_name(inbox, cohort):
    sheet = "patient,cycle,embryo,image,pgt\nP101,1,1,1.jpg,{}\n"
    inbox.look({"1.jpg": 1, "s.csv": sheet.format("")})
    sheet += f"{cohort},1,1.jpg,"
    inbox.look({"s.csv": sheet.format("")})
    assert list(inbox.embryos) == ["P101|1|1"] and inbox.waiting
    inbox.look({"1.jpg": 2})
    inbox.look({"s.csv": sheet.format("aneuploid")})
    first, second = inbox.embryos.values()
    assert len(first.digests) == len(second.digests) == 1 and first.digests != second.digests
    assert (first.facts, second.facts, inbox.waiting) == ({"pgt": "aneuploid"}, {}, [])


def test_a_sheet_takes_an_embryo_from_its_patient_only_if_told_and_undoing_puts_it_back(inbox):
    inbox.look({"P1/C1/1.jpg": 1})
    inbox.look({"s.csv": "patient,cycle,embryo,image,pgt\nP2,1,1,P1/C1/1.jpg,aneuploid"})
    assert set(inbox.embryos) == inbox.held == {"P1|C1|1"}
    inbox.answer("sheet")
    assert inbox.frames == {"P2|1|1": (0, 1)}
    inbox.undo_last()
    assert {key: each.facts for key, each in inbox.embryos.items()} == {"P1|C1|1": {}}


def test_a_sheet_does_not_take_back_the_ids_that_a_person_gave(inbox):
    sheet = "patient,cycle,embryo,gardner\nP1,1,1,"
    inbox.look({"P1/May/1.jpg": 1})
    inbox.look({"P1/May/s.csv": sheet})
    assert list(inbox.embryos) == ["P1|1|1"]
    move_all(inbox, Key("P1", "May"))
    inbox.look({"P1/May/s.csv": sheet + "4AA"})
    inbox.answer("same")
    assert {key: each.facts["icm"] for key, each in inbox.embryos.items()} == {"P1|May|1": "A"}


def test_only_what_changed_in_a_sheet_is_applied(inbox, workspace):
    sheet = "patient,cycle,embryo,pronuclei,gardner\nP1,1,1,2,{}\nP1,1,2,2,"
    inbox.look({"P1/C1/1.jpg": 1, "P1/C1/2.jpg": 2, "s.csv": sheet.format("3CC")})
    store(workspace, {}, "patient,cycle,embryo,pronuclei,gardner\nP1,1,1,3,5AA\nP1,1,2,3,")
    for grade in ("3BC", "3CC"):
        inbox.look({"s.csv": sheet.format(grade)})
        first, second = (each.facts for each in inbox.embryos.values())
        assert "{expansion}{icm}{te}".format(**first) == grade
        assert first["pronuclei"] == second["pronuclei"] == 3


def test_a_transfer_that_a_sheet_tells_bit_by_bit_is_one_transfer(inbox):
    header, row = "patient,cycle,embryo,transfer_date,babies_born\n", "P1,1,{},2026-01-05,{}\n"
    inbox.look({"s.csv": header + row.format(1, "")})
    inbox.look({"s.csv": header + row.format(1, "") + row.format(2, "")})
    inbox.look({"s.csv": header + row.format(1, 1) + row.format(2, "")})
    assert [each.facts["babies_born"] for each in inbox.embryos.values()] == [1, 1]


def test_a_row_with_no_ids_that_is_written_alike_for_the_next_patient_is_news(inbox):
    inbox.look({"1.jpg": 1, "s.csv": "embryo,pgt\n1,aneuploid"})
    move_all(inbox, Key("P1", "1"))
    inbox.look({"1.jpg": 2, "s.csv": "embryo,pgt\n1,aneuploid\n"})
    assert [each.facts.get("pgt") for each in inbox.embryos.values()] == ["aneuploid"] * 2


def test_a_note_on_a_table_that_lags_its_video_goes_when_it_catches_up(inbox, workspace):
    def video(count):
        write_video(inbox.path / "1.mp4", [decode(frame(1, run)) for run in range(count)])

    def table(count):
        return {"1_times.csv": "".join(f"{41 + run},{20 + run / 4}\n" for run in range(count))}

    video(9)
    inbox.look(table(9))
    video(12)
    inbox.look()
    assert len(answering.notes(workspace, OWNER)) == 1
    inbox.look(table(12))
    assert answering.notes(workspace, OWNER) == []


def test_a_longer_video_stays_with_its_embryo_and_a_dismissed_one_stays_out(inbox, workspace):
    def grow(count):
        frames = [decode(frame(1, run), side=None) for run in range(1, count + 1)]
        write_video(inbox.path / "1.mp4", frames)
        inbox.look()

    grow(9)
    correcting.move_embryo(workspace, OWNER, inbox.embryos["||1"], Key("P2", "1", "4"))
    grow(11)
    assert inbox.frames == {"P2|1|4": (11, 0)}
    inbox.undo_last()
    grow(12)
    answering.dismiss(workspace, OWNER, inbox.waiting[0].mark)
    grow(13)
    assert inbox.frames == {"P2|1|4": (9, 0)} and not inbox.waiting


def test_files_that_are_moved_or_watched_under_another_path_are_no_news(inbox, workspace):
    inbox.look({"Smith/1.jpg": 1, "Smith/s.csv": "embryo,gardner\n1,4AA"})
    inbox.look({"P2/C1/1.jpg": 2})
    inbox.undo_last()
    act = last_act(workspace)
    (inbox.path / "done").mkdir()
    (inbox.path / "Smith").rename(inbox.path / "done/Smith")
    inbox.look()
    inbox.path = inbox.path.rename(inbox.path.with_name("remounted"))
    inbox.look()
    assert last_act(workspace) == act
    inbox.look({"P2/C1/1.jpg": 3})
    assert inbox.waiting[0].obstacle.was_undone


def test_a_sheet_with_no_final_newline_waits_for_a_while(inbox):
    assert inbox.look({"s.csv": "patient,embryo\nP1,1"}, can_wait=True).unfinished == 1
    inbox.look({"s.csv": "patient,embryo\nP1,12\n", "t.csv": "patient,embryo\nP2,1"}, can_wait=True)
    assert list(inbox.embryos) == ["P1||12"]
    inbox.age("t.csv", hours=1)
    inbox.look(can_wait=True)
    assert len(inbox.embryos) == 2


def test_a_rows_note_goes_when_its_picture_comes(inbox):
    inbox.look({"s.csv": "patient,cycle,embryo,image\nP2,1,1,1.jpg\nP2,1,2,2.jpg"})
    inbox.look({"P2/C1/1.jpg": 1})
    assert [note.split()[0] for note in inbox.notes] == ["2.jpg"]


def test_a_new_well_in_a_patients_dish_is_asked_about(inbox):
    grow_database(inbox, [1, 2], wells=[1])
    move_all(inbox, Key("P7", "1"))
    grow_database(inbox, [3])
    inbox.answer("cohort-1")
    grow_database(inbox, [4])
    assert inbox.frames == {f"P7|1|{DISH}_WELL01": (4, 0), f"P7|1|{DISH}_WELL02": (2, 0)}


def test_a_folder_that_vanishes_is_reported_and_taken_up_again(inbox, workspace, tmp_path):
    inbox.look({"pgt.csv": UNCLEAR})
    shutil.move(inbox.path, tmp_path / "away")
    assert "cannot be reached" in inbox.look().trouble
    assert watched_folders.listed(workspace)[0].trouble
    shutil.move(tmp_path / "away", inbox.path)
    assert not inbox.look(PICTURES).trouble
    assert (len(inbox.embryos), len(inbox.waiting)) == (3, 1)


def test_a_full_disk_is_reported_and_the_files_are_taken_later(inbox, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr(private, "write_whole", full)
        assert "disk is full" in inbox.look(PICTURES).trouble
    assert not inbox.look().trouble
    assert len(inbox.embryos) == 3


def test_links_are_not_followed(inbox, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/1.jpg").write_bytes(picture(1))
    (inbox.path / "folder").symlink_to(tmp_path / "outside")
    (inbox.path / "1.jpg").symlink_to(tmp_path / "outside/1.jpg")
    inbox.look()
    assert not inbox.embryos


def test_some_folders_and_some_users_are_refused(inbox, workspace, tmp_path):
    inbox.put({"inner/1.jpg": 1})
    with watching(workspace, OWNER, inbox.path):
        for path, cause in [
            (inbox.path, "already"),
            (inbox.path / "inner", "already"),
            (tmp_path, "workspace"),
            (workspace.folder("originals"), "workspace"),
            (tmp_path / "none", "no folder"),
        ]:
            with pytest.raises(UserError, match=cause), watching(workspace, OWNER, path):
                pass
    with pytest.raises(UserError, match="simulated"):
        folders.switch_on(demo_workspace.open_demo(workspace), OWNER, str(inbox.path), "d")
    with pytest.raises(UserError, match="may not"):
        folders.switch_on(workspace, User("e", Role.EMBRYOLOGIST), str(inbox.path), "d")
    for listing in (answering.waiting_groups, answering.notes, folders.states):
        with pytest.raises(UserError, match="may not"):
            listing(workspace, User("r", Role.RESEARCHER))
