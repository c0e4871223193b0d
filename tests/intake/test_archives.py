import io
import struct
import unicodedata
import zipfile
import zlib

import pytest

from embryo_core.common import limits
from embryo_core.common.files import File
from embryo_core.intake.archives import unpack
from tests.helpers import zipped


def archive_of(*names):
    return zipped(dict.fromkeys(names, b"x"))


def windows_archive(*entries):
    """Each entry is a name's bytes with no UTF-8 flag, and its extra fields."""
    file = io.BytesIO()
    stand_ins = [chr(ord("A") + index) * len(name) for index, (name, _) in enumerate(entries)]
    with zipfile.ZipFile(file, "w") as archive:
        for stand_in, (_, extra) in zip(stand_ins, entries, strict=True):
            entry = zipfile.ZipInfo(stand_in)
            entry.extra = extra
            archive.writestr(entry, stand_in[0].lower())
    data = file.getvalue()
    for stand_in, (name, _) in zip(stand_ins, entries, strict=True):
        data = data.replace(stand_in.encode(), name)
    return data


def unicode_path(plain_name, name):
    content = struct.pack("<BI", 1, zlib.crc32(plain_name)) + name
    return struct.pack("<HH", 0x7075, len(content)) + content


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


def test_the_unicode_path_keeps_two_folders_apart():
    lost = b"????/1.jpg"
    time_field = struct.pack("<HHB", 0x5455, 1, 0)
    archive = windows_archive(
        (lost, unicode_path(lost, "Анна/1.jpg".encode())),
        (lost, time_field + unicode_path(lost, "Вера/1.jpg".encode())),
    )
    files = unpack([File.in_memory("day.zip", archive)], [])
    contents = {file.name: file.read() for file in files}
    assert contents == {"day/Анна/1.jpg": b"a", "day/Вера/1.jpg": b"b"}


def test_a_unicode_path_from_before_a_renaming_is_ignored():
    archive = windows_archive((b"new.jpg", unicode_path(b"old.jpg", b"old.jpg")))
    assert names_and_problems(archive) == (["day/new.jpg"], [])


def test_utf_8_needs_no_flag():
    archive = windows_archive(("Анна/1.jpg".encode(), b""))
    assert names_and_problems(archive) == (["day/Анна/1.jpg"], [])


@pytest.mark.parametrize(
    ("code_page", "patients"),
    [
        ("cp866", ("Сомова", "Томова")),
        ("cp1251", ("Анна", "Вера")),
        ("cp932", ("山田圭子", "山田京子")),
    ],
)
def test_names_in_an_unknown_code_page_stay_apart(code_page, patients):
    entries = [(f"{name}/1.jpg".encode(code_page), b"") for name in patients]
    names, _ = names_and_problems(windows_archive(*entries))
    assert len({name.casefold().split("/")[1] for name in names}) == 2


@pytest.mark.parametrize(("code_page", "patient"), [("cp866", "Иванова Ю"), ("cp850", "Müller")])
def test_russian_and_western_windows_names_are_read(code_page, patient):
    (name,), _ = names_and_problems(windows_archive((f"{patient}/1.jpg".encode(code_page), b"")))
    assert patient in name


def test_files_whose_names_were_lost_alike_are_refused():
    names, (problem,) = names_and_problems(windows_archive(*[(b"????/1.jpg", b"")] * 2))
    assert not names
    assert "letters were lost" in problem


@pytest.mark.parametrize(("method", "name"), [(9, "Deflate64"), (98, "PPMd"), (77, "method 77")])
def test_a_method_that_cannot_be_read_is_named(method, name):
    archive = bytearray(archive_of("a.jpg"))
    struct.pack_into("<H", archive, archive.index(b"PK\1\2") + 10, method)
    names, (problem,) = names_and_problems(bytes(archive))
    assert not names
    assert name in problem
    assert "Unpack it first" in problem
