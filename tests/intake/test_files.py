import os
import sys

import pytest

from embryo_core.common.errors import UserError
from embryo_core.intake.batches import read_batch
from embryo_core.intake.files import find_files
from tests.helpers import drawn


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


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems hold no such names.")
def test_folders_with_undecodable_names_stay_two_cohorts(tmp_path):
    for seed, name in enumerate(("Анна", "Вера")):
        folder = tmp_path / os.fsdecode(name.encode("cp1251"))
        folder.mkdir()
        (folder / f"{seed}.jpg").write_bytes(drawn(seed))
    first, second = read_batch([tmp_path]).embryos
    assert first.key.cycle_id != second.key.cycle_id
    assert (first.key.embryo_id, second.key.embryo_id) == ("0", "1")
