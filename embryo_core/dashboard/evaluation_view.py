"""The sections of the Evaluate page."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from embryo_core.dashboard import session, text, training_view, widgets
from embryo_core.models.bundle import Bundle
from embryo_core.records.words import EARLY_MOMENTS, Moment
from embryo_core.reports.figures import performance, studies, style
from embryo_core.reports.figures.performance import Tested
from embryo_core.services import datasets, evaluations, jobs, registry, research
from embryo_core.storage.workspace import Workspace
from embryo_core.training.settings import RECIPES, Settings

OUT_OF_FOLD = ""


@dataclass(frozen=True)
class Evaluation:
    workspace: Workspace
    bundle: Bundle
    dataset: str
    report: dict[str, Any]
    tested: Tested

    @property
    def slots(self) -> list[str]:
        """Those with a score for each embryo here."""
        return [
            slot
            for slot in (*self.report["slots"], *self.report["comparisons"])
            if slot in self.tested.table
        ]


def choose_model(workspace: Workspace) -> Bundle:
    bundles = {bundle.name: bundle for bundle in registry.all_models(workspace)}
    in_use = registry.panel(workspace)["human", Moment.BLASTOCYST].card.name
    newest = next(iter(bundles.values()))
    default = st.query_params.get("model") or (
        in_use if workspace.is_demo or newest.is_starter else newest.name
    )
    if "chosen-model" not in st.session_state:
        st.session_state["chosen-model"] = default if default in bundles else next(iter(bundles))
    name = st.selectbox("Model", bundles, key="chosen-model", width=340)
    st.query_params["model"] = name
    return bundles[name]


def choose_evaluation(workspace: Workspace, bundle: Bundle) -> Evaluation:
    sources = [OUT_OF_FOLD, *evaluations.evaluated_on(workspace, bundle.name)]
    dataset = st.selectbox(
        "Judged on",
        sources,
        len(sources) - 1 if bundle.is_starter else 0,
        lambda name: name or "Its own data, out of fold",
        width=340,
    )
    stored = (
        research.latest_study(workspace, evaluations.EVALUATION, dataset, bundle.name)
        if dataset
        else None
    )
    report = stored or registry.summary(workspace, bundle)
    table = evaluations.predictions(workspace, bundle.name, dataset)
    return Evaluation(
        workspace, bundle, dataset, report, Tested(table, report["population"], not dataset)
    )


def headline(own: Evaluation) -> None:
    report = own.report
    if "n" not in report:
        text.notice("This model came with no figures. Evaluate it on one of your datasets.")
        return
    low, high = report.get("roc_auc_ci", (None, None))
    figures = {
        "Cases": f"{report['n']:,}",
        "ROC AUC": low is not None and f"{report['roc_auc']:.2f} ({low:.2f}–{high:.2f})",
        "Accuracy": f"{report['accuracy']:.2f}",
        "Balanced accuracy": f"{report['balanced_accuracy']:.2f}",
        "Kappa": "kappa" in report and f"{report['kappa'] or 0:.2f}",
        "Brier score (base rate's)": (
            "brier" in report and f"{report['brier']:.3f} ({report['brier_of_base_rate']:.3f})"
        ),
    }
    shown = {name: value for name, value in figures.items() if value}
    text.table(shown, [[text.tag(value, "ec-score") for value in shown.values()]])
    left_out = "; ".join(f"{count} ({why})" for why, count in report.get("excluded", {}).items())
    text.say(
        f"{style.NAMES[own.bundle.card.main]}, on {report['population']}."
        + f" Left out: {left_out}." * bool(left_out),
        muted=True,
    )
    chance = ["The interval includes 0.5: this model may be no better than chance."] * (
        low is not None and low <= 0.5
    )
    text.notices(chance + own.bundle.card.caveats, "warning")


def sections(own: Evaluation) -> list[str]:
    has_hqb = Moment.BLASTOCYST in own.slots and own.bundle.card.hqb_threshold is not None
    wanted = {
        "ROC": own.slots,
        "Buckets": own.slots,
        "Moments and confounds": any(
            "roc_auc" in figures for figures in own.report["slots"].values()
        ),
        "High-quality blastocysts": has_hqb,
        "By age": own.slots,
        "Confusion": any("confusion" in figures for figures in own.report["slots"].values()),
        "Learning": not own.dataset and own.bundle.card.recipe in RECIPES,
        "Another dataset": datasets.sizes(own.workspace),
        "Recipes": registry.dataset_of(own.workspace, own.bundle.name) and own.slots,
    }
    return [name for name, there in wanted.items() if there]


def _choose_slot(own: Evaluation) -> str:
    slots = own.slots
    return str(
        st.selectbox(
            "Score", slots, slots.index(own.bundle.card.main), style.NAMES.__getitem__, width=260
        )
    )


def roc(own: Evaluation) -> None:
    table, others = (
        own.tested.table,
        evaluations.rivals(own.workspace, own.bundle.name, own.dataset),
    )
    with st.container(horizontal=True):
        slot = _choose_slot(own)
        offered = [
            *(["grade"] if table["grade"].notna().any() else []),
            *(s for s in own.slots if s != slot),
            *others,
        ]
        usual = [
            name
            for name in offered
            if name in ("grade", "background", "picture_alone", "factors_alone")
        ]
        rivals = st.multiselect(
            "Laid over",
            offered,
            usual,
            lambda name: style.NAMES.get(name, name),
            help="Another model is offered once it has been trained or evaluated on these embryos.",
        )
    for name in set(rivals) & others.keys():
        table[name] = research.scores_of(own.workspace, *others[name])[others[name][2]]
    curves, tests = performance.roc(own.tested, slot, rivals)
    widgets.charts(curves, performance.precision_recall(own.tested, slot))
    text.say(
        "Paired tests, on the embryos that both have scored, resampling patients." * bool(tests),
        muted=True,
    )
    widgets.table(tests, "paired-tests")


def buckets(own: Evaluation) -> None:
    slot = _choose_slot(own)
    widgets.charts(
        performance.buckets(own.tested, slot),
        performance.by_grade(own.tested),
        performance.calibration(own.tested, slot),
    )


def moments(own: Evaluation) -> None:
    text.say(
        "“Background alone” sees only the colour and lighting around the embryo. If it beats"
        " chance, the way the pictures were taken is tied to the outcome.",
        muted=True,
    )
    main = own.report["slots"][own.bundle.card.main]
    widgets.charts(
        performance.auc_by_slot(
            own.report["slots"] | own.report["comparisons"], own.tested.population
        ),
        (
            performance.heads_and_ensemble(main, own.tested.population)
            if "roc_auc_by_head" in main
            else None
        ),
    )


def hqb(own: Evaluation) -> None:
    workspace, card = own.workspace, own.bundle.card
    threshold, source = registry.threshold_of(workspace, card)
    helped = (
        "Early scores helped inside this group out of fold, so they order it on Compare."
        if card.reordering_moments
        else (
            "Early scores have not been shown to help inside this group, so they do not reorder it."
        )
    )
    text.say(
        f"A blastocyst is high-quality (HQB) from a score of {threshold:.2f}: {source}. {helped}"
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = f"threshold-{card.name}-{threshold}"
        st.number_input(
            "Override the threshold",
            0.0,
            1.0,
            threshold,
            0.01,
            key=key,
            width=220,
            on_change=session.action(
                lambda: registry.set_threshold(workspace, card.name, st.session_state[key])
            ),
        )
        st.button(
            "Use the model's own",
            disabled=threshold == card.hqb_threshold,
            on_click=session.action(lambda: registry.set_threshold(workspace, card.name, None)),
        )
    scatters = performance.hqb_scatters(own.tested, threshold or 0, card.target)
    text.say(
        "Each p is a binomial test against the rate of the whole group."
        * bool(set(EARLY_MOMENTS) & set(own.slots)),
        muted=True,
    )
    widgets.charts(*scatters, performance.hqb_aucs(own.tested, threshold or 0))


def by_age(own: Evaluation) -> None:
    main = own.bundle.card.main
    slots = [main, *(slot for slot in ("picture_alone", "factors_alone") if slot in own.slots)]
    text.say(
        f"{style.of(own.tested.population, own.report['n'])}. Each row's cut-off is the one nearest"
        " its own ROC's corner, as in Miyagi et al., which flatters all but the AUC.",
        muted=True,
    )
    widgets.table(performance.discrimination(own.tested, slots), "by-age")
    if len(own.tested.having(main, "age")):
        widgets.charts(performance.calibration(own.tested, main, by_age=True))


def confusion(own: Evaluation) -> None:
    graded = {
        slot: figures for slot, figures in own.report["slots"].items() if "confusion" in figures
    }
    widgets.charts(
        *(
            performance.confusion(
                slot, own.bundle.card.head(slot).classes, figures, "labelled pictures"
            )
            for slot, figures in graded.items()
        )
    )


def learning(own: Evaluation) -> None:
    card, dataset, sizes = (
        own.bundle.card,
        registry.dataset_of(own.workspace, own.bundle.name),
        None,
    )
    if dataset and own.slots:
        sizes = training_view.study(
            own.workspace,
            "sizes",
            "See whether more data would help",
            dataset,
            Settings.from_json(card.settings),
        )
    about = style.of(f"mean of the folds; {card.population}", own.report["n"])
    widgets.charts(
        studies.loss_curve(card.head().curve, about) if card.head().curve else None,
        studies.sizes(sizes) if sizes else None,
    )
    text.say(
        "This recipe is solved in one step, so it has no learning curve." * (not card.head().curve),
        muted=True,
    )


def another_dataset(own: Evaluation) -> None:
    workspace, card = own.workspace, own.bundle.card
    known = own.bundle.is_starter or registry.dataset_of(workspace, card.name)
    text.say(
        (
            "Patients that the model was trained on are left out."
            if known
            else (
                "This model was trained elsewhere, so make sure that these patients were not among"
                " its own."
            )
        ),
        muted=True,
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        dataset = training_view.choose_dataset(workspace, "other-dataset")
        target = (
            None
            if card.head().classes
            else training_view.choose_target(
                workspace, training_view.members(workspace, dataset), card.target
            )
        )
        st.button(
            "Evaluate",
            type="primary",
            on_click=session.action(
                lambda: jobs.start(
                    workspace,
                    "evaluate",
                    f"Evaluating {card.name}",
                    model=card.name,
                    dataset=dataset,
                    target=target,
                )
            ),
        )
    widgets.show_jobs(workspace, "evaluate", lambda job: job.arguments["model"] == card.name)
    if dataset in evaluations.evaluated_on(workspace, card.name):
        text.notice(f"The result is ready: choose {dataset} under “Judged on”.")


def recipes(own: Evaluation) -> None:
    text.say("Any recipes on this model's dataset and target, all on the same folds.", muted=True)
    training_view.compare_recipes(
        own.workspace,
        registry.dataset_of(own.workspace, own.bundle.name) or "",
        Settings.from_json(own.bundle.card.settings),
    )


SECTIONS = {
    "ROC": roc,
    "Buckets": buckets,
    "Moments and confounds": moments,
    "High-quality blastocysts": hqb,
    "By age": by_age,
    "Confusion": confusion,
    "Learning": learning,
    "Another dataset": another_dataset,
    "Recipes": recipes,
}
