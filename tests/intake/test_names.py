"""What a lab says of its files' names, and pictures that only their pixels give away."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from embryo_core.common.errors import UserError
from embryo_core.intake.matching.patterns import NamePattern, Role, parts_of, pattern_of
from embryo_core.intake.media.pictures import decode
from embryo_core.records.profile import Lesson, Profile, Topic
from embryo_core.records.questions import Questions
from tests.helpers import batch_of, drawn, frames_of, write_video
from tests.intake.reading import batch_named, files_by_key


def taught(example, roles, names, sheet=None):
    """`roles` has a role, or a dash, for each of the example's parts."""
    marked = [None if role == "-" else Role(role) for role in roles.split()]
    questions = Questions(told=Profile([pattern_of(example, marked).lesson]))
    return batch_of(dict.fromkeys(names, b""), sheet, questions)


@pytest.mark.parametrize(
    ("example", "roles", "name", "key"),
    [
        (
            "20260102_4471_W03_0001.jpg",
            "- patient embryo -",
            "20260103_988_W12_0417.JPG",
            "988||12",
        ),
        ("Lee 4471-2 B3.jpg", "- patient cycle embryo", "Okafor 12-1 A1.png", "12|1|A1"),
        ("2026-0042_3.jpg", "patient patient embryo", "2027-0001_11.jpg", "2027-0001||11"),
        ("K12C3E4.jpg", "patient cycle embryo", "K7C10E12.jpg", "K7|C10|12"),
        ("in/Lee/3.jpg", "- patient embryo", "Tuesday/Côté/5_day6.jpg", "Côté||5"),
        ("Lee_3.jpg", "patient embryo", "IMG_0412.jpg", "||IMG_0412"),
        ("Lee_3.jpg", "patient embryo", "van Dijk-Smit_1.jpg", "van Dijk-Smit||1"),
        ("Lee_3.jpg", "patient embryo", "E104471_1.jpg", "E104471||1"),
        ("Lee_3.jpg", "patient embryo", "embryo_1.jpg", "||embryo_1"),
        ("Lee #3.jpg", "patient embryo", "Okafor #12.jpg", "Okafor||12"),
        ("4471_3.jpg", "patient embryo", "P7/1_1.jpg", "P7||1_1"),
        ("4471_3.jpg", "patient embryo", "20260106_101530.jpg", "||20260106_101530"),
        ("4471_2_3.jpg", "patient cycle embryo", "P01_E3_day5.jpg", "P01||P01_E3"),
    ],
)
def test_parts_that_are_marked_on_one_name_are_read_in_others(example, roles, name, key):
    assert list(files_by_key(taught(example, roles, [name]))) == [key]


def test_marked_days_and_planes_make_one_embryo_of_several_files():
    names = ["7_3_T5_F-15.jpg", "7_3_T5_F0.jpg", "7_3_T3_F0.jpg"]
    (embryo,) = taught(names[0], "patient embryo day plane", names).embryos
    assert {(each.day, each.plane) for each in embryo.pictures} == {(5, -15), (5, 0), (3, 0)}


def test_marked_frames_make_a_time_lapse_for_each_well():
    names = [f"{frame}_77_{well}.jpg" for frame in range(1, 11) for well in (1, 2)]
    embryos = taught(names[0], "frame patient embryo", names).embryos
    assert [len(embryo.time_lapse.frames) for embryo in embryos] == [10, 10]


def test_marked_names_find_their_rows():
    sheet = "patient,cycle,embryo\n4471,2,3\n988,1,3"
    batch = taught(
        "0101_4471_3.jpg", "- patient embryo", ["0101_4471_3.jpg", "0101_988_3.jpg"], sheet
    )
    assert files_by_key(batch) == {"4471|2|3": ["0101_4471_3.jpg"], "988|1|3": ["0101_988_3.jpg"]}


def test_no_name_from_the_example_is_kept_in_the_pattern():
    assert "Lee" not in str(pattern_of("Lee_4471_3.jpg", [None, Role.PATIENT, Role.EMBRYO]).lesson)


@given(st.text("ab12_ -./éFz+#*{", min_size=1, max_size=14), st.data())
def test_a_pattern_fits_its_own_example(stem, data):
    name = f"x{stem}x.jpg"
    some_roles = st.sampled_from([None, Role.PATIENT, Role.CYCLE, Role.EMBRYO])
    roles = [Role.PATIENT, *(data.draw(some_roles) for _ in parts_of(name)[1:])]
    assert set(pattern_of(name, roles).read(name.removesuffix(".jpg"))) == set(roles) - {None}


@pytest.mark.parametrize("pattern", ["", "*_#", "{dish}_{embryo}", "*_{plane}", "{embryo}_" * 40])
def test_a_pattern_that_says_nothing_or_too_much_is_refused(pattern):
    with pytest.raises(UserError):
        NamePattern(pattern)


@pytest.mark.parametrize("name", ["D3_7.jpg", "day 3 - 7.jpg", "Day3_7_F15.jpg", "P1_D3_E7.jpg"])
def test_a_day_is_read_wherever_it_stands(name):
    (embryo,) = batch_named([name]).embryos
    assert (embryo.key.folded.embryo_id, embryo.pictures[0].day) == ("7", 3)


def test_a_row_may_still_give_the_whole_name():
    batch = batch_named(["D3_1.jpg", "D5_1.jpg"], "embryo\nD3_1\nD5_1")
    assert files_by_key(batch) == {"||D3_1": ["D3_1.jpg"], "||D5_1": ["D5_1.jpg"]}


def test_time_points_with_planes_are_one_time_lapse():
    names = [f"a_t{time:03}_z{plane}.jpg" for time in range(240, 250) for plane in (0, 1)]
    (embryo,) = batch_named(names).settled().embryos
    assert [frame.number for frame in embryo.time_lapse.frames] == list(range(240, 250))


def test_a_few_time_points_are_asked_about():
    (question,) = batch_named(["a_t1.jpg", "a_t2.jpg"]).questions.unanswered
    assert question.topic == "series"


def numbered(paths, name):
    return {name.format(number): path.read_bytes() for number, path in enumerate(paths, 1)}


def planes_of(data, position):
    embryo = sorted((data / "stork/train").rglob("*_0_*.jpg"))[position]
    planes = embryo.parent.glob(embryo.name.replace("_0_", "_*_"))
    return sorted(planes, key=lambda path: int(path.stem.split("_")[-2]))


def test_frames_under_a_cameras_names_are_asked_about(data):
    files = numbered(frames_of(data / "nantes/embryo_dataset/AA83-7")[100:130], "cap/{:04}.jpg")
    assert batch_of(files).questions.unanswered[0].topic == "series"
    (embryo,) = batch_of(files, None, Questions({"series": "frames"})).settled().embryos
    assert (embryo.key.embryo_id, len(embryo.time_lapse.frames)) == ("cap", 30)


def test_planes_are_asked_about_once_and_the_middle_one_is_scored(data):
    files = numbered(planes_of(data, 0), "s1_{}.jpg") | numbered(planes_of(data, 1), "s2_{}.jpg")
    assert len(batch_of(files).questions.unanswered) == 1
    embryos = batch_of(files, None, Questions({"series": "planes"})).embryos
    assert [e.pictures_of("blastocyst")[0].file.name for e in embryos] == ["s1_4.jpg", "s2_4.jpg"]


def test_that_answer_does_not_merge_different_embryos_with_such_names(data):
    files = numbered(sorted((data / "stork_a/images").iterdir()), "s1_{}.jpg")
    assert len(batch_of(files, None, Questions({"series": "planes"})).embryos) == 18


def test_copies_of_one_picture_are_no_series():
    assert len(batch_of({f"{n}.jpg": drawn(1) for n in range(9)}).settled().embryos) == 9


@pytest.mark.parametrize(("count", "is_kept"), [(20, False), (130, True)])
def test_a_video_under_a_photographs_name_is_no_second_embryo(tmp_path, count, is_kept):
    clip = write_video(tmp_path / "clip.mov", [decode(drawn(1))[:64, :64]] * count).read_bytes()
    (embryo,) = batch_of({"IMG_1.JPG": drawn(1), "IMG_1.MOV": clip}).embryos
    assert (len(embryo.pictures), bool(embryo.time_lapse)) == (1, is_kept)


def test_a_file_that_names_its_patient_is_no_other_patients():
    batch = taught("4471_3.jpg", "patient embryo", ["0988_3.jpg"], "patient,embryo\n4471,3\n988,3")
    assert files_by_key(batch) == {"4471||3": [], "988||3": ["0988_3.jpg"]}


def test_two_files_of_one_moment_with_no_cycle_may_be_of_two_cycles():
    names = ["20260105_4471_1.jpg", "20260420_4471_1.jpg"]
    assert taught(names[0], "- patient embryo", names).questions.unanswered[0].topic == "series"


def test_a_camera_that_counts_on_through_two_embryos_does_not_merge_them(data):
    files = numbered(planes_of(data, 0) + planes_of(data, 1), "IMG_{:04}.jpg")
    (question,) = batch_of(files, None, Questions({"series": "planes"})).questions.unanswered
    embryos = batch_of(files, None, Questions({"series": "planes", question.id: "embryos"})).embryos
    assert [(each.key.embryo_id, len(each.pictures)) for each in embryos] == [
        ("IMG_0001", 7),
        ("IMG_0008", 7),
    ]


def test_an_answer_about_time_points_is_not_kept_for_pictures_that_are_unalike():
    asked = Questions(profile=Profile([Lesson(Topic.SERIES, "*_t#", "frames")]))
    assert batch_of(["Lee_T1.jpg", "Lee_T2.jpg"], None, asked).questions.unanswered


def test_a_row_that_names_a_heic_finds_its_copy():
    batch = batch_named(["IMG_1.HEIC", "IMG_1.jpg"], "embryo,image\n7,IMG_1.HEIC")
    assert files_by_key(batch) == {"||7": ["IMG_1.jpg"]}
