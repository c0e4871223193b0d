"""Pictures from tests/cases, through the real command."""

import pytest

from tests.helpers import ROOT, embryo, rows

pytestmark = pytest.mark.slow


def output_for(case, *arguments):
    return rows(embryo(*arguments, cwd=ROOT / "tests/cases" / case).stdout)


def scores_for(case, *folders):
    return [float(row["score"]) for row in output_for(case, "score", *folders)]


def test_the_middle_of_declared_planes_is_scored():
    scores = scores_for("tiff-z-stack-21", "planes19", "planes21")
    assert scores == pytest.approx([0.83] * 2, abs=0.01)


def test_ten_and_twelve_bit_colour_score_like_grey():
    assert scores_for("tiff-12-bit-colour", "pics") == pytest.approx([0.8] * 3, abs=0.01)


def test_white_is_zero_scores_like_the_plain_picture():
    assert scores_for("tiff-16-bit-white-is-zero", "pics") == pytest.approx([0.8] * 2, abs=0.01)


def test_a_hyperstack_keeps_the_clock_of_its_times():
    files = ("one_plane.ome.tif", "three_planes.ome.tif")
    events = output_for("tiff-hyperstack", "moments", *files, "--start", 14, "--interval", 120)
    assert [float(row["hours"]) for row in events if row["event"] == "t2"] == [26, 26]


def test_a_phones_pictures_are_all_scored():
    assert [row["status"] for row in output_for("phone-heic", "score", "pics")] == ["ok"] * 4


def test_several_embryos_in_a_drop_are_flagged():
    results = output_for("several-embryos-in-drop", "score", "pics")
    assert ["second embryo" in row["reason"] for row in results] == [True] * 4
