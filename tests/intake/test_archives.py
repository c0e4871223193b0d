import unicodedata

import pytest

from embryo_core.common import limits
from embryo_core.common.files import File
from embryo_core.intake.archives import unpack
from tests.helpers import zipped


def archive_of(*names):
    return zipped(dict.fromkeys(names, b"x"))


def names_and_problems(archive):
    problems = []
    files = unpack([File.in_memory("day.zip", archive)], problems)
    return [file.name for file in files], problems


def test_clutter_is_skipped():
    archive = archive_of("a.jpg", "__MACOSX/._a.jpg", ".DS_Store", "x/Thumbs.db")
    assert names_and_problems(archive) == (["day/a.jpg"], [])


def test_names_in_any_script_are_kept():
    archive = archive_of("胚1.jpg", unicodedata.normalize("NFD", "é.jpg"))
    assert names_and_problems(archive) == (["day/é.jpg", "day/胚1.jpg"], [])


def test_an_entry_cannot_name_a_place_outside():
    archive = archive_of("../../a.jpg", "/b.jpg")
    assert names_and_problems(archive) == (["day/a.jpg", "day/b.jpg"], [])


def test_an_archive_named_after_its_folder_does_not_double_it():
    assert names_and_problems(archive_of("day/a.jpg")) == (["day/a.jpg"], [])


@pytest.mark.parametrize(
    ("make_archive", "cause"),
    [
        (lambda: b"not a zip", "damaged"),
        (lambda: zipped({"a.zip": zipped({"b.zip": archive_of("c.jpg")})}), "nested"),
        (lambda: zipped({"a.jpg": bytes(60 * limits.MEGABYTE)}), "times its size"),
    ],
)
def test_a_bad_archive_is_reported(make_archive, cause):
    names, (problem,) = names_and_problems(make_archive())
    assert not names
    assert cause in problem


def test_too_many_entries_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_ENTRIES", 2)
    _, (problem,) = names_and_problems(archive_of("a", "b", "c"))
    assert "more than 2 files" in problem
