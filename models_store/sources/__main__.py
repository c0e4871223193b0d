"""Rebuild the starter models: `python -m models_store.sources DATA [NAME...]`."""

import argparse
import json
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from embryo_core.common import paths
from embryo_core.intake.batches import read_batch
from embryo_core.models.bundle import write_bundle
from embryo_core.records.embryo import Embryo
from embryo_core.records.grades import part_value
from embryo_core.records.words import Species
from embryo_core.training import trainer
from embryo_core.training.data.selection import select
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings
from models_store.sources import picture_check, stage_data

STORE = paths.shipped("models_store")


def _train(embryos: list[Embryo], settings: Settings) -> trainer.Trained:
    return trainer.train(select(embryos, settings), settings, None, TrainingProgress())


def _ship(
    trained: trainer.Trained, embryos: list[Embryo], caveats: list[str], **words: Any
) -> None:
    card = trained.card.model_copy(update=words | {"caveats": caveats + trained.card.caveats})
    shutil.rmtree(STORE / card.name, ignore_errors=True)
    write_bundle(STORE, card, trained.heads).folder.chmod(0o755)
    # So that evaluating a starter on the public data leaves out what it has seen.
    record = STORE / "trained_on.json"
    seen = json.loads(record.read_bytes()) if record.exists() else {}
    seen[card.name] = " ".join(sorted({p.digest[:10] for e in embryos for p in e.pictures} - {""}))
    record.write_text(json.dumps(seen, indent=1, sort_keys=True) + "\n")
    print(
        card.name,
        {k: v for k, v in card.head().figures.items() if k in ("n", "roc_auc", "accuracy")},
    )


def human(data: Path) -> None:
    embryos = read_batch([data / "stork"]).embryos
    for embryo in read_batch([data / "stork_a/images"], data / "stork_a/test-samples.xlsx").embryos:
        score, expansion = (
            int(embryo.facts["Blastocyst Score"]),
            part_value(embryo.facts, "expansion") or 0,
        )
        if score <= 6 and expansion >= 3:
            embryos.append(replace(embryo, facts={"quality": "good"}))
        elif score >= 9 and expansion < 3:
            embryos.append(replace(embryo, facts={"quality": "poor"}))
    # On day 5, an embryo that still looks like these has arrested.
    arrested = read_batch([data / "cell_counts/timelapse"]).embryos
    embryos += [replace(embryo, facts={"quality": "poor"}) for embryo in arrested]
    _ship(
        _train(embryos, Settings(name="human-morphology", target="quality")),
        embryos,
        [
            (
                "Every good embryo that it saw was expanded and every poor one was not, so it"
                " mostly measures expansion. That also makes its out-of-fold figures far too"
                " flattering."
            ),
            (
                "It has seen incubator pictures only, no births, and no hatched or collapsed"
                " blastocyst."
            ),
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
        {"grade_modal": "iets"},
    ).embryos
    score = _train(embryos, Settings("best", "bovine-quality", "iets", "1", "3"))
    grade = _train(embryos, Settings("gardner", all_backbones=True))
    score.heads |= grade.heads
    _ship(
        score,
        embryos,
        ["It has seen one laboratory's microscope, and no pregnancies."],
        heads=score.card.heads + grade.card.heads,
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
    _ship(
        _train(embryos, Settings(recipe="clinical", name="clinical-estimate")),
        [],
        [
            (
                "It is weak: little better than giving everyone the average. Do not use it to"
                " counsel a patient."
            ),
            (
                "It knows age, AMH, day, ICM and TE, for day-4 and day-5 transfers at one clinic. "
                "22 patients have two rows, probably double transfers, which are counted apart."
            ),
        ],
        score_name="Clinical estimate",
        data="754 transfers from Kromp et al. 2023, doi:10.1038/s41597-023-02182-3.",
        licence="CC BY 4.0, as a mirror states for the data.",
    )


def stages(data: Path) -> None:
    chosen, cases = stage_data.gather(data)
    _ship(
        trainer.train_on(
            chosen, cases, Settings(recipe="stages", name="human-stages"), TrainingProgress()
        ),
        [],
        [
            "Its cleavage stages come from only 14 embryos in one make of incubator.",
            (
                "Its licence does not allow commercial use. Train the stages recipe on your own"
                " confirmed events to replace it."
            ),
        ],
        predicts="The stage of development in one frame.",
        data=(
            "Nantes frames (Gomez et al. 2022): with the publishers' phases for eight embryos, and"
            " model-labelled for six. STORK and STORK-A blastocysts, and cell counts from Nguyen et"
            " al. 2025."
        ),
        licence="CC BY-NC-SA 4.0, as a mirror states for the Nantes data.",
    )


BUILDS: dict[str, Callable[[Path], None]] = {
    "picture_check": lambda data: picture_check.build(data, STORE),
    "human": human,
    "bovine": bovine,
    "clinical": clinical,
    "stages": stages,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BUILDS)}; all by default")
    arguments = parser.parse_args()
    for name in arguments.names or BUILDS:
        BUILDS[name](arguments.data)
