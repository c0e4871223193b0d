"""A ranked cohort: how a page gets it, and its cards."""

from collections.abc import Callable, Sequence

import streamlit as st

from embryo_core.common.parallel import in_parallel
from embryo_core.dashboard import pictures, session, text, widgets
from embryo_core.dashboard.text import tag
from embryo_core.records.embryo import Embryo
from embryo_core.reports import pdfs, wording
from embryo_core.reports.spreadsheets import csv_bytes, xlsx_bytes
from embryo_core.reports.tables import row_of, suggested_grade
from embryo_core.scoring.results import Result
from embryo_core.services import cohorts, decisions, jobs
from embryo_core.services.cohorts import Cohort
from embryo_core.storage.workspace import Workspace

CARDS_A_PAGE = 18


def require_cohort(workspace: Workspace, page: str) -> Cohort:
    if (cohort := session.chosen_cohort(workspace)) is None:
        text.title(page, "There are no embryos yet. Upload a cohort first.")
        st.stop()
    return cohort


def picker(workspace: Workspace, cohort: Cohort, page: str) -> None:
    with st.popover("Other cohorts"):
        found = cohorts.search(
            workspace,
            st.text_input("Find a cohort", type="search", placeholder="Patient, cycle or embryo")
            or "",
            8,
        )
        for other in dict.fromkeys([*cohorts.of_patient(workspace, cohort), *found]):
            if other.id != cohort.id and st.button(
                text.literal(other.title), key=f"open-{other.id}", type="tertiary"
            ):
                session.open_cohort(other.id, page)


def ranked(workspace: Workspace, embryos: Sequence[Embryo]) -> list[Result]:
    """A few pictures are scored here and now. More are a job's work, and the page stops to wait."""
    if cohorts.is_long_work(workspace, embryos):
        ids = [embryo.id for embryo in embryos]
        widgets.wait_for(
            workspace,
            f"score-{hash(tuple(ids))}",
            lambda: jobs.start(workspace, "score", "Scoring", embryos=ids),
        )
        text.say("This goes on if you close the tab.", muted=True)
        st.stop()
    with widgets.progress() as progress:
        return cohorts.ranked(workspace, embryos, progress)


def verdict(results: Sequence[Result]) -> None:
    score = next((result.score for result in results if result.score), None)
    about = (
        f"{wording.about_score(score)} The bar spans 90% of the model's members." if score else ""
    )
    st.html(tag(wording.verdict(results), "ec-verdict") + tag(about, "ec-muted"))


def cards(results: Sequence[Result]) -> None:
    slot, pages = st.empty(), -(-len(results) // CARDS_A_PAGE)
    start = CARDS_A_PAGE * (st.pagination(pages) - 1) if pages > 1 else 0
    shown, names = results[start : start + CARDS_A_PAGE], wording.names_of(results)
    images = in_parallel(
        lambda result: pictures.uri(result.main, 300) if result.main else None, shown
    )
    body = "".join(
        _ranked_card(result, names[result], image, results)
        for result, image in zip(shown, images, strict=True)
    )
    slot.html(f'<div class="ec-cards">{body}</div>')


def card(result: Result, name: str, image: str | None, lines: Sequence[str], kind: str = "") -> str:
    """`lines` are HTML, made with `tag`."""
    score = tag(result.score and f"{result.score.value:.2f}", "ec-score")
    return (
        f'<article class="ec-card {kind}">{pictures.image(image, "ec-picture")}'
        f'{tag(result.rank, "ec-rank")}<div class="ec-body">'
        f'<div class="ec-line">{tag(name, "ec-name")}{score}</div>{"".join(lines)}</div></article>'
    )


def _spread(result: Result) -> str:
    if not result.score:
        return ""
    (low, high), ranks = result.score.spread, wording.rank_range(result)
    figures = [f"{low:.2f}–{high:.2f}" * (high > low), ranks and f"rank {ranks}"]
    return (
        f'<div class="ec-bar"><span style="left:{low:.1%};width:{high - low:.1%}"></span>'
        f'<b style="left:{result.score.value:.1%}"></b></div>'
        + tag(" · ".join(filter(None, figures)), "ec-muted")
    )


def _ranked_card(result: Result, name: str, image: str | None, results: Sequence[Result]) -> str:
    suggestion, rivals = suggested_grade(result), wording.too_close(result)
    lines = [
        _spread(result),
        tag(" · ".join(wording.details(result))),
        tag(suggestion and f"Model suggests {suggestion}", "ec-muted"),
        tag(rivals and f"≈ {rivals}", "ec-tag"),
        tag(result.refusal and f"No score. {result.refusal}", "ec-tag"),
        *(tag(f"⚑ {flag}", "ec-tag") for flag in filter(None, [result.set_apart, *result.flags])),
        tag(wording.disagreement(result, results), "ec-muted"),
        tag(result.why, "ec-muted"),
        tag(wording.chance_line(result), "ec-chance ec-muted"),
    ]
    is_clear_first = result.rank == 1 and not rivals
    return card(
        result, name, image, lines, "ec-first" * is_clear_first if result.rank else "ec-out"
    )


def downloads(
    workspace: Workspace, cohort: Cohort, results: Sequence[Result], across_cycles: bool
) -> None:
    title = f"{cohort.key.patient_id}, frozen embryos" if across_cycles else cohort.title
    history, simulated = (
        decisions.history(workspace, [result.embryo for result in results]),
        workspace.is_demo,
    )
    files = {
        "Report for the notes": (
            "report.pdf",
            lambda: pdfs.cohort_report(title, results, history, simulated),
        ),
        "Report for the patient": (
            "patient.pdf",
            lambda: pdfs.patient_report(title, results, simulated),
        ),
        "Ranking as CSV": ("ranking.csv", lambda: csv_bytes(map(row_of, results))),
        "Ranking as xlsx": ("ranking.xlsx", lambda: xlsx_bytes(list(map(row_of, results)))),
    }
    with st.popover("Print or export", icon=":material/print:"):
        for label, (name, make) in files.items():

            def logged(name: str = name, make: Callable[[], bytes] = make) -> bytes:
                workspace.again().log("exported", f"cohort {cohort.id}: {name}")
                return make()

            widgets.download(label, f"cohort-{cohort.id}-{name}", logged, width="stretch")
