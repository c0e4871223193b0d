"""Choose a recipe and its options."""

from typing import Any

import streamlit as st

from embryo_core.dashboard.dataset_reading import DatasetReading
from embryo_core.dashboard.session import Visit
from embryo_core.models.card import LIVE_BIRTH
from embryo_core.records.words import Moment
from embryo_core.services import demo_workspace
from embryo_core.services.evaluations import OtherOutcome
from embryo_core.training.recipes.table import RECIPES, Learns, Recipe
from embryo_core.training.settings import (
    DEFAULT_HEADS,
    FEWEST_FOLDS,
    MOST_FOLDS,
    MOST_REPEATS,
    TRAINING_BACKBONES,
    TRANSFER_UNITS,
    PictureBranch,
    Settings,
)

USUAL = Settings()
DEMO_BACKBONE = "mobilenetv2"
LARGEST_SEED = 2**31
BACKBONE_WORDS = {
    "dinov2_int8": "DINOv2 in 8 bits: fast, and travels between labs",
    "dinov2": "DINOv2 in full: several times slower",
    "mobilenetv2": "MobileNetV2: the fastest",
}
BRANCH_WORDS = {
    PictureBranch.AUTO: "Whichever validates better",
    PictureBranch.BACKBONE: "The frozen network",
    PictureBranch.CNN: "A small network of its own",
}

Options = dict[str, Any]
"""Fields of `Settings`, by name."""


def choose_recipe(dataset: DatasetReading) -> str:
    usual = "timings" if dataset.has_only_timings else USUAL.recipe
    return st.selectbox("Recipe", RECIPES, list(RECIPES).index(usual))


def choose_settings(
    visit: Visit, dataset: DatasetReading, recipe: str, outcome: OtherOutcome | None
) -> Settings:
    """Only those options are shown that the recipe takes. Stages and grades have no `outcome`."""
    plan = RECIPES[recipe]
    options: Options = outcome.model_dump() if outcome else {}
    if plan.takes_timings:
        options["timings"] = st.checkbox("Learn from the timings too")
    with st.expander("Options"), st.grid(3, min_column_width=230, vertical_alignment="bottom"):
        if plan.uses_pictures:
            options["moments"] = _choose_moments(dataset, plan)
        if plan.takes_backbone:
            options["backbone"] = _choose_backbone(visit)
        options |= _choose_folds(plan)
        options |= _choose_variant(plan)
        options["hold_out"] = st.checkbox("Test on one fixed fold (hold-out)")
        if outcome:
            options["by_date"] = st.checkbox("Learn from earlier transfers, and test on the latest")
        if outcome and outcome.target == LIVE_BIRTH:
            options["boy_girl_twins_only"] = st.checkbox("Count only boy-girl twins")
        if plan.every_moment and dataset.has_time_lapses:
            options["best_offsets"] = st.checkbox("Cut time-lapses at the hours that predict best")
    return Settings(recipe=recipe, **options)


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
    usual = DEMO_BACKBONE if demo_workspace.is_demo(visit.workspace) else USUAL.backbone
    return st.selectbox(
        "Frozen network",
        TRAINING_BACKBONES,
        TRAINING_BACKBONES.index(usual),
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
