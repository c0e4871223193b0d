"""A model beside another tool's score, in subgroups, and on the latest transfers."""

import json
import subprocess
import sys
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, roc_auc_score

import embryo_core
from embryo_core.records.left_out import LeftOut
from embryo_core.records.roles import OWNER
from embryo_core.reports import tested, usefulness
from embryo_core.reports.figures import curves, high_quality, performance
from embryo_core.reports.model_report.page import model_report
from embryo_core.services import erasure, evaluations, registry, reporting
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


def test_the_command_gives_the_figures_on_a_subgroup_and_against_a_column(lab):
    table = judged(lab).table
    day_5 = table[table["day"] == "5"]
    options = ["--against", "paid TOOL", "--only", "day 5"]
    values = json.loads(embryo("evaluate", "m", "--json", *options).stdout)
    assert values == embryo_core.evaluate("m", against="Paid tool", only=["Day: 5"])
    ours, theirs = (roc_auc_score(day_5["label"], day_5[name]) for name in ("clinical", TOOL))
    (against,) = values["against"]
    assert values["n"] == values["slots"]["clinical"]["n"] == 80 and against["p"] < 0.01
    assert [values["roc_auc"], against["roc_auc"], against["model_leads_by"]] == pytest.approx(
        [ours, theirs, ours - theirs], abs=1e-4
    )
    assert values["sibling_order"] is None
    assert sum(group["n"] for group in values["subgroups"]) == 80

    printed = embryo("evaluate", "m", "--against", "paid tool, lower is better").stdout
    assert 'against "Paid tool, lower is better": AUC 0.0' in printed
    names = ("sibling_order: 0.", "calibration_slope", "net_benefit at 20%", 'subgroup "Day: 6"')
    assert all(name in printed for name in names)


@pytest.mark.parametrize("mistake", [{"against": "live_birth"}, {"only": "day 7"}])
def test_a_mistaken_column_or_subgroup_lists_the_choices_and_stores_nothing(lab, mistake):
    with pytest.raises(embryo_core.UserError, match=r"There are: .*(Paid tool|Day: 5)"):
        embryo_core.evaluate("clinical-estimate", "d", **mistake)
    assert evaluations.evaluated_on(lab, "clinical-estimate") == []


def test_evaluating_out_of_fold_loads_no_slow_library():
    code = "import sys, embryo_core; embryo_core.evaluate('clinical-estimate'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"torch", "sklearn", "scipy", "plotly.basedatatypes"}.isdisjoint(loaded)


def test_the_rows_of_a_confusion_table_and_of_high_quality_give_their_plots_again(workspace):
    bundle = registry.find(workspace, "bovine-quality")
    head = bundle.card.head("iets")
    calls = pd.DataFrame(performance.case_rows(head.slot, head.classes, head.figures))
    assert confusion_matrix(calls["true"], calls["called"]).tolist() == head.figures.confusion

    own = evaluations.out_of_fold(workspace, OWNER, bundle)
    embryos = tested.Tested.of(evaluations.judged(workspace, OWNER, bundle, own))
    group = pd.DataFrame(high_quality.embryo_rows(embryos, 0.3)).query("high_quality == 1")
    (plotted,) = high_quality.aucs(embryos, 0.3).rows
    assert plotted["roc_auc"] == pytest.approx(roc_auc_score(group["label"], group["blastocyst"]))


def test_the_rows_to_download_hold_no_id(lab):
    embryos = judged(lab)
    rows = embryos.embryo_rows([TOOL])
    assert len(rows) == 160 and {row["patient"] for row in rows} == set(range(1, 81))
    assert max(row[TOOL] for row in rows) == 1 and {"embryo", "Column: Dish code"}.isdisjoint(
        rows[0]
    )
    assert TOOL not in embryos.embryo_rows()[0]


def test_a_split_by_date_tests_only_on_what_came_later(lab):
    tested_ids = set(judged(lab, by_date=True).table.index)
    days = {each.id: each.transfer.date for each in stored(lab).values()}
    assert len(tested_ids) == 32
    assert min(days[id_] for id_ in tested_ids) > max(days[id_] for id_ in days.keys() - tested_ids)


def test_a_split_by_date_does_not_test_on_the_failures_of_those_who_came_back(lab):
    returns = [f"P{number},2,1,35,2021-01-01,yes" for number in range(20)]
    store(lab, [], "\n".join(["patient,cycle,embryo,age,transfer_date,live_birth", *returns]))
    tested_ids = set(judged(lab, by_date=True).table.index)
    patients = {each.key.patient_id for each in stored(lab).values() if each.id in tested_ids}
    assert patients == {f"P{number}" for number in range(62, 80)}
    assert registry.find(lab, "m").card.left_out == {
        LeftOut.FOR_TRAINING: 124,
        LeftOut.CAME_BACK: 20,
    }


def test_after_an_erasure_the_headline_is_of_the_embryos_that_are_left(lab):
    judged(lab)
    erasure.erase(lab, OWNER, stored(lab)["P1|1|0"].cohort)
    table = evaluations.prediction_table(lab, OWNER, Trial("m"))
    values = embryo_core.evaluate("m")
    assert (values["n"], values["excluded"]) == (158, {"erased since": 2})
    assert values["roc_auc"] == pytest.approx(
        roc_auc_score(table["label"], table["clinical"]), abs=1e-4
    )


def test_a_column_that_few_embryos_have_is_no_rival(lab):
    store(lab, [], "patient,cycle,embryo,New tool\nP1,1,0,1\nP2,1,0,2\nP3,1,0,3", column="own")
    assert "Column: New tool" not in judged(lab).rival_columns
    with pytest.raises(embryo_core.UserError, match="it takes 5 of each outcome"):
        embryo_core.evaluate("m", against="New tool")


def test_the_command_writes_a_report_with_the_flow_the_cases_and_no_id(lab, tmp_path):
    store(lab, [], "patient,cycle,embryo,age,gardner\nNEVER,1,1,30,4AA")
    train(lab, "d", recipe="clinical", factors=["Paid tool"])
    embryo("report", "m", "--against", "paid tool", cwd=tmp_path)
    written = (tmp_path / "m-report.html").read_text("utf-8")
    body = written[written.index("<h1>") :]
    assert "<td>Left out: never transferred</td><td>1</td>" in body
    assert "<td>In all</td><td>161</td>" in body and f"<td>{TOOL}</td>" in body
    assert "<td>Paid tool, mean (SD)</td>" in body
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
