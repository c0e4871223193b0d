import json
import os
import subprocess
import sys

import pytest

from tests.helpers import drawn, embryo, rows, zipped


def test_score_ranks_real_pictures_stores_nothing_and_loads_neither_torch_nor_streamlit(data, home):
    done = embryo("score", data / "stork", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    table = rows(done.stdout)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert list(table[0])[:6] == ["cycle_id", "embryo_id", "file", "status", "rank", "score"]
    assert [(int(row["rank"]), "good" in row["file"]) for row in table] == [
        (n, n <= 7) for n in range(1, 15)
    ]
    assert "onnxruntime" in loaded and not home.exists()
    # A first export happens in a child process, whose imports are listed too.
    again = embryo(
        "score", data / "stork/test", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    ).stderr
    assert {line.rpartition("|")[2].strip() for line in again.splitlines()}.isdisjoint(
        {"torch", "streamlit", "pandas"}
    )


def test_bad_files_and_cells_are_reported_and_the_rest_is_done(tmp_path):
    (tmp_path / "b.zip").write_bytes(
        zipped({"胚1.jpg": drawn(1), "2.jpg": b"broken", "notes.docx": b""})
    )
    (tmp_path / "s.csv").write_text("embryo,age\n胚1,350\n2,30\n3,30", encoding="utf-8")
    done = embryo("score", tmp_path / "b.zip", "--sheet", tmp_path / "s.csv")
    assert {row["embryo_id"]: row["rank"] for row in rows(done.stdout)} == {
        "胚1": "1",
        "2": "",
        "3": "",
    }
    assert all(part in done.stderr for part in ("350", "notes.docx", "embryo 2"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["score", "nowhere"], "nowhere"),
        (["score", ".", "--model", "none"], "human-morphology"),
        (["score", ".", "--species", "cat"], "human or bovine"),
        (["score", ".", "--sheet", "both.csv"], "a/1.jpg, "),
        (["export", "--dataset", "none"], "no dataset"),
        (["train", "magic", "--dataset", "d", "--name", "m"], "viability"),
        (["serve", "--host", "0.0.0.0"], "add an account"),
        (["restore", "both.csv"], "not a readable backup"),
    ],
)
def test_a_mistake_is_one_message_and_status_2(tmp_path, arguments, cause):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "1.jpg").touch()
    (tmp_path / "both.csv").write_text("image\n1.jpg")
    done = embryo(*arguments, status=2, cwd=tmp_path)
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)
    assert cause in done.stderr


@pytest.mark.slow
def test_import_train_evaluate_activate_and_score(data, tmp_path):
    embryo(
        "import",
        data / "bovine/images",
        "--sheet",
        data / "bovine/labels.csv",
        "--species",
        "bovine",
        "--dataset",
        "b",
    )
    grades = ["--target", "grade_modal", "--positive", "1", "--negative", "3"]
    embryo(
        "train", "viability", "--dataset", "b", *grades, "--name", "m", "--backbone", "mobilenetv2"
    )
    report = json.loads(embryo("evaluate", "m", "--json").stdout)
    assert report["n"] == 306 and report["roc_auc_ci"][0] > 0.8
    assert {"roc_auc", "accuracy", "balanced_accuracy", "brier", "hqb_threshold"} <= report.keys()
    assert report["comparisons"]["background"]["roc_auc"] > 0.6
    embryo("models", "export", "m", tmp_path / "m.zip")
    embryo("models", "import", tmp_path / "m.zip", "--name", "copy")
    assert "has learned from them all" in embryo("models", "activate", "copy").stderr
    active_for = {row["name"]: row["active_for"] for row in rows(embryo("models", "list").stdout)}
    assert active_for["copy"] == "blastocyst"
    (scored,) = rows(embryo("score", data / "bovine/images/blq1.jpg", "--model", "m").stdout)
    assert scored["model"] == "m"


@pytest.mark.slow
def test_an_export_imports_again_unchanged(data, tmp_path):
    embryo(
        "import",
        data / "stork_a/images",
        "--sheet",
        data / "stork_a/test-samples.xlsx",
        "--dataset",
        "a",
    )
    (tmp_path / "a.csv").write_text(
        first := embryo("export", "--dataset", "a").stdout, encoding="utf-8"
    )
    again = embryo("import", "--sheet", tmp_path / "a.csv", "--dataset", "a")
    unused, added = again.stderr.splitlines()
    assert '"Blastocyst Score"' in unused
    assert added == "Added 0 embryos to a, with 0 changes to stored ones."
    assert embryo("export", "--dataset", "a").stdout == first
    assert len(rows(embryo("score", "--dataset", "a").stdout)) == 18


def test_the_clock_is_read_from_the_stamps(data):
    table = rows(embryo("moments", data / "hour_stamp", "--clock").stdout)
    assert [row["hours"] for row in table] == ["32.0", "32.2", "35.0", "35.2", "48.3", "48.4"]


@pytest.mark.skipif(sys.platform != "linux", reason="It needs Linux's limits.")
@pytest.mark.slow
def test_oversized_input_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    import resource

    from PIL import Image

    Image.new("1", (30_000, 30_000)).save(tmp_path / "pixels.png")
    (tmp_path / "swells.zip").write_bytes(zipped({"a.jpg": bytes(300_000_000)}))
    with (tmp_path / "large.jpg").open("wb") as file:
        file.truncate(5_000_000_000)

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    (tmp_path / "warm.jpg").write_bytes(drawn(1))
    embryo("score", tmp_path / "warm.jpg")
    done = embryo("score", tmp_path, preexec_fn=cap)
    assert all(
        cause in done.stderr for cause in ("pixels.", "times its size", "larger than 200 MB")
    )


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, embryo_core; print(sorted({'numpy', 'pandas', 'torch'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
