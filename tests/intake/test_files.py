import unicodedata

import pytest

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.intake.files import find_files, unpack
from tests.helpers import zipped


def unpacked(content):
    problems = []
    return [file.name for file in unpack([File.in_memory("day.zip", content)], problems)], problems


def test_clutter_is_skipped_and_any_script_is_kept():
    decomposed = unicodedata.normalize("NFD", "é.jpg")
    names = ["胚1.jpg", decomposed, "__MACOSX/._a.jpg", ".DS_Store", "x/Thumbs.db"]
    assert unpacked(zipped(dict.fromkeys(names, b"x"))) == (["day/é.jpg", "day/胚1.jpg"], [])


def test_an_entry_cannot_name_a_place_outside():
    assert unpacked(zipped({"../../a.jpg": b"x", "/b.jpg": b"x"}))[0] == ["day/a.jpg", "day/b.jpg"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"not a zip", "damaged"),
        (lambda: zipped({"a.zip": zipped({"b.zip": zipped({"c.jpg": b"x"})})}), "nested"),
        (lambda: zipped({"a.jpg": bytes(60_000_000)}), "times its size"),
    ],
)
def test_a_bad_archive_is_reported(content, cause):
    names, problems = unpacked(content())
    assert not names
    assert cause in problems[0]


def test_too_many_entries_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_ENTRIES", 2)
    assert "more than 2 files" in unpacked(zipped(dict.fromkeys("abc", b"x")))[1][0]


def test_namesakes_from_two_folders_keep_their_folders(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "1.jpg").touch()
    assert [file.name for file in find_files(sorted(tmp_path.glob("*/1.jpg")))] == [
        "a/1.jpg",
        "b/1.jpg",
    ]


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(UserError, match="nowhere"):
        find_files([tmp_path / "nowhere"])
