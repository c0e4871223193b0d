import openpyxl

from tests.helpers import embryo, rows


def test_a_folder_goes_in_and_its_changes_come_out(tmp_path):
    inbox, output = tmp_path / "inbox", tmp_path / "out.xlsx"
    inbox.mkdir()
    (inbox / "a.csv").write_text("patient,cycle,embryo,Note\nP1,1,1,=1+1")
    (inbox / "b.csv").write_text("patient,cycle,embryo,pgt\nP2,1,1,kaputt")
    said = embryo("watch", inbox, "--once").stderr
    assert "a.csv: added 1 embryo" in said and "kaputt" in said

    said = embryo("export", "--dataset", "Clinic", "--since", "2020-01-01", "--output", output)
    cells = list(openpyxl.load_workbook(output).active.rows)[1]
    assert (cells[0].value, cells[-1].value, cells[-1].data_type) == ("P1", "=1+1", "s")
    assert (said.stdout, output.stat().st_mode & 0o077) == ("", 0)
    since, ids = said.stderr.split()[-1], tmp_path / "ids.csv"
    assert not rows(embryo("export", "--dataset", "Clinic", "--since", since, "--ids", ids).stdout)
    assert [row["patient_id"] for row in rows(ids.read_text())] == ["P1"]

    before = output.read_bytes()
    bad = embryo("export", "--dataset", "Clinic", "--since", "May", "--output", output, status=2)
    assert "no date or time" in bad.stderr and output.read_bytes() == before
