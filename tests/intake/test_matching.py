from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from embryo_core.intake.batches import read_batch
from embryo_core.records.embryo import Key
from embryo_core.records.words import Moment
from tests.intake.reading import batch_named, files_by_key

PATH_PARTS = st.sampled_from(["a", "E1", "P1", "F0", "pn", "day5", "good", "1_-15", "1"])
PATHS = st.lists(PATH_PARTS, min_size=1, max_size=3).map(lambda parts: "/".join(parts) + ".jpg")


def understood(names, sheet=None):
    return files_by_key(batch_named(names, sheet))


def test_storks_planes_are_one_embryo(data):
    embryos = read_batch([data / "stork"]).embryos
    assert [len(embryo.pictures) for embryo in embryos] == [7] * 14
    assert Counter(embryo.facts["quality"] for embryo in embryos) == {"good": 7, "poor": 7}
    assert {embryo.key.cohort for embryo in embryos} == {Key()}


@pytest.mark.parametrize(
    ("names", "keys"),
    [
        (["0001_01.png", "0001_02.png"], ["||0001_01", "||0001_02"]),
        (["IMG_0.jpg", "IMG_15.jpg"], ["||IMG_0", "||IMG_15"]),
        (["a_-15.jpg", "a_0.jpg", "a_15.jpg"], ["||a"]),
        (["e1_F0.jpg", "e1_F-15.jpg"], ["||e1"]),
        (["e1_pn.jpg", "e1_blastocyst.jpg", "e1_day6.jpg"], ["||e1"]),
        (["x/e1/pn.jpg", "x/e1/morula.jpg", "x/e2/pn.jpg"], ["||e1", "||e2"]),
        (["D3_01.jpg", "D5_01.jpg", "2cells.jpg"], ["||01", "||2cells"]),
        (["a.jpg", "a.png"], ["||a.jpg", "||a.png"]),
        (["good/1.jpg", "poor/1.jpg"], ["||good/1", "||poor/1"]),
        (["in/May/1.jpg", "in/June/1.jpg"], ["|June|1", "|May|1"]),
        (["P01/C1/1.jpg", "P02/C1/1.jpg"], ["P01|C1|1", "P02|C1|1"]),
        (["P7_C2_E3.jpg"], ["P7|C2|P7_C2_E3"]),
        (["d/S1_WELL1_RUN5.jpg", "d/S1_WELL2_RUN5.jpg"], ["|S1|S1_WELL1", "|S1|S1_WELL2"]),
    ],
)
def test_names_suggest_embryos(names, keys):
    assert list(understood(names)) == keys


@given(st.sets(PATHS, min_size=1))
def test_every_file_goes_to_exactly_one_embryo(names):
    embryos = batch_named(names).embryos
    placed = [picture.file.name for embryo in embryos for picture in embryo.pictures]
    assert sorted(placed) == sorted(names)
    assert len({embryo.key.folded for embryo in embryos}) == len(embryos)


@pytest.mark.parametrize("image", ["A 1.JPG", "a 1", "x/a 1.jpg", r"C:\lab\x\a 1.jpg"])
def test_a_sheet_names_a_file_in_any_spelling(image):
    assert understood(["x/a 1.jpg"], f"cycle,embryo,image\nC,7,{image}") == {"|C|7": ["x/a 1.jpg"]}


@pytest.mark.parametrize(
    "sheet", ["cycle,embryo\nC1,1\nC2,1", "cycle,embryo,image\nC1,1,1.jpg\nC2,1,1.jpg"]
)
def test_embryo_1_of_two_cycles_is_two_embryos(sheet):
    files = understood(["C1/1.jpg", "C2/1.jpg"], sheet)
    assert files == {"|C1|1": ["C1/1.jpg"], "|C2|1": ["C2/1.jpg"]}


def test_other_moments_follow_the_picture_that_a_row_names():
    files = understood(["a_pn.jpg", "a_day5.jpg"], "embryo,image\n7,a_pn.jpg")
    assert files == {"||7": ["a_pn.jpg", "a_day5.jpg"]}


def test_an_embryos_day_is_that_of_its_blastocyst():
    sheet = "embryo,image,moment,day\n7,x.jpg,pn,1\n7,y.jpg,blastocyst,6"
    (embryo,) = batch_named(["x.jpg", "y.jpg"], sheet).embryos
    assert embryo.facts == {"day": 6}
    assert [picture.moment for picture in embryo.pictures] == [Moment.PN, Moment.BLASTOCYST]


def test_slide_and_well_find_an_incubators_frame():
    name = "D2024.10.20_S01055_I4778_P_WELL06_RUN141.JPG"
    sheet = "Patient ID,Slide ID,Well\n007,D2024.10.20_S01055_I4778_P,6"
    assert understood([name], sheet) == {"007|D2024.10.20_S01055_I4778_P|6": [name]}


@pytest.mark.parametrize(
    ("names", "sheet", "candidates"),
    [
        (["a/1.jpg", "b/1.jpg"], "embryo,image\n7,1.jpg", ["a/1.jpg", "b/1.jpg"]),
        (["1.jpg"], "cycle,embryo\nA,1\nB,1", ["cycle A", "cycle B"]),
        (["1.jpg"], "cycle,embryo,image\nA,1,a/1.jpg\nB,1,b/1.jpg", ["cycle A", "cycle B"]),
        (["x.jpg", "y.jpg"], "embryo,image\n1,x.jpg\n1,y.jpg", ["x.jpg", "y.jpg"]),
    ],
)
def test_an_ambiguous_match_names_its_candidates(names, sheet, candidates):
    (message,) = batch_named(names, sheet).ambiguities
    assert all(candidate in message for candidate in candidates)


@pytest.mark.parametrize("sheet", ["patient,embryo\nP2,1", "patient,embryo,image\nP2,1,P2/1.jpg"])
def test_another_patients_file_is_not_taken(sheet):
    assert understood(["P1/1.jpg"], sheet) == {"P2||1": [], "P1||1": ["P1/1.jpg"]}


def test_two_ages_for_one_cycle_leave_it_none():
    batch = batch_named([], "cycle,embryo,age\nA,1,30\nA,2,31\nB,1,32\nB,2,")
    assert [embryo.facts.get("age") for embryo in batch.embryos] == [None, None, 32, 32]
    assert "30 (sheet.csv, row 2) and 31 (sheet.csv, row 3)" in batch.problems[0]
