"""Choosing what to train, and the studies that go with it."""

from dataclasses import asdict, replace
from datetime import date
from itertools import count
from typing import Any

import streamlit as st

from embryo_core.common.errors import UserError
from embryo_core.dashboard import session, text, widgets
from embryo_core.intake.sheets.cells import yes_or_no
from embryo_core.records.columns import label
from embryo_core.records.embryo import Embryo
from embryo_core.records.time_lapse import MOMENT_OFFSETS
from embryo_core.records.words import SLOT_LABELS, Moment
from embryo_core.reports.figures import studies
from embryo_core.reports.spreadsheets import csv_bytes
from embryo_core.services import datasets, jobs, registry, research
from embryo_core.storage.workspace import Workspace
from embryo_core.training.data import selection
from embryo_core.training.settings import (
    PICTURE_BRANCHES,
    RECIPES,
    TRAINING_BACKBONES,
    TRANSFER_UNITS,
    Settings,
)

BACKBONE_WORDS = {
    "dinov2": "DINOv2: travels between labs",
    "mobilenetv2": "MobileNetV2: eight times as fast",
}
BRANCH_WORDS = {
    "auto": "Whichever validates better",
    "backbone": "The frozen network",
    "cnn": "A small network of its own",
}


def choose_dataset(workspace: Workspace, key: str, label: str = "Dataset") -> str:
    sizes = datasets.sizes(workspace)
    return str(
        st.selectbox(
            label, sizes, format_func=lambda name: f"{name} ({sizes[name]:,} embryos)", key=key
        )
    )


def members(workspace: Workspace, dataset: str, time_lapses: bool = False) -> list[Embryo]:
    """Read again only when something has changed, since every click on the page needs them."""
    key = workspace.path, dataset, time_lapses, workspace.trail_length
    if st.session_state.get("members", [None])[0] != key:
        st.session_state["members"] = key, datasets.members(workspace, dataset, time_lapses)
    return list(st.session_state["members"][1])


def choose_target(
    workspace: Workspace, embryos: list[Embryo], preferred: str = "live_birth"
) -> dict[str, str]:
    targets = selection.possible_targets(datasets.as_seen(workspace, embryos))
    has_births = any({"live_birth", "babies_born"} & embryo.facts.keys() for embryo in embryos)
    default = (
        preferred
        if preferred in targets and (has_births or preferred != "live_birth")
        else "live_birth"
        if has_births
        else list(targets)[-1]
    )
    target = str(st.selectbox("Predict", targets, list(targets).index(default), label))
    values = targets[target]
    if all(yes_or_no(value) is not None for value in values):
        return {"target": target, "positive": "", "negative": ""}
    return {
        "target": target,
        "positive": str(st.selectbox("Positive value", values)),
        "negative": str(st.selectbox("Negative value", values, len(values) - 1)),
    }


def choose_settings(
    workspace: Workspace, dataset: str, embryos: list[Embryo], recipe: str, target: dict[str, Any]
) -> Settings:
    plan, options = RECIPES[recipe], dict[str, Any]()
    with st.expander("Options"), st.grid(3, min_column_width=230, vertical_alignment="bottom"):
        if plan.encoders:
            present = [
                moment for moment in Moment if any(embryo.pictures_of(moment) for embryo in embryos)
            ]
            several = plan.every_moment or plan.learns == "stage"
            options["moments"] = st.multiselect(
                "Moments",
                present,
                format_func=SLOT_LABELS.__getitem__,
                max_selections=None if several else 1,
                placeholder="All with enough pictures" if several else "The latest",
            )
        if "backbone" in plan.encoders:
            options["backbone"] = st.selectbox(
                "Frozen network",
                TRAINING_BACKBONES,
                int(workspace.is_demo),
                BACKBONE_WORDS.__getitem__,
            )
        options["folds"] = st.number_input("Folds", 2, 20, 5)
        if plan.learns == "outcome":
            heads = plan.repeats_are_heads
            options["repeats"] = st.number_input(
                "Heads in each fold" if heads else "Rounds of folds", 1, 200, 50 if heads else 1
            )
        options["seed"] = st.number_input("Seed", 0, 2**31, 0)
        if recipe == "viability":
            options["transfer_units"] = st.selectbox(
                "Early moments through a stage classifier",
                (0, *TRANSFER_UNITS),
                format_func=lambda n: f"{n} hidden units" if n else "No",
            )
        if recipe == "fusion":
            options["picture_branch"] = st.selectbox(
                "Picture branch", PICTURE_BRANCHES, format_func=BRANCH_WORDS.__getitem__
            )
        if plan.uses_factors:
            options["refit_curves"] = st.checkbox("Refit the factors' curves to this dataset")
        if recipe == "gardner":
            options["all_backbones"] = st.checkbox("Use the two networks of “best”")
        options["hold_out"] = st.checkbox("Test on one fixed fold (hold-out)")
        if target.get("target") == "live_birth":
            options["boy_girl_twins_only"] = st.checkbox("Count only boy-girl twins")
        scan = research.latest_study(workspace, "windows", dataset)
        if (
            recipe == "viability"
            and scan
            and st.checkbox("Cut time-lapses at the window scan's peaks")
        ):
            options["offsets"] = {
                peak["moment"]: (peak["event"], peak["offset"]) for peak in scan["peaks"]
            }
    return Settings(recipe, **target, **options)


def preview(embryos: list[Embryo], settings: Settings) -> bool:
    """Show what will be used. Returns whether that is enough."""
    try:
        chosen = selection.select(embryos, settings)
    except UserError as error:
        text.notice(str(error), "error")
        return False
    yes, no = chosen.counts()
    used = (
        f"{len(chosen.labels):,} {chosen.species} embryos of"
        f" {len(set(map(selection.patient_of, chosen.labels))):,} patients"
    )
    by_moment = ", ".join(f"{SLOT_LABELS[m]} {sum(chosen.counts(m)):,}" for m in chosen.moments)
    text.facts(
        {
            "Will be used": (
                used
                + f": {yes:,} positive and {no:,} negative" * (settings.plan.learns == "outcome")
            ),
            "With pictures": (
                by_moment
                or ", ".join(f"{stage.replace('_', ' ')} {n}" for stage, n in chosen.stages.items())
            ),
            "Left out": (
                "\n".join(f"{n:,}: {why}" for why, n in chosen.excluded.most_common()) or "None"
            ),
        }
    )
    try:
        selection.check_enough(chosen, settings)
    except UserError as error:
        text.notice(str(error).partition(" Left out")[0], "error")
        return False
    return True


def launch(workspace: Workspace, dataset: str, settings: Settings, enough: bool) -> None:
    taken = {bundle.name for bundle in registry.all_models(workspace)} | {
        job.arguments["settings"]["name"] for job in jobs.recent(workspace, "train") if job.is_live
    }
    free = next(
        name
        for n in count(1)
        if (name := f"{settings.recipe}-{date.today()}" + f"-{n}" * (n > 1)) not in taken
    )
    key = f"name-{free}"

    def start() -> None:
        named = replace(settings, name=st.session_state[key].strip())
        registry.check_name_is_free(workspace, named.name)
        jobs.start(
            workspace, "train", f"Training {named.name}", dataset=dataset, settings=asdict(named)
        )

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Name of the model", free, key=key, width=320)
        st.button(
            "Start training", type="primary", disabled=not enough, on_click=session.action(start)
        )


def finished(workspace: Workspace) -> None:
    job = next(iter(jobs.recent(workspace, "train")), None)
    if job and job.state == jobs.State.CANCELLED:
        text.notice(f"{job.title} was cancelled. Nothing was kept.")
    elif job and job.state == jobs.State.DONE:
        name = job.arguments["settings"]["name"]
        with st.container(horizontal=True, vertical_alignment="center"):
            text.notice(
                f"{name} is trained."
                + " It is not active: evaluate it first."
                * (name not in registry.activations(workspace))
            )
            st.page_link(
                "pages/evaluate.py",
                label="Evaluate it",
                icon=":material/arrow_forward:",
                query_params={"model": name},
            )


def study(
    workspace: Workspace, kind: str, button: str, dataset: str, settings: Settings, **options: Any
) -> dict[str, Any] | None:
    """A button that starts the study, its progress, and its latest result."""
    start = session.action(
        lambda: jobs.start(
            workspace,
            "study",
            button,
            study=kind,
            dataset=dataset,
            settings=asdict(settings),
            **options,
        )
    )
    st.button(button, on_click=start)
    widgets.show_jobs(
        workspace,
        "study",
        lambda job: (job.arguments["study"], job.arguments["dataset"]) == (kind, dataset),
    )
    return research.latest_study(workspace, kind, dataset, settings.name if kind == "sizes" else "")


def window_scan(workspace: Workspace, dataset: str, settings: Settings) -> None:
    text.say(
        "Trains on frames at each offset from each event, to find the hours that predict best in"
        " your lab. It needs time-lapses with outcomes.",
        muted=True,
    )
    if result := study(workspace, "windows", "Scan the windows", dataset, settings):
        widgets.charts(*studies.windows(result))
        text.say(
            "Each peak against 6 h earlier. A peak is the best of several offsets, so its AUC"
            " flatters it; its p is corrected for that."
        )
        peaks = [
            peak
            | {
                "moment": SLOT_LABELS[peak["moment"]],
                "papers_offset": MOMENT_OFFSETS[peak["moment"]][1],
            }
            for peak in result["peaks"]
        ]
        widgets.table(peaks, "peaks", {"papers_offset": "The paper's offset"})
        widgets.table(result["cavitating"], "cavitating", {"cavitating": "Share cavitating"})


def factor_studies(workspace: Workspace, dataset: str, settings: Settings) -> None:
    text.say(
        "Each factor's own link with the outcome. A variance inflation above 5 means that the"
        " others already say most of what it does.",
        muted=True,
    )
    if result := study(workspace, "screening", "Screen the factors", dataset, settings):
        widgets.table(
            [row | {"factor": label(row["factor"])} for row in result["rows"]],
            "screening",
            {"odds_ratio_per_sd": "Odds ratio per SD"},
        )
    grid = study(
        workspace,
        "grid",
        "Try training sizes against L2",
        dataset,
        settings if settings.plan.uses_factors else replace(settings, recipe="clinical"),
    )
    widgets.charts(
        studies.collinearity(result) if result else None, studies.grid(grid) if grid else None
    )


def compare_recipes(workspace: Workspace, dataset: str, settings: Settings) -> None:
    with st.container(horizontal=True):
        recipes = st.multiselect(
            "Recipes",
            [name for name, plan in RECIPES.items() if plan.learns == "outcome"],
            ["viability", "dl", "lenet"],
        )
        folds = st.number_input("Folds in a round", 2, 10, 2, width=150)
        rounds = st.number_input("Rounds", 2, 50, 10, width=150)
    if not (
        result := study(
            workspace,
            "recipes",
            "Compare the recipes",
            dataset,
            replace(settings, folds=folds, repeats=rounds, hold_out=False),
            recipes=recipes,
        )
    ):
        return
    summary = [
        {
            "recipe": row["recipe"],
            **{
                studies.METRICS[n]: f"{row[n]:.3f} ± {row[f'{n}_sd']:.3f}"
                for n in studies.METRICS
                if f"{n}_sd" in row and row[n] is not None
            },
            "average_rank": row["average_rank"],
            "seconds": row["seconds"],
        }
        for row in result["summary"]
    ]
    text.say(
        f"Mean ± SD over {result['rounds']} rounds of {result['folds']} folds, n = {result['n']}."
        f" Friedman's test on balanced accuracy: p = {result['friedman_p']:.2g}. Rounds reuse the"
        " same embryos, so such p-values are optimistic."
    )
    widgets.table(summary, "recipes", {name: name for name in studies.METRICS.values()})
    metric = st.selectbox(
        "Figure", studies.METRICS, format_func=studies.METRICS.__getitem__, width=300
    )
    widgets.charts(studies.recipe_boxes(result, metric), studies.recipe_curves(result))
    widgets.table(result["pairs"], "pairs")


def dataset_csv(workspace: Workspace, dataset: str) -> bytes:
    columns, rows = datasets.export(workspace.again(), dataset)
    return csv_bytes(rows, columns)
