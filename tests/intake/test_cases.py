"""Small files that are modelled on what labs really write, through the real command."""

import pytest

from tests.helpers import ROOT, embryo, rows

pytestmark = pytest.mark.slow

SPANISH = [
    *("--column", "Paciente=patient_id", "--column", "Ciclo=cycle_id"),
    *("--column", "Embrión=embryo_id", "--column", "Resultado PGT-A=pgt"),
    *("--column", "Destino=fate"),
]


def run(case, *arguments, status=0):
    return embryo(*arguments, status=status, cwd=ROOT / "tests/cases" / case)


def scored(case, *arguments):
    return {row["embryo_id"]: row for row in rows(run(case, "score", *arguments).stdout)}


def set_apart(ranking):
    return {
        name for name, row in ranking.items() if "Set apart" in row["reason"] and not row["rank"]
    }


def imported(case, column, *options, sheet="sheet.csv"):
    run(case, "import", "--sheet", sheet, "--dataset", "d", *options)
    return [row[column] for row in rows(run(case, "export", "--dataset", "d").stdout)]


def test_day_first_in_name():
    ranking = scored("day-first-in-name", "pics")
    in_order = [(row["day"], row["moment"], row["score_blastocyst"]) for row in ranking.values()]
    assert [row[:2] for row in in_order[:2]] == [("5", "blastocyst"), ("6", "blastocyst")]
    assert in_order[2:] == [("3", "four_cell", "")] * 2


def test_embryoviewer_pn_value():
    assert set_apart(scored("embryoviewer-pn-value", "pics", "--sheet", "sheet.xlsx")) == {"AA1"}


@pytest.mark.parametrize("folder", ["pics", "named"])
def test_embryoviewer_slide_id_per_well(folder):
    ranking = scored("embryoviewer-slide-id-per-well", folder, "--sheet", "sheet.xlsx")
    assert {row["cycle_id"] for row in ranking.values()} == {"D2020.01.01_S00001_I0001_P"}
    assert ranking.keys() == {"AA1", "AA2", "AA3"}
    assert all(row["score_blastocyst"] for row in ranking.values())
    assert [row["rank"] for row in ranking.values()] == ["1", "2", "3"]


def test_focus_suffix():
    assert set(scored("focus-suffix", "pics")) == {"sample1", "sample2"}


@pytest.mark.parametrize(
    ("case", "folder", "count"),
    [("frames-t-suffix", "e1", 1), ("pdb-frames-as-embryos", "frames", 2)],
)
def test_frames_are_time_lapses(case, folder, count):
    ranking = scored(case, folder)
    assert ["time-lapse" in row["reason"] for row in ranking.values()] == [True] * count


def test_grade_dialects():
    assert imported("grade-dialects", "gardner") == [
        *("4AB", "4AB", "4AB", "", "1", "1", "1", "4"),
        *("5-6AA", "4AA", "4AA", "4AB", "4AB", "", "4AB", "3BC+"),
    ]
    assert imported("grade-dialects", "te")[3] == "B"
    assert imported("grade-dialects", "Gardner grade not understood")[13] == "Morula"


@pytest.mark.parametrize(
    ("sheet", "embryos"), [("no_header.csv", ["0001_01", "0001_02"]), ("moments.csv", ["V1"])]
)
def test_headerless_and_emlife_tables(sheet, embryos):
    assert imported("headerless-and-emlife-tables", "embryo_id", sheet=sheet) == embryos


def test_iets_stage_quality():
    assert imported("iets-stage-quality", "iets", "--species", "bovine") == list("13121")


def test_a_falling_range_is_no_expansion():
    assert set(imported("iets-stage-quality", "expansion")) == {""}


def test_other_language_sheet():
    case, arguments = "other-language-sheet", ["pics", "--sheet", "sheet.csv"]
    assert "--column" in run(case, "score", *arguments, status=2).stderr
    done = run(case, "score", *arguments, *SPANISH)
    assert [(row["embryo_id"], row["rank"]) for row in rows(done.stdout)][2] == ("e1", "")
    assert '"Edad", "Día", "Calidad"' in done.stderr


def test_what_an_import_was_told_goes_to_another_lab_in_a_profile(tmp_path, monkeypatch):
    case, arguments = "other-language-sheet", ["pics", "--sheet", "sheet.csv"]
    values = ["--value", "Destino:Vitrificado=blank"]
    run(case, "import", *arguments, *SPANISH, *values, "--dataset", "d")
    assert set_apart(scored(case, *arguments)) == {"e1"}
    profile = tmp_path / "profile.json"
    profile.write_text(run(case, "profile", "export").stdout, "utf-8")
    monkeypatch.setenv("EMBRYO_HOME", str(tmp_path / "another"))
    assert imported(case, "fate", "--profile", profile) == ["discarded", "", ""]
    run(case, "score", *arguments, status=2)
    run(case, "profile", "import", profile)
    run(case, "profile", "forget", "column", "destino")
    assert "--column Destino=CHOICE" in run(case, "score", *arguments, status=2).stderr


def test_pgt_aneuploid_read_as_mosaic():
    case = "pgt-aneuploid-read-as-mosaic"
    assert set_apart(scored(case, "pics", "--sheet", "sheet.csv")) == {"e1", "e2", "e3", "e4"}
    assert imported(case, "pgt") == [*["aneuploid"] * 4, "euploid", "mosaic", "euploid"]


def test_pgt_header_not_recognised():
    assert set_apart(scored("pgt-header-not-recognised", "pics", "--sheet", "sheet.csv")) == {"e1"}


def test_pgt_wordings_refused():
    assert imported("pgt-wordings-refused", "pgt") == [
        *["euploid"] * 4,
        *["no_result"] * 3,
        *["aneuploid"] * 4,
        *("euploid", "aneuploid", "euploid", "untested"),
    ]


def test_research_workbook_headers():
    case, sheet = "research-workbook-headers", "sheet.xlsx"
    (message,) = run(
        case, "import", "--sheet", sheet, "--dataset", "d", status=2
    ).stderr.splitlines()
    assert "no column that names the embryo" in message
    assert "Sample #" in message
    named = ["--column", "Sample #=embryo_id"]
    assert imported(case, "Division", *named, sheet=sheet) == list("NNN")
    assert imported(case, "Division (2)", sheet=sheet) == list("NMP")


def test_sart_fair():
    assert imported("sart-fair", "quality") == ["good", "fair", "poor", "excellent"]
