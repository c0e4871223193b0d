"""Pictures from tests/cases, through the real command."""

import pytest

from tests.helpers import ROOT, embryo, rows

pytestmark = pytest.mark.slow


def output_for(case, *arguments):
    return rows(embryo(*arguments, cwd=ROOT / "tests/cases" / case).stdout)


def scores_for(case, *folders):
    return [float(row["score_blastocyst"]) for row in output_for(case, "score", *folders)]


def are_alike_and_good(scores):
    """Each case shows one good blastocyst. Read wrongly, it scores far lower or not at all."""
    return min(scores) > 0.65 and max(scores) - min(scores) < 0.05


def test_the_middle_of_declared_planes_is_scored():
    scores = scores_for("tiff-z-stack-21", "planes19", "planes21")
    assert len(scores) == 2 and are_alike_and_good(scores)


def test_ten_and_twelve_bit_colour_score_like_grey():
    scores = scores_for("tiff-12-bit-colour", "pics")
    assert len(scores) == 3 and are_alike_and_good(scores)


def test_white_is_zero_scores_like_the_plain_picture():
    scores = scores_for("tiff-16-bit-white-is-zero", "pics")
    assert len(scores) == 2 and are_alike_and_good(scores)


def test_a_hyperstack_keeps_the_clock_of_its_times():
    files = ("one_plane.ome.tif", "three_planes.ome.tif")
    events = output_for("tiff-hyperstack", "moments", *files, "--start", 14, "--interval", 120)
    assert [float(row["hours"]) for row in events if row["event"] == "t2"] == [26, 26]


def test_a_phones_pictures_are_all_scored():
    assert [row["status"] for row in output_for("phone-heic", "score", "pics")] == ["ok"] * 4


def test_several_embryos_in_a_drop_are_flagged():
    results = output_for("several-embryos-in-drop", "score", "pics")
    assert ["second embryo" in row["reason"] for row in results] == [True] * 4
