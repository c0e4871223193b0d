"""The model that the page is about, and the embryos that it is judged on."""

from dataclasses import dataclass, replace

import streamlit as st

from embryo_core.dashboard import session, text, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.models.bundle import Bundle
from embryo_core.models.card import Card
from embryo_core.models.figures import ScoreFigures
from embryo_core.reports import research_wording
from embryo_core.reports.figures.style import NAMES
from embryo_core.reports.model_report.page import model_report
from embryo_core.reports.refiguring import refigured, without_the_erased
from embryo_core.reports.tested import Tested
from embryo_core.services import evaluations, registry, reporting
from embryo_core.services.covariates import COLUMN_MARK
from embryo_core.services.evaluations import Evaluation
from embryo_core.storage.predictions import OUT_OF_FOLD, Trial

LAID_OVER = "laid-over"


@dataclass(frozen=True)
class JudgedModel:
    """A model with its figures and its predictions on one set of embryos."""

    bundle: Bundle
    trial: Trial
    evaluation: Evaluation
    tested: Tested
    trained_on: str | None
    """The dataset that it learned from, if that was here."""
    is_filtered: bool = False
    """If so, `tested` and the main figures are of some subgroups, and the other figures are not."""

    @property
    def card(self) -> Card:
        return self.bundle.card

    @property
    def cases(self) -> int:
        """How many the main head was judged on."""
        return self.evaluation.figures.n if self.evaluation.figures else 0

    @property
    def scores(self) -> list[str]:
        """The slots and comparators that have a score for embryos here."""
        judged: list[str] = [*self.evaluation.slots, *self.evaluation.comparisons]
        return [score for score in judged if self.tested.can_judge(score)]


def choose_embryos(visit: Visit, bundle: Bundle) -> JudgedModel:
    """Its own data, or a dataset that it has been evaluated on. A starter opens on the last."""
    choices = [OUT_OF_FOLD, *evaluations.evaluated_on(visit.workspace, bundle.name)]
    own_data = "Its own data, out of fold" if bundle.card.head().was_fitted else "Public transfers"
    dataset = st.selectbox(
        "Judged on",
        choices,
        len(choices) - 1 if bundle.is_starter else 0,
        format_func=lambda name: name or own_data,
        width=340,
    )
    is_out_of_fold = dataset == OUT_OF_FOLD
    stored = None if is_out_of_fold else evaluations.on_dataset(*visit, bundle, dataset)
    evaluation = stored or evaluations.out_of_fold(*visit, bundle)
    judged = without_the_erased(evaluations.judged(*visit, bundle, evaluation))
    return JudgedModel(
        bundle,
        Trial(bundle.name, dataset),
        judged.evaluation,
        Tested.of(judged),
        trained_on=registry.dataset_of(visit.workspace, bundle.name),
    )


def choose_subgroups(visit: Visit, model: JudgedModel) -> JudgedModel:
    """Beside it are the downloads."""
    figures, main = model.evaluation.figures, model.card.main
    if not isinstance(figures, ScoreFigures) or main not in model.scores:
        return model
    tested = model.tested
    with st.container(horizontal=True, vertical_alignment="center"):
        if groups := tested.subgroups:
            names = st.multiselect(
                "Only",
                list(groups),
                placeholder="All embryos. Choose subgroups to filter by",
                label_visibility="collapsed",
                key=f"only-{model.trial}",
            )
            tested = tested.only(names) if names else tested
        widgets.download_rows("Embryo by embryo", "embryos", tested.embryo_rows)
        _offer_report(visit, model)
    if tested is model.tested:
        return model
    evaluation = refigured(model.evaluation, tested, only=[main])
    return replace(model, evaluation=evaluation, tested=tested, is_filtered=True)


def choose_score(model: JudgedModel) -> str:
    """One of its `scores`, at first the main head's."""
    scores = model.scores
    main = scores.index(model.card.main)
    return st.selectbox("Score", scores, main, format_func=lambda score: NAMES[score], width=260)


def show_headline(model: JudgedModel) -> None:
    evaluation = model.evaluation
    if evaluation.figures is None:
        text.notice("This model came with no figures. Evaluate it on one of your datasets.")
        return
    figures = research_wording.headline_figures(evaluation.figures)
    text.table(figures, [[text.tag(value, "ec-score") for value in figures.values()]])
    whom = model.tested.about if model.is_filtered else research_wording.judged_on(evaluation)
    text.say(whom, muted=True)
    text.notices(research_wording.evaluation_warnings(evaluation, model.card), "warning")


def _offer_report(visit: Visit, model: JudgedModel) -> None:
    # It outlives this run, so it has whatever is laid over by the time that it is asked for.
    kept = session.on_this_page()

    def make() -> bytes:
        columns = [name for name in kept.get(LAID_OVER, ()) if name in model.tested.rival_columns]
        found = reporting.findings(*visit, model.bundle, model.trial.dataset)
        return model_report(found, [name.removeprefix(COLUMN_MARK) for name in columns])

    name = f"{model.card.name}-report.html"
    about = "One file, along TRIPOD+AI, of all its embryos, against the columns that are laid over."
    widgets.download("Report", name, make, key=model.trial.dataset, type="tertiary", help=about)
