"""The report as one HTML file that loads nothing from anywhere."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from html import escape
from pathlib import Path
from string import Template

from plotly.offline import get_plotlyjs

from embryo_core.common.text import capitalised
from embryo_core.records.words import NOTICE, SIMULATED
from embryo_core.reports import research_wording, usefulness
from embryo_core.reports.evaluation_values import rival_named
from embryo_core.reports.figures import curves, success_rates
from embryo_core.reports.figures.style import GRADE, Chart, Rows
from embryo_core.reports.identity import day_in_words
from embryo_core.reports.model_report import cases
from embryo_core.reports.model_report.methods import methods
from embryo_core.reports.refiguring import without_the_erased
from embryo_core.reports.tested import Tested
from embryo_core.services.evaluations import Judged
from embryo_core.services.reporting import Findings

TEMPLATE = Path(__file__).with_name("page.html")
HEADINGS = {"roc_auc": "AUC", "low": "95% from", "high": "to", "n": "n", "p": "p"}
NOT_HERE = "Its embryos are not stored here, so this cannot be given."
MISSING = (
    "An embryo with no outcome, or none of what the model takes, is left out and counted above. One"
    " that lacks only some factors or timings is kept, and the model scores it without."
)
LIMITS = (
    "The embryos were not assigned at random. Those with an outcome were chosen by embryologists,"
    " so the model is untested on the ones that they passed over.",
    "These figures show an association. They do not show that choosing by the model gives more"
    " births.",
)
FOR_THE_AUTHORS = (
    "The setting, the dates of treatment, and who was eligible.",
    "How the pictures were taken, and whether graders and outcome assessors were blinded.",
    "Why the sample is of this size, and how many other models or settings were tried.",
    "Ethical approval and consent, funding, conflicts of interest, the protocol and registration.",
    "Patient and public involvement, and groups for which fairness could not be assessed.",
)


def model_report(findings: Findings, against: Sequence[str] = ()) -> bytes:
    """`against` names columns of scores, each as a user typed it."""
    card = findings.bundle.card
    judged = without_the_erased(Judged(card, findings.evaluation, findings.table))
    evaluation, tested = judged.evaluation, Tested.of(judged)
    findings = replace(findings, evaluation=evaluation)
    described = cases.described(findings)
    limits = [*research_wording.evaluation_warnings(evaluation, card), *LIMITS]
    sections = {
        "Summary": _paragraph(research_wording.judged_on(evaluation))
        + _table([research_wording.headline_figures(findings.figures)]),
        "Flow of cases": _table(cases.flow(findings)),
        "Cases and missing data": (_table(described) or _paragraph(NOT_HERE)) + _paragraph(MISSING),
        "Methods": _facts(methods(findings)),
        "Results": _results(findings, tested, against),
        "Limits": _list(limits),
        "For the authors to add": _list(FOR_THE_AUTHORS),
    }
    body = "".join(f"<h2>{heading}</h2>{html}" for heading, html in sections.items())
    page = Template(TEMPLATE.read_text(encoding="utf-8")).substitute(
        title=escape(f"{card.name}: {evaluation.sides.in_words}"),
        about=escape(f"Written by Embryo Core on {day_in_words(date.today())}. {NOTICE}"),
        simulated=_paragraph(SIMULATED) if findings.is_simulated else "",
        plotly=get_plotlyjs(),
        body=body,
    )
    return page.encode()


def _results(findings: Findings, tested: Tested, against: Sequence[str]) -> str:
    main = findings.evaluation.main
    if not tested.can_judge(main):
        return _paragraph(NOT_HERE)
    rivals = [name for name in (GRADE, *findings.evaluation.comparisons) if tested.can_judge(name)]
    asked = [rival_named(tested.having(main), typed) for typed in against]
    tested = tested.with_turned(asked)
    roc = curves.roc(tested, main, [*dict.fromkeys([*rivals, *asked])])
    siblings = _table(usefulness.sibling_rows(tested, [main, *asked]))
    parts = {
        "Discrimination": _figures(roc.chart, success_rates.by_bucket(tested, main))
        + _table(roc.paired_tests),
        "Among one patient's embryos": siblings
        or _paragraph("No patient has embryos of both outcomes, so this cannot be told."),
        "Calibration and net benefit": _paragraph(usefulness.about_calibration(tested, main))
        + _figures(
            success_rates.calibration(tested, main), usefulness.decision_curve(tested, main)
        ),
        "Subgroups": _table(usefulness.subgroup_rows(tested, main)),
    }
    return "".join(f"<h3>{heading}</h3>{html}" for heading, html in parts.items() if html)


def _figures(*charts: Chart) -> str:
    drawn = [
        chart.figure.update_layout(template="plotly_white").to_html(
            full_html=False, include_plotlyjs=False, config={"displayModeBar": False}
        )
        for chart in charts
    ]
    return f'<div class="figures">{"".join(drawn)}</div>'


def _table(rows: Rows) -> str:
    if not rows:
        return ""
    head = "".join(f"<th>{escape(_heading(name))}</th>" for name in rows[0])
    body = ("".join(f"<td>{escape(_cell(cell))}</td>" for cell in row.values()) for row in rows)
    return f"<table><tr>{head}</tr>{''.join(f'<tr>{cells}</tr>' for cells in body)}</table>"


def _heading(name: str) -> str:
    return HEADINGS.get(name) or capitalised(name.replace("_", " "))


def _cell(value: object) -> str:
    return "–" if value is None else f"{value:.3g}" if isinstance(value, float) else str(value)


def _facts(facts: Mapping[str, str]) -> str:
    return "".join(f"<p><b>{name}.</b> {escape(text)}</p>" for name, text in facts.items() if text)


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _list(lines: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>"
