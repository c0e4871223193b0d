"""Choose a recipe and its options."""

import streamlit as st

from embryo_core.dashboard.dataset_reading import DatasetReading
from embryo_core.dashboard.session import Visit
from embryo_core.models.card import LIVE_BIRTH
from embryo_core.records.words import Moment
from embryo_core.reports.labels import input_label
from embryo_core.services import demo_workspace, registry
from embryo_core.services.evaluations import OtherOutcome
from embryo_core.training.goals import Options
from embryo_core.training.recipes.table import RECIPES, Learns, Recipe
from embryo_core.training.settings import (
    DEFAULT_HEADS,
    FASTEST_BACKBONE,
    FEWEST_FOLDS,
    MOST_FOLDS,
    MOST_REPEATS,
    NO_START,
    TRAINING_BACKBONES,
    TRANSFER_UNITS,
    PictureBranch,
    Settings,
)

USUAL = Settings()
LARGEST_SEED = 2**31
BACKBONE_WORDS = {
    "dinov2_int8": "DINOv2 in 8 bits: fast, and travels between labs",
    "dinov2": "DINOv2 in full: several times slower",
    "mobilenetv2": "MobileNetV2: the fastest",
}
AS_PUBLISHED = "The paper's method: it starts from nothing, and learns from known outcomes alone."
START_WORDS = {"": "The starter and published figures", NO_START: "Nothing"}
BRANCH_WORDS = {
    PictureBranch.AUTO: "Chosen for you",
    PictureBranch.BACKBONE: "The frozen network",
    PictureBranch.CNN: "A small network of its own",
}


def choose_recipe(dataset: DatasetReading) -> str:
    usual = "timings" if dataset.has_only_timings else USUAL.recipe
    return st.selectbox("Recipe", RECIPES, list(RECIPES).index(usual))


def choose_settings(
    visit: Visit, dataset: DatasetReading, recipe: str, outcome: OtherOutcome | None
) -> Settings:
    """Only those options are shown that the recipe takes. Stages and grades have no `outcome`."""
    plan = RECIPES[recipe]
    options: Options = outcome.model_dump() if outcome else {}
    with st.container(horizontal=True):
        if plan.can_borrow:
            options["as_published"] = st.checkbox("As published", help=AS_PUBLISHED)
        if plan.takes_timings:
            options["timings"] = st.checkbox("Learn from the timings too")
    with st.expander("Options"), st.grid(3, min_column_width=230, vertical_alignment="bottom"):
        if plan.uses_pictures:
            options["moments"] = _choose_moments(dataset, plan)
        if plan.takes_backbone:
            options["backbone"] = _choose_backbone(visit)
        options |= _choose_folds(plan)
        options |= _choose_variant(plan)
        options |= choose_what_is_borrowed(visit, dataset, Settings(recipe=recipe, **options))
        options["hold_out"] = st.checkbox("Test on one fixed fold (hold-out)")
        if outcome:
            options["by_date"] = st.checkbox("Learn from earlier transfers, and test on the latest")
        if outcome and outcome.target == LIVE_BIRTH:
            options["boy_girl_twins_only"] = st.checkbox("Count only boy-girl twins")
        if plan.every_moment and dataset.has_time_lapses:
            options["best_offsets"] = st.checkbox("Cut time-lapses at the hours that predict best")
    return Settings(recipe=recipe, **options)


def choose_what_is_borrowed(visit: Visit, dataset: DatasetReading, settings: Settings) -> Options:
    """The model to start from and further factors, where the settings allow for them."""
    options: Options = {}
    if settings.borrows:
        models = [bundle.name for bundle in registry.lab_models(visit.workspace)]
        options["start_from"] = st.selectbox(
            "Start from",
            [*START_WORDS, *models],
            format_func=lambda name: START_WORDS.get(name, name),
            help="Another lab's model is offered once it is imported on Models.",
        )
    if settings.plan.uses_factors:
        options["factors"] = st.multiselect(
            "Further factors",
            dataset.factors,
            settings.factors,
            format_func=input_label,
            placeholder="Any column, timing or PGT result",
            help="Only what is known when an embryo is chosen.",
        )
    return options


def usual_backbone(visit: Visit) -> str:
    """The demo's pictures have been through the fastest already."""
    return FASTEST_BACKBONE if demo_workspace.is_demo(visit.workspace) else USUAL.backbone


def _choose_moments(dataset: DatasetReading, plan: Recipe) -> list[Moment]:
    takes_several = plan.every_moment or plan.learns is Learns.STAGE
    return st.multiselect(
        "Moments",
        dataset.moments,
        format_func=lambda moment: moment.label,
        max_selections=None if takes_several else 1,
        placeholder="All with enough pictures" if takes_several else "The latest",
    )


def _choose_backbone(visit: Visit) -> str:
    return st.selectbox(
        "Frozen network",
        TRAINING_BACKBONES,
        TRAINING_BACKBONES.index(usual_backbone(visit)),
        format_func=lambda backbone: BACKBONE_WORDS.get(backbone, backbone),
    )


def _choose_folds(plan: Recipe) -> Options:
    options: Options = {"folds": st.number_input("Folds", FEWEST_FOLDS, MOST_FOLDS, USUAL.folds)}
    if plan.learns is Learns.OUTCOME:
        if plan.repeats_are_heads:
            repeats = st.number_input("Heads in each fold", 1, MOST_REPEATS, DEFAULT_HEADS)
        else:
            repeats = st.number_input("Rounds of folds", 1, MOST_REPEATS, 1)
        options["repeats"] = repeats
    options["seed"] = st.number_input("Seed", 0, LARGEST_SEED, USUAL.seed)
    return options


def _choose_variant(plan: Recipe) -> Options:
    """The options that only one or a few recipes have."""
    options: Options = {}
    if plan.takes_transfer_units:
        options["transfer_units"] = st.selectbox(
            "Early moments through a stage classifier",
            (0, *TRANSFER_UNITS),
            format_func=lambda units: f"{units} hidden units" if units else "No",
        )
    if plan.takes_picture_branch:
        options["picture_branch"] = st.selectbox(
            "Picture branch", list(PictureBranch), format_func=lambda branch: BRANCH_WORDS[branch]
        )
    if plan.uses_factors:
        options["refit_curves"] = st.checkbox("Refit the factors' curves to this dataset")
    if plan.takes_all_backbones:
        options["all_backbones"] = st.checkbox("Use the two networks of “best”")
    return options
