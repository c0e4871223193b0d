"""A model beside another tool's score, in subgroups, and on the latest transfers."""

from datetime import date, timedelta

import numpy as np
import pytest

from embryo_core.records.roles import OWNER
from embryo_core.reports import tested, usefulness
from embryo_core.reports.figures import curves
from embryo_core.reports.model_report.page import model_report
from embryo_core.services import evaluations, registry, reporting
from embryo_core.storage.predictions import Trial
from tests.helpers import embryo, store, stored, train

FIRST_DAY = date(2020, 1, 1)
TOOL = "Column: Paid tool"


@pytest.fixture
def lab(workspace):
    """Another tool knows the outcome well, and writes a decimal comma."""
    rng = np.random.default_rng(0)
    lines = ["patient;cycle;embryo;age;day;gardner;transfer_date;live_birth;Paid tool;Dish code"]
    for number in range(160):
        born, day = rng.random() < 0.4, FIRST_DAY + timedelta(days=number)
        tool = f"{rng.normal(5 + 3 * born):.2f}".replace(".", ",")
        facts = [30 + number // 2 % 10, 5 + number % 2, rng.choice(["4AA", "3BC"]), day]
        row = [
            f"P{number // 2}",
            1,
            number % 2,
            *facts,
            "yes" if born else "no",
            tool,
            7770000 + number,
        ]
        lines.append(";".join(map(str, row)))
    store(workspace, [], "\n".join(lines), column="own")
    return workspace


def judged(workspace, **settings):
    train(workspace, "d", recipe="clinical", **settings)
    return tested.Tested(evaluations.prediction_table(workspace, OWNER, Trial("m")), "all")


def test_a_column_of_scores_is_compared_by_a_paired_test_and_among_siblings(lab):
    embryos = judged(lab)
    (paired,) = curves.roc(embryos, "clinical", [TOOL]).paired_tests
    assert paired["roc_auc"] > 0.9 and paired["this_model_leads_by"] < 0 and paired["p"] < 0.01
    ours, theirs = usefulness.sibling_rows(embryos, ["clinical", TOOL])
    assert ours["low"] < 0.5 < ours["high"] and theirs["right_first"] > 0.9


def test_filters_widen_within_a_kind_and_narrow_across_kinds(lab):
    embryos = judged(lab)
    assert len(embryos.only(["Day: 5", "Day: 6"])) == 160
    assert len(embryos.only(["Day: 5", "Age under 35"])) == 40
    assert {row["n"] for row in usefulness.subgroup_rows(embryos, "clinical")} == {80, 48, 32}


def test_the_rows_to_download_hold_no_id(lab):
    rows = judged(lab).embryo_rows()
    assert len(rows) == 160 and {row["patient"] for row in rows} == set(range(1, 81))
    assert max(row["Column: Dish code"] for row in rows) == 1 and "embryo" not in rows[0]


def test_a_split_by_date_tests_only_on_what_came_later(lab):
    tested_ids = set(judged(lab, by_date=True).table.index)
    days = {each.id: each.transfer.date for each in stored(lab).values()}
    assert len(tested_ids) == 32
    assert min(days[id_] for id_ in tested_ids) > max(days[id_] for id_ in days.keys() - tested_ids)


def test_the_command_writes_a_report_with_the_flow_the_cases_and_no_id(lab, tmp_path):
    store(lab, [], "patient,cycle,embryo,age,gardner\nNEVER,1,1,30,4AA")
    train(lab, "d", recipe="clinical")
    embryo("report", "m", cwd=tmp_path)
    written = (tmp_path / "m-report.html").read_text("utf-8")
    body = written[written.index("<h1>") :]
    assert "<td>Left out: never transferred</td><td>1</td>" in body
    assert "<td>Age of egg provider, mean (SD)</td><td>34.5 (2.9)</td>" in body
    assert all(
        part in body for part in ("5-fold", "Calibration slope", "Net benefit", "Right first")
    )
    assert not any(part in body for part in ("NEVER", "7770001", "2020-0"))
    assert "Evaluate it first" in embryo("report", "m", "--dataset", "other", status=2).stderr


@pytest.mark.parametrize("starter", ["clinical-estimate", "human-morphology", "bovine-quality"])
def test_a_starter_has_a_report_too(workspace, starter):
    found = reporting.findings(workspace, OWNER, registry.find(workspace, starter), None)
    assert b"Calibration slope" in model_report(found)
