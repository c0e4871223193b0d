import pytest

from embryo_core.intake.batches import read_batch
from embryo_core.records.words import Moment


def by_id(batch):
    return {embryo.key.embryo_id: embryo for embryo in batch.embryos}


@pytest.fixture(scope="module")
def kromp_outcomes(data):
    return read_batch([], data / "kromp/Clincial_annotations.csv")


def test_stork_a_imports_as_it_is(data):
    batch = read_batch([data / "stork_a/images"], data / "stork_a/test-samples.xlsx")
    pictured = {id_: embryo for id_, embryo in by_id(batch).items() if embryo.pictures}
    assert len(pictured) == 18
    assert not batch.problems
    expected = {"age": 45, "expansion": "2-3", "icm": "B-/C", "t2": 31.03}
    assert expected.items() <= pictured["image 10"].facts.items()


def test_nantes_imports_with_phases_and_hours(data):
    embryos = by_id(read_batch([data / "nantes"], archive_tables=True))
    assert len(embryos) == 12
    assert len(embryos["AAL839-6"].time_lapse.frames) == 430
    recording = embryos["AA83-7"].time_lapse
    assert len(recording.frames) == 285
    assert recording.hours_at(recording.events["t2"].frame) == 25.7


def test_kromps_transfers_all_have_an_outcome(kromp_outcomes):
    births = [embryo.facts["live_birth"] for embryo in by_id(kromp_outcomes).values()]
    assert (len(births), births.count("yes")) == (754, 234)


def test_kromps_codes_become_grades(kromp_outcomes):
    embryos = by_id(kromp_outcomes)
    assert {"expansion": "3", "icm": "A"}.items() <= embryos["0004_01"].facts.items()
    assert "icm" not in embryos["187_1"].facts


def test_kromps_amh_is_recovered_from_dates(kromp_outcomes):
    embryos = by_id(kromp_outcomes)
    assert embryos["187_1"].facts["amh_ng_ml"] == 1.26
    assert embryos["0002_01"].facts["amh_ng_ml"] == 10.9


def test_kromps_only_problems_are_dates_that_two_numbers_could_have_given(kromp_outcomes):
    assert kromp_outcomes.problems
    for problem in kromp_outcomes.problems:
        assert '"0' in problem
        assert "date" in problem


def test_kromps_three_tables_are_joined(data):
    embryos = read_batch([data / "kromp"], archive_tables=True).embryos
    # One table writes 0187_01.png as 187_1.png.
    assert len(embryos) == 2344
    assert sum("grade_source" in embryo.facts for embryo in embryos) == 300
    moments = [embryo.pictures[0].moment for embryo in embryos if embryo.pictures]
    assert moments == [Moment.BLASTOCYST, Moment.BLASTOCYST]
