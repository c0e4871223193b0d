import time
from datetime import UTC, datetime

import pytest

from embryo_core.records.embryo import Key
from embryo_core.records.roles import OWNER
from embryo_core.services import (
    backups,
    correcting,
    editing,
    history,
    outcomes,
    restoring,
    time_lapses,
)
from embryo_core.services.exporting import export_dataset
from embryo_core.simulation import clinic, drawing
from embryo_core.storage.workspace import Workspace
from tests.helpers import confirm, drawn, last_act, store, store_embryos, stored

SHEET = """patient,cycle,embryo,age,fate,transfer_date,Note
P1,1,1,30,transferred,2026-01-05,
P1,1,2,30,transferred,2026-01-05,
P1,1,3,30,,,
P1,2,1,31,,,
P2,1,1,35,,,x
P2,1,2,35,,,"""


def moment():
    """Acts are timed to the millisecond."""
    time.sleep(0.002)
    return datetime.now(UTC)


def changed(workspace, since):
    rows = export_dataset(workspace, OWNER, "d", since=since).rows
    return {"|".join(row[name] for name in Key._fields) for row in rows}


def edit(key, **typed):
    return lambda workspace: editing.edit_facts(workspace, OWNER, stored(workspace)[key], typed)


def record_birth(workspace):
    embryos = stored(workspace)
    outcomes.record(workspace, OWNER, [embryos["P1|1|1"], embryos["P1|1|2"]], {"babies_born": 1})


@pytest.mark.parametrize(
    ("act", "expected"),
    [
        (edit("P1|1|3", gardner="4AA"), {"P1|1|3"}),
        (edit("P2|1|1", bmi="22"), {"P2|1|1", "P2|1|2"}),
        (record_birth, {"P1|1|1", "P1|1|2"}),
        (
            lambda w: store(w, {}, "patient,patient_name,cycle,embryo\nP2,Ann,1,1"),
            {"P2|1|1", "P2|1|2"},
        ),
        (lambda w: store(w, ["P1/C2/1.jpg"]), {"P1|2|1"}),
    ],
    ids=["embryo", "cycle", "outcome", "patient", "picture"],
)
def test_an_act_and_its_undoing_each_export_the_rows_that_they_change(workspace, act, expected):
    store(workspace, {}, SHEET)
    before = moment()
    assert changed(workspace, before) == set()
    act(workspace)
    assert changed(workspace, before) == expected
    between = moment()
    history.undo(workspace, OWNER, last_act(workspace))
    assert changed(workspace, between) == expected


def test_the_columns_are_the_whole_datasets_and_other_recordings_are_not_analysed(
    workspace, monkeypatch
):
    filmed = clinic.open_cohort("F", 1, seed=0)
    filmed[0].time_lapse = clinic.recording("f", drawing.Traits(1, drawing.TIMINGS, 0), [17, 18])
    store_embryos(workspace, filmed, find_events=False)
    store(workspace, {}, SHEET)
    since = moment()
    edit("P1|1|3", gardner="4AA")(workspace)
    analysed = []
    monkeypatch.setattr(time_lapses, "add_detected_events", lambda *given: analysed.append(given))
    columns = export_dataset(workspace, OWNER, "d", since=since).columns
    assert not analysed
    assert columns == export_dataset(workspace, OWNER, "d").columns
    assert "Note" in columns and analysed


def test_every_row_is_exported_after_a_restore(workspace, tmp_path):
    store(workspace, {}, SHEET)
    backups.back_up(workspace, OWNER, tmp_path / "backup.zip")
    since = moment()
    restoring.restore(tmp_path / "restored", OWNER, tmp_path / "backup.zip")
    with Workspace(tmp_path / "restored") as restored:
        assert len(changed(restored, since)) == 6
        assert not changed(restored, moment())


def test_a_cohort_with_no_ids_is_exported_when_it_gains_or_loses_its_uploads_name(workspace):
    store(workspace, {"1.jpg": drawn(1)})
    since = moment()
    store(workspace, {"1.jpg": drawn(2)})
    assert len(changed(workspace, since)) == 2
    since = moment()
    history.undo(workspace, OWNER, last_act(workspace))
    assert changed(workspace, since) == {"||1"}


def test_a_sheets_timing_is_not_exported_once_a_person_says_it_was_not_seen(workspace):
    (filmed,) = clinic.open_cohort("F", 1, seed=0)
    filmed.time_lapse = clinic.recording("f", drawing.Traits(1, drawing.TIMINGS, 0), [25, 26])
    filmed.facts |= {"tPNf": 25, "t2": 26}
    store_embryos(workspace, [filmed], find_events=False)
    confirm(workspace, *stored(workspace).values(), {"t2": None})
    (row,) = export_dataset(workspace, OWNER, "d").rows
    assert (row["tPNf"], row["t2"]) == (25, None)


def test_ids_that_went_out_of_use_are_told(workspace):
    store(workspace, {}, SHEET)
    since, embryos = moment(), stored(workspace)
    correcting.remove_embryo(workspace, OWNER, embryos["P1|1|3"])
    correcting.merge_embryos(workspace, OWNER, embryos["P2|1|2"], embryos["P2|1|1"])
    correcting.move_embryo(workspace, OWNER, embryos["P1|2|1"], Key("P3", "1", "1"))
    export = export_dataset(workspace, OWNER, "d", since=since)
    assert set(export.departures) == {
        (Key("P1", "1", "3"), None),
        (Key("P2", "1", "2"), Key("P2", "1", "1")),
        (Key("P1", "2", "1"), Key("P3", "1", "1")),
    }
    assert len(list(export.ids)) == 4
    assert changed(workspace, since) == {"P2|1|1", "P3|1|1"}
