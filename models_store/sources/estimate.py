"""The published estimate. Nothing in it is fitted: Kromp's transfers only test it."""

from datetime import date
from pathlib import Path

import numpy as np

from embryo_core.common.files import digest_of
from embryo_core.evaluation.metrics import figures_at_cut_off
from embryo_core.evaluation.predictions import Prediction
from embryo_core.imaging.preprocessing import DEFAULT_PREPROCESSING
from embryo_core.intake.batches import read_batch
from embryo_core.models.bundle import Contents
from embryo_core.models.card import LIVE_BIRTH, Card, Head
from embryo_core.models.inputs import PREDICTORS, input_record
from embryo_core.records.transfer_rows import give_transfers
from embryo_core.records.words import Slot, Species
from embryo_core.training.data.features import gather
from embryo_core.training.data.selection import Selection, select
from embryo_core.training.estimators.calibration import Scores
from embryo_core.training.estimators.estimate import Estimate
from embryo_core.training.estimators.evidence import BASE_RATE, cited_effects
from embryo_core.training.estimators.fitting import predict, tensor
from embryo_core.training.export import to_onnx
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.recipes.table import RECALIBRATED
from embryo_core.training.settings import Settings
from embryo_core.training.trainer import Trained
from models_store.sources.shipping import ship

SETTINGS = Settings(recipe=RECALIBRATED)
CAVEATS = [
    "No paper gives one whole regression, so this is our own composite of published figures, as"
    " abstracts or others give them. It is not this lab's chance of birth: do not counsel by it.",
    "Among embryos that were already chosen for transfer, it tells births apart only weakly.",
    "With no age it takes 34, with no day it takes day 5 for a blastocyst, and a missing part of a"
    " grade is taken as B unless a picture stands in.",
]


def build(data: Path) -> None:
    selection = selected(data)
    cases = gather(selection, SETTINGS, None, TrainingProgress().progress)
    module = Scores(Estimate())
    onnx = to_onnx(module, {PREDICTORS: tensor(cases.as_scored(PREDICTORS))})
    scores = predict(module, [PREDICTORS], cases).mean(1)
    figures = figures_at_cut_off(cases.labels, scores, cases.patients, BASE_RATE)
    head = Head(slot=Slot.FUSION, inputs=[PREDICTORS], sha256=digest_of(onnx), figures=figures)
    predictions = [
        Prediction(Slot.FUSION, row, cases.patients[row], cases.labels[row], float(scores[row]))
        for row in np.arange(len(cases)).tolist()
    ]
    ship(
        Trained(Contents(_card(head, selection.excluded), {head.slot: onnx}), predictions), seen=[]
    )


def selected(data: Path) -> Selection:
    embryos = read_batch([], data / "kromp/Clincial_annotations.csv").embryos
    give_transfers(embryos)
    return select(embryos, SETTINGS)


def _card(head: Head, left_out: dict[str, int]) -> Card:
    return Card(
        name="clinical-estimate",
        created=date.today().isoformat(),
        recipe="published",
        species=Species.HUMAN,
        moment=None,
        main=head.slot,
        target=LIVE_BIRTH,
        predicts="Live birth after the transfer of one embryo, from age, day, grade and genetics.",
        score_name="Published estimate",
        population="Kromp et al.'s transfers, which it was not fitted to",
        data="Nothing: its effects are published ones, listed below. The transfers of Kromp et al."
        " 2023, doi:10.1038/s41597-023-02182-3, only test it.",
        left_out=left_out,
        licence="MIT. Its test figures are from data under CC BY 4.0, as a mirror states.",
        caveats=CAVEATS,
        sources=cited_effects(),
        seed=0,
        heads=[head],
        **input_record(DEFAULT_PREPROCESSING.name, []),
    )
