import pytest

from embryo_core.common.errors import UserError
from embryo_core.intake.files import find_files


def test_namesakes_from_two_folders_keep_their_folders(tmp_path):
    paths = [tmp_path / "a/1.jpg", tmp_path / "b/1.jpg"]
    for path in paths:
        path.parent.mkdir()
        path.touch()
    assert [file.name for file in find_files(paths)] == ["a/1.jpg", "b/1.jpg"]


def test_a_file_given_alone_and_in_its_folder_is_listed_once(tmp_path):
    path = tmp_path / "1.jpg"
    path.touch()
    assert [file.name for file in find_files([tmp_path, path])] == [f"{tmp_path.name}/1.jpg"]


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(UserError, match="nowhere"):
        find_files([tmp_path / "nowhere"])
