"""What each starter learns from, and what its card says. Each takes the folder of public data."""

from dataclasses import replace
from pathlib import Path

from embryo_core.intake.batches import read_batch
from embryo_core.models.bundle import Contents
from embryo_core.records.embryo import Embryo
from embryo_core.records.profile import Lesson, Profile, Topic
from embryo_core.records.questions import Questions
from embryo_core.records.words import Species
from embryo_core.training import trainer
from embryo_core.training.data.selection import select
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings
from models_store.sources import stage_data
from models_store.sources.shipping import ship
from models_store.sources.stork import EXPANDED, expansion_of, stork, stork_a

# On STORK-A's Blastocyst Score, lower is better.
WORST_GOOD_SCORE = 6
BEST_POOR_SCORE = 9


def human(data: Path) -> None:
    embryos = stork(data)
    for embryo in stork_a(data):
        if quality := _clear_quality(embryo):
            embryos.append(replace(embryo, facts={"quality": quality}))
    # On day 5, an embryo that still looks like these has arrested.
    arrested = read_batch([data / "cell_counts/timelapse"]).embryos
    embryos += [replace(embryo, facts={"quality": "poor"}) for embryo in arrested]
    ship(
        _train(embryos, Settings(name="human-morphology", target="quality")),
        seen=embryos,
        caveats=[
            "Every good embryo that it saw was expanded and every poor one was not, so it mostly"
            " measures expansion. That also makes its out-of-fold figures far too flattering.",
            "It has seen incubator pictures only, no births, and no hatched or collapsed"
            " blastocyst.",
        ],
        predicts="Good against poor morphology, as graded by embryologists. Not live birth.",
        population="embryos that are clearly good or clearly poor",
        data=(
            f"Only {len(embryos)} embryos: 14 from STORK (Khosravi et al. 2019), and those of"
            " STORK-A (Barnes et al. 2023) with Blastocyst Score 6 or less and expansion 3 or more"
            " (good), or 9 or more and expansion under 3 (poor). Eight cleavage-stage pictures"
            " (Nguyen et al. 2025) stand in for arrested embryos, as poor."
        ),
        licence="MIT, as are the three datasets. DINOv2 is Apache-2.0.",
    )


def bovine(data: Path) -> None:
    embryos = read_batch(
        [data / "bovine/images"],
        data / "bovine/labels.csv",
        Species.BOVINE,
        Questions(profile=Profile([Lesson(Topic.COLUMN, "grade_modal", "iets")])),
    ).embryos
    scoring = _train(
        embryos,
        Settings(recipe="best", name="bovine-quality", target="iets", positive="1", negative="3"),
    )
    grading = _train(embryos, Settings(recipe="gardner", all_backbones=True))
    card = scoring.card.model_copy(update={"heads": scoring.card.heads + grading.card.heads})
    ship(
        Contents(card, {**scoring.heads, **grading.heads}),
        seen=embryos,
        caveats=["It has seen one laboratory's microscope, and no pregnancies."],
        predicts="IETS grade 1 against grade 3, and the grade from 1 to 3. Not pregnancy.",
        population="bovine blastocysts of IETS grade 1 or 3",
        data=(
            "Only 479 bovine blastocysts from Rocha et al. 2017, by the mode of three"
            " embryologists' grades. The score learned from the 306 of grade 1 or 3."
        ),
        licence="MIT. The data is CC0, as a mirror states. The backbones are Apache-2.0.",
    )


def clinical(data: Path) -> None:
    embryos = read_batch([], data / "kromp/Clincial_annotations.csv").embryos
    ship(
        _train(embryos, Settings(recipe="clinical", name="clinical-estimate")),
        seen=[],
        caveats=[
            "It is weak: little better than giving everyone the average. Do not use it to counsel"
            " a patient.",
            "It knows age, AMH, day, ICM and TE, for day-4 and day-5 transfers at one clinic. 22"
            " patients have two rows, probably double transfers, which are counted apart.",
        ],
        score_name="Clinical estimate",
        data="754 transfers from Kromp et al. 2023, doi:10.1038/s41597-023-02182-3.",
        licence="CC BY 4.0, as a mirror states for the data.",
    )


def stages(data: Path) -> None:
    selection, cases = stage_data.gather(data)
    settings = Settings(recipe="stages", name="human-stages")
    ship(
        trainer.train_on(selection, cases, settings, TrainingProgress()).contents,
        seen=[],
        caveats=[
            "Its cleavage stages come from only 14 embryos in one make of incubator.",
            "Its licence does not allow commercial use. Train the stages recipe on your own"
            " confirmed events to replace it.",
        ],
        predicts="The stage of development in one frame.",
        data=(
            "Nantes frames (Gomez et al. 2022): with the publishers' phases for eight embryos, and"
            " model-labelled for six. STORK and STORK-A blastocysts, and cell counts from Nguyen et"
            " al. 2025."
        ),
        licence="CC BY-NC-SA 4.0, as a mirror states for the Nantes data.",
    )


def _train(embryos: list[Embryo], settings: Settings) -> Contents:
    return trainer.train(select(embryos, settings), settings, None, TrainingProgress()).contents


def _clear_quality(embryo: Embryo) -> str | None:
    """For an embryo of STORK-A whose score and expansion agree."""
    score = int(embryo.facts["Blastocyst Score"])
    is_expanded = expansion_of(embryo) >= EXPANDED
    if score <= WORST_GOOD_SCORE and is_expanded:
        return "good"
    if score >= BEST_POOR_SCORE and not is_expanded:
        return "poor"
    return None
