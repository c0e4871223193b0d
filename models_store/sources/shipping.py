"""Put a trained bundle among the starters."""

import json
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from embryo_core.common import paths
from embryo_core.evaluation.predictions import Prediction
from embryo_core.models.bundle import STARTERS_PREDICTIONS, Contents, write_bundle
from embryo_core.training.trainer import Trained

STORE = paths.shipped("models_store")
TRAINED_ON = STORE / "trained_on.json"
DIGEST_LENGTH = 10
READABLE_BY_ALL = 0o755


def ship(
    trained: Trained, seen: Iterable[str], caveats: Sequence[str] = (), **wording: str
) -> None:
    """Replace the starter of that name.

    `seen` is the digests of its training pictures. `wording` replaces fields of its card.
    """
    contents = trained.contents
    card = contents.card
    card = card.model_copy(update={**wording, "caveats": [*caveats, *card.caveats]})
    shutil.rmtree(STORE / card.name, ignore_errors=True)
    write_bundle(STORE, Contents(card, contents.heads)).folder.chmod(READABLE_BY_ALL)
    _record_pictures(card.name, seen)
    if trained.predictions:
        _write_predictions(STORE / card.name / STARTERS_PREDICTIONS, trained.predictions)
    if figures := card.head().figures:
        print(card.name, figures.model_dump(include={"n", "roc_auc", "accuracy"}))


def _write_predictions(path: Path, predictions: Sequence[Prediction]) -> None:
    """In order of score and numbered anew, so that no row leads back to its picture or patient."""
    table = pd.DataFrame(predictions).sort_values(["slot", "score"]).round({"score": 4})
    table["embryo"] = -1 - pd.factorize(table["embryo"])[0]
    table["patient"] = pd.factorize(table["patient"])[0]
    table.to_csv(path, index=False, lineterminator="\n")


def _record_pictures(name: str, seen: Iterable[str]) -> None:
    """So that evaluating a starter on the public data leaves out what it has seen."""
    record = json.loads(TRAINED_ON.read_bytes()) if TRAINED_ON.exists() else {}
    digests = {digest[:DIGEST_LENGTH] for digest in seen}
    record[name] = " ".join(sorted(digests))
    TRAINED_ON.write_text(json.dumps(record, indent=1, sort_keys=True) + "\n")
