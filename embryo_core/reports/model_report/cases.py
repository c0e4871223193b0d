"""Who was judged: the flow of cases, their table, and what is missing of them."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean, stdev

from embryo_core.records.columns import COLUMNS, Facts, label, number
from embryo_core.reports.figures.performance import outcome_names
from embryo_core.reports.figures.style import Rows
from embryo_core.services import reporting
from embryo_core.services.reporting import RECORDED, Findings


def flow(findings: Findings) -> Rows:
    evaluation, figures = findings.evaluation, findings.figures
    names = outcome_names(evaluation.target)
    steps = {f"Left out: {why}": count for why, count in evaluation.excluded.items()}
    if not steps:
        # A card of bundle format 1 need not say.
        steps["Left out, as far as is recorded"] = 0
    if len(findings.table) > figures.n:
        steps["No score from the main model"] = len(findings.table) - figures.n
    steps = {"In all": sum(steps.values()) + figures.n} | steps
    steps |= {
        f"Judged, from {figures.patients:,} patients": figures.n,
        f"… {names.positive.lower()}": figures.positives,
        f"… {names.negative.lower()}": figures.n - figures.positives,
    }
    return [{"Step": step, "Embryos": f"{count:,}"} for step, count in steps.items()]


def described(findings: Findings) -> Rows:
    """A row for each measurement, and for each value of the others, by outcome."""
    main = findings.evaluation.main
    labels = findings.table.dropna(subset=[main])["label"] if main in findings.table else {}
    judged = {id_: facts for id_, facts in findings.facts.items() if id_ in labels}
    names = outcome_names(findings.evaluation.target)
    groups = {
        "All": list(judged.values()),
        names.positive: [facts for id_, facts in judged.items() if labels[id_]],
        names.negative: [facts for id_, facts in judged.items() if not labels[id_]],
    }
    rows = []
    for name in reporting.described(findings.bundle):
        values = Counter(str(facts[name]) for facts in judged.values() if name in facts)
        if not values:
            continue
        missing = {"Missing": _share(len(judged) - values.total(), len(judged))}
        if _is_measurement(name, values):
            cells = {group: _mean(members, name) for group, members in groups.items()}
            rows.append({"": f"{label(name)}, mean (SD)", **cells, **missing})
            continue
        for value in sorted(values):
            cells = {group: _count(members, name, value) for group, members in groups.items()}
            rows.append({"": f"{label(name)}: {value}", **cells, **missing})
            missing = {"Missing": ""}
    return rows


def _is_measurement(name: str, values: Counter[str]) -> bool:
    if name not in COLUMNS:
        return values[RECORDED] < values.total() / 2
    return COLUMNS[name].kind in ("number", "count") and name not in ("day", "iets")


def _mean(members: Sequence[Facts], name: str) -> str:
    values = [value for facts in members if (value := number(facts, name)) is not None]
    return f"{fmean(values):.1f} ({stdev(values):.1f})" if len(values) > 1 else "–"


def _count(members: Sequence[Facts], name: str, value: str) -> str:
    known = [str(facts[name]) for facts in members if name in facts]
    return _share(known.count(value), len(known))


def _share(count: int, total: int) -> str:
    return f"{count:,} ({count / total:.0%})" if total else "–"
