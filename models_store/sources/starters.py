"""The starters that an ordinary recipe trains. Each takes the folder of public data."""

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
from embryo_core.training.trainer import Trained
from models_store.sources import stage_data
from models_store.sources.shipping import ship


class BovineSettings(Settings):
    """On one network in 8-bit integers, which does as well here as the two of `best`."""

    @property
    def encoders(self) -> list[str]:
        return ["dinov2_wide_int8"]


BOVINE = BovineSettings(
    recipe="best", name="bovine-quality", target="iets", positive="1", negative="3"
)
BOVINE_GRADES = BovineSettings(recipe="gardner")


def bovine_embryos(data: Path) -> list[Embryo]:
    embryos = read_batch(
        [data / "bovine/images"],
        data / "bovine/labels.csv",
        Species.BOVINE,
        Questions(profile=Profile([Lesson(Topic.COLUMN, "grade_modal", "iets")])),
    ).embryos
    for number, embryo in enumerate(embryos):
        # Predictions tell embryos apart by it.
        embryo.id = number
    return embryos


def bovine(data: Path) -> None:
    embryos = bovine_embryos(data)
    scoring, predictions = _train(embryos, BOVINE)
    grading = _train(embryos, BOVINE_GRADES).contents
    card = scoring.card.model_copy(update={"heads": scoring.card.heads + grading.card.heads})
    ship(
        Trained(Contents(card, {**scoring.heads, **grading.heads}), predictions),
        seen=[digest for embryo in embryos for digest in embryo.digests],
        caveats=["It has seen one laboratory's microscope, and no pregnancies."],
        predicts="IETS grade 1 against grade 3, and the grade from 1 to 3. Not pregnancy.",
        population="bovine blastocysts of IETS grade 1 or 3",
        data=(
            "Only 479 bovine blastocysts from Rocha et al. 2017, by the mode of three"
            " embryologists' grades. The score learned from the 306 of grade 1 or 3."
        ),
        licence="MIT. The data is CC0, as a mirror states. The backbone is Apache-2.0.",
    )


def stages(data: Path) -> None:
    ship(
        train_stages(stage_data.gather(data), "human-stages"),
        seen=[],
        caveats=[
            "Most of its pictures are generated, by networks that learned from real ones, and its"
            " figures count them. It is right less often on real frames.",
            "Its real zygotes and cleavage stages come mostly from 14 embryos in one make of"
            " incubator.",
            "Its licence does not allow commercial use. Train the stages recipe on your own"
            " confirmed events to replace it.",
        ],
        predicts="The stage of development in one frame.",
        data=(
            "416 generated pictures (Presacan et al. 2025), model-labelled, and kept where two"
            " readings agree with each other and with the publishers' stage. 295 real ones: Nantes"
            " frames (Gomez et al. 2022), with the publishers' phases for eight embryos and"
            " model-labelled for six; STORK and STORK-A blastocysts; and cell counts from Nguyen et"
            " al. 2025. 125 of our own drawings. Each was also learned compressed, tinted, lit"
            " otherwise and written on."
        ),
        licence="CC BY-NC-SA 4.0, as a mirror states for the Nantes data. The other data is MIT.",
    )


def stage_settings(name: str) -> Settings:
    """With a narrow hidden layer, which keeps the bundle small."""
    encoder = stage_data.STAGE_INPUT.encoder
    return Settings(recipe="stages", name=name, backbone=encoder, transfer_units=100)


def train_stages(pictures: stage_data.StageData, name: str) -> Trained:
    settings = stage_settings(name)
    return trainer.train_on(pictures.selection, pictures.cases, settings, TrainingProgress())


def _train(embryos: list[Embryo], settings: Settings) -> Trained:
    return trainer.train(select(embryos, settings), settings, None, TrainingProgress())
