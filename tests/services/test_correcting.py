"""Corrections lose nothing, and each can be undone."""

from contextlib import contextmanager

import pytest

from embryo_core.common.errors import UserError
from embryo_core.records.embryo import Key
from embryo_core.records.questions import UnansweredError
from embryo_core.records.roles import OWNER
from embryo_core.records.words import Fate, Moment
from embryo_core.reports import card_wording, history_wording
from embryo_core.services import (
    cohorts,
    correcting,
    datasets,
    editing,
    erasure,
    history,
    registry,
    verifying,
)
from embryo_core.storage import originals
from tests.helpers import awaited, decide, export_as_csv, exported, last_act, ranked, store, stored

FILES = ["P1/C1/1.jpg", "P1/C1/2.jpg"]
SHEET = "patient,cycle,embryo,age,amh_ng_ml,Patient name\nP1,C1,1,34,2.1,Her name\nP1,C1,2,,,"
YES = {"merge": "yes"}


@pytest.fixture
def embryos(workspace):
    store(workspace, FILES, SHEET)
    return list(stored(workspace).values())


@contextmanager
def undoable(workspace):
    """After the block, its one act is undone, and all must be as it was."""

    def state():
        pictures = [[still.digest for still in e.pictures] for e in stored(workspace).values()]
        return export_as_csv(workspace), pictures, sorted(originals.stored_files(workspace))

    before = state()
    yield
    assert state() != before
    history.undo(workspace, OWNER, last_act(workspace))
    assert (state(), verifying.verify(workspace, OWNER)) == (before, [])


@pytest.mark.parametrize("cohort", [Key("P7", "C1"), Key("P1", "C9"), Key("P7"), Key("P01", "C1")])
def test_the_cycles_facts_follow_a_corrected_id(workspace, embryos, cohort):
    with undoable(workspace):
        correcting.move_cohort(workspace, OWNER, embryos, cohort)
        assert (
            exported(workspace, "patient_id", "cycle_id", "age", "amh_ng_ml", "patient_name")
            == [(*cohort[:2], 34, 2.1, "Her name")] * 2
        )


def test_they_follow_embryos_that_are_moved_one_by_one(workspace, embryos):
    for id_ in "12":
        embryo = stored(workspace)[f"P1|C1|{id_}"]
        correcting.move_embryo(workspace, OWNER, embryo, Key("P7", "C1", id_))
        assert exported(workspace, "age", "amh_ng_ml") == [(34, 2.1)] * 2
    assert [cohort.title for cohort in cohorts.search(workspace, OWNER)] == ["P7, cycle C1"]


def test_an_embryo_that_is_given_to_another_woman_takes_her_age(workspace, embryos):
    store(workspace, [], "patient,cycle,embryo,age\nP2,C1,3,41")
    with undoable(workspace):
        correcting.move_embryo(workspace, OWNER, embryos[0], Key("P2", "C1", "1"))
        assert exported(workspace, "age", "amh_ng_ml") == [(41, None), (34, 2.1), (41, None)]


def test_the_first_upload_again_does_not_take_a_move_back(workspace, embryos):
    store(workspace, [], "patient,cycle,embryo,age\nP2,C1,3,41")
    correcting.move_embryo(workspace, OWNER, embryos[0], Key("P2", "C1", "1"))
    for files in (FILES, []):
        again = store(workspace, files, SHEET)
        assert (again.added, again.changes) == (0, [])
    with pytest.raises(UnansweredError, match="has been moved"):
        store(workspace, [], "patient,cycle,embryo,pgt\nP1,C1,1,aneuploid")


def test_a_typed_id_that_is_nearly_another_patients_is_asked_about(workspace, embryos):
    store(workspace, [], "patient,cycle,embryo\n0042,C1,3")
    with pytest.raises(UnansweredError, match="the same as patient 0042"):
        correcting.move_embryo(workspace, OWNER, embryos[0], Key("42", "C1", "1"))


def test_one_transfer_cannot_become_two_patients(workspace, embryos):
    results = ranked(workspace)
    decide(workspace, results, results, Fate.TRANSFERRED)
    with pytest.raises(UserError, match="transferred together"):
        correcting.move_embryo(workspace, OWNER, stored(workspace)["P1|C1|1"], Key("P2", "C1", "1"))


def test_undoing_an_upload_never_deletes_a_picture_that_was_moved_since(workspace, embryos):
    store(workspace, ["P1/C1/1_day6.jpg"])
    upload, first = last_act(workspace), stored(workspace)["P1|C1|1"]
    correcting.move_picture(workspace, OWNER, first, first.pictures[1], Key("P2", "C1", "1"))
    for act in (upload, 1):
        with pytest.raises(UserError, match="nothing was undone"):
            history.undo(workspace, OWNER, act)
    assert stored(workspace)["P2|C1|1"].pictures[0].file.read()


def test_an_upload_is_undone_beside_later_work_that_does_not_build_on_it(workspace, embryos):
    store(workspace, ["P1/C1/3.jpg"], "patient,cycle,embryo,pgt\nP1,C1,1,mosaic\nP1,C1,3,")
    upload = last_act(workspace)
    editing.edit_facts(workspace, OWNER, stored(workspace)["P1|C1|1"], {"icm": "A"})
    history.undo(workspace, OWNER, upload)
    assert exported(workspace, "pgt", "icm") == [(None, "A"), (None, None)]


@pytest.mark.parametrize("correction", ["move", "merge", "merge patients"])
def test_a_move_or_merge_is_not_undone_from_under_later_work(workspace, embryos, correction):
    store(workspace, ["P2/C1/3.jpg"])
    if correction == "move":
        correcting.move_embryo(workspace, OWNER, embryos[0], Key("P2", "C1", "1"))
    elif correction == "merge":
        correcting.merge_embryos(workspace, OWNER, embryos[0], stored(workspace)["P2|C1|3"])
    else:
        correcting.merge_patients(workspace, OWNER, embryos[0], "P2", YES)
    corrected, results = last_act(workspace), ranked(workspace, "P2")
    if correction == "merge patients":
        store(workspace, ["P1/C3/1.jpg"])
    else:
        decide(workspace, results, results, Fate.TRANSFERRED)
    with pytest.raises(UserError, match="builds on this"):
        history.undo(workspace, OWNER, corrected)


def test_a_transferred_embryo_is_not_removed(workspace):
    store(workspace, [], "patient,embryo,live_birth\nP,1,yes")
    with pytest.raises(UserError, match="has been transferred"):
        correcting.remove_embryo(workspace, OWNER, stored(workspace)["P||1"])


def test_merged_patients_transfers_of_one_day_are_one(workspace):
    store(workspace, [], "patient,cycle,embryo,transfer_date\nA,1,1,2020-01-05\nB,2,1,2020-01-05")
    correcting.merge_patients(workspace, OWNER, stored(workspace)["A|1|1"], "B", YES)
    assert len(awaited(workspace)) == 1


def test_a_cohort_goes_to_another_woman_only_when_asked_and_the_first_can_still_be_erased(
    workspace, embryos
):
    store(workspace, [], "patient,cycle,embryo,Patient name\nP2,C5,1,Another name")
    with pytest.raises(UnansweredError, match="Another name"):
        correcting.move_cohort(workspace, OWNER, embryos, Key("P2", "C1"))
    correcting.move_cohort(workspace, OWNER, embryos, Key("P2", "C1"), YES)
    erasure.erase(workspace, OWNER, erasure.search(workspace, OWNER, "P1")[0].id)
    assert workspace.column("SELECT name FROM patients") == ["Another name"]
    assert len(stored(workspace)) == 3


def test_a_stray_picture_takes_its_day_along(workspace):
    store(workspace, ["P1/C1/1.jpg"], "patient,cycle,embryo,day\nP1,C1,1,5")
    store(workspace, ["P1/C1/1_day6.jpg"])
    embryo = stored(workspace)["P1|C1|1"]
    correcting.move_picture(workspace, OWNER, embryo, embryo.pictures[1], Key("P1", "C1", "2"))
    assert exported(workspace, "day") == [(5,), (6,)]


def test_a_picture_is_not_moved_onto_one_of_the_same_moment_unasked(workspace, embryos):
    first, second = embryos
    with pytest.raises(UnansweredError, match="already has a picture"):
        correcting.move_picture(workspace, OWNER, first, first.pictures[0], second.key)
    with undoable(workspace):
        correcting.move_picture(workspace, OWNER, first, first.pictures[0], second.key, YES)
        assert [len(embryo.pictures) for embryo in stored(workspace).values()] == [2]


def test_nor_an_embryo_onto_another(workspace, embryos):
    with pytest.raises(UnansweredError, match="already a patient P1"):
        correcting.move_embryo(workspace, OWNER, embryos[0], Key("P1", "1", "E2"))


@pytest.mark.parametrize(
    ("name", "day"), [("1_day5", "6"), ("1_day6", "5"), ("1_day3", "2"), ("1", "6")]
)
def test_the_day_on_details_is_the_day_on_the_card(workspace, name, day):
    store(workspace, [f"P1/C1/{name}.jpg"])
    editing.edit_facts(workspace, OWNER, stored(workspace)["P1|C1|1"], {"day": day})
    store(workspace, [f"P1/C1/{name}.jpg"])
    (result,) = ranked(workspace)
    assert (card_wording.chips(result)[0].text, exported(workspace, "day")) == (
        f"Day {day}",
        [(int(day),)],
    )
    assert result.main.picture.day in (None, int(day))


def test_and_so_is_the_day_of_a_later_or_corrected_picture(workspace):
    sheet = "patient,cycle,embryo,day\nP1,C1,1,5"
    store(workspace, ["P1/C1/1.jpg"], sheet)
    store(workspace, ["P1/C1/1_day6.jpg"])
    store(workspace, [], sheet)
    assert (ranked(workspace)[0].day, exported(workspace, "day")) == (6, [(6,)])
    embryo = stored(workspace)["P1|C1|1"]
    editing.set_moment(workspace, OWNER, embryo, embryo.pictures[1], Moment.BLASTOCYST, 7)
    assert (ranked(workspace)[0].day, exported(workspace, "day")) == (7, [(7,)])


def test_a_removed_embryo_stays_out_until_that_is_undone(workspace, embryos):
    with undoable(workspace):
        correcting.remove_embryo(workspace, OWNER, embryos[0])
        assert len(store(workspace, FILES, SHEET).kept_back) == 1
        assert (len(ranked(workspace)), datasets.sizes(workspace)) == (1, {"d": 1})


def test_it_does_not_come_back_beside_one_that_has_since_taken_its_id(workspace, embryos):
    correcting.remove_embryo(workspace, OWNER, embryos[0])
    assert store(workspace, ["P1_C1_E01_day6.jpg"]).added == 1
    with pytest.raises(UserError, match="builds on this"):
        history.undo(workspace, OWNER, last_act(workspace) - 1)


def test_an_id_that_was_corrected_is_asked_about_when_it_comes_again(workspace, embryos):
    correcting.move_cohort(workspace, OWNER, embryos, Key("P7", "C1"))
    with pytest.raises(UnansweredError, match="Is patient P1 the same as patient P7"):
        store(workspace, ["P1/C1/3.jpg"])
    store(workspace, [*FILES, "P1/C1/3.jpg"], patient="same")
    assert list(stored(workspace)) == ["P7|C1|1", "P7|C1|2", "P7|C1|3"]


def test_a_removed_picture_stays_out_too(workspace, embryos):
    with undoable(workspace):
        correcting.remove_picture(workspace, OWNER, embryos[0], embryos[0].pictures[0])
        store(workspace, FILES)
        assert exported(workspace, "image") == [(None,), (FILES[1],)]


def test_two_embryos_are_merged_with_all_that_is_known_of_them(workspace):
    store(workspace, ["P1/C1/left.jpg"], "patient,cycle,embryo,icm\nP1,C1,left,A")
    later = "patient,cycle,embryo,pgt,live_birth\nP1,C1,1,euploid,yes"
    store(workspace, [], later, embryo="add")
    pictured, tested = stored(workspace).values()
    with undoable(workspace):
        correcting.merge_embryos(workspace, OWNER, tested, pictured)
        assert store(workspace, [], later).changes == []
        assert exported(workspace, "image", "icm", "pgt", "live_birth") == [
            ("P1/C1/left.jpg", "A", "euploid", "yes")
        ]


@pytest.mark.parametrize(
    ("column", "values"), [("pgt", "euploid aneuploid"), ("fate", "discarded transferred")]
)
def test_embryos_that_disagree_are_not_merged(workspace, column, values):
    lines = [f"P,1,{number},{value}" for number, value in enumerate(values.split())]
    store(workspace, [], "\n".join([f"patient,cycle,embryo,{column}", *lines]))
    with pytest.raises(UserError, match=r"one.* first"):
        correcting.merge_embryos(workspace, OWNER, *stored(workspace).values())


def test_two_patients_are_merged_and_her_other_id_still_finds_her(workspace, embryos):
    other = "patient,cycle,embryo,pgt\nMRN9,C1,E1,mosaic\nMRN9,C2,E1,euploid"
    store(workspace, [], other)
    hers = stored(workspace)["MRN9|C1|E1"]
    with pytest.raises(UnansweredError, match="Her name"):
        correcting.merge_patients(workspace, OWNER, hers, "p1")
    with undoable(workspace):
        correcting.merge_patients(workspace, OWNER, hers, "p1", YES)
        assert exported(workspace, "patient_id", "cycle_id", "pgt") == [
            ("P1", "C1", "mosaic"),
            ("P1", "C1", None),
            ("P1", "C2", "euploid"),
        ]
        assert store(workspace, [], other).changes == []
        assert len(cohorts.search(workspace, OWNER, "MRN9")) == 2


def test_a_renamed_dataset_keeps_its_models(clinic_copy):
    with pytest.raises(UserError, match="already a dataset"):
        datasets.rename(clinic_copy, OWNER, "past", "now")
    before = datasets.sizes(clinic_copy)
    datasets.rename(clinic_copy, OWNER, "past", " Archive ")
    assert datasets.sizes(clinic_copy)["Archive"] == before["past"]
    assert registry.dataset_of(clinic_copy, "five") == "Archive"
    history.undo(clinic_copy, OWNER, last_act(clinic_copy))
    assert (datasets.sizes(clinic_copy), registry.dataset_of(clinic_copy, "five")) == (
        before,
        "past",
    )


def test_the_history_keeps_each_correction_beside_what_it_replaced(workspace, embryos):
    editing.edit_facts(workspace, OWNER, embryos[0], {"age": "35", "t2": "26"})
    correcting.remove_embryo(workspace, OWNER, stored(workspace)["P1|C1|2"])
    acts = history.of_cohorts(workspace, OWNER, cohorts.search(workspace, OWNER))
    assert list(map(history_wording.what_was_done, acts)) == [
        "Embryo 2 was removed.",
        "Cycle: Age of egg provider changed from 34 to 35.\nEmbryo 1: t2 (h) set to 26.",
        "2 embryos added.",
    ]


def test_erasure_takes_what_corrections_left_behind(workspace):
    sheet = (
        "patient,cycle,embryo,image,Patient name,transfer_date\nSECRETT,1,{0},secret{0},Secret,{1}"
    )
    store(workspace, ["secret1.jpg"], sheet.format(1, "1999-09-09"))
    store(workspace, ["secret2.jpg"], sheet.format(2, ""))
    store(workspace, ["P1/C1/1.jpg", "P1/C1/1_day6.jpg"])
    correcting.move_cohort(
        workspace, OWNER, list(stored(workspace).values())[:2], Key("SECRET", "1")
    )
    store(workspace, [], "patient,cycle,embryo,fate\nSECRET,1,1,frozen", record="sheet")
    other = stored(workspace)["P1|C1|1"]
    correcting.move_picture(workspace, OWNER, other, other.pictures[1], Key("SECRET", "1", "3"))
    correcting.remove_embryo(workspace, OWNER, stored(workspace)["SECRET|1|2"])
    erasure.erase(workspace, OWNER, stored(workspace)["SECRET|1|1"].cohort)
    content = b"".join(path.read_bytes() for path in workspace.path.glob("embryo.db*")).lower()
    assert b"secret" not in content and b"1999-09-09" not in content
    assert (len(list(originals.stored_files(workspace))), verifying.verify(workspace, OWNER)) == (
        1,
        [],
    )
