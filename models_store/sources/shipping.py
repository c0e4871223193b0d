"""Put a trained bundle among the starters."""

import json
import shutil
from collections.abc import Sequence

from embryo_core.common import paths
from embryo_core.models.bundle import Contents, write_bundle
from embryo_core.records.embryo import Embryo

STORE = paths.shipped("models_store")
TRAINED_ON = STORE / "trained_on.json"
DIGEST_LENGTH = 10
READABLE_BY_ALL = 0o755


def ship(
    contents: Contents, seen: Sequence[Embryo], caveats: Sequence[str], **wording: str
) -> None:
    """Replace the starter of that name. `wording` replaces fields of its card."""
    card = contents.card
    card = card.model_copy(update={**wording, "caveats": [*caveats, *card.caveats]})
    shutil.rmtree(STORE / card.name, ignore_errors=True)
    write_bundle(STORE, Contents(card, contents.heads)).folder.chmod(READABLE_BY_ALL)
    _record_pictures(card.name, seen)
    if figures := card.head().figures:
        print(card.name, figures.model_dump(include={"n", "roc_auc", "accuracy"}))


def _record_pictures(name: str, seen: Sequence[Embryo]) -> None:
    """So that evaluating a starter on the public data leaves out what it has seen."""
    record = json.loads(TRAINED_ON.read_bytes()) if TRAINED_ON.exists() else {}
    digests = {digest[:DIGEST_LENGTH] for embryo in seen for digest in embryo.digests}
    record[name] = " ".join(sorted(digests))
    TRAINED_ON.write_text(json.dumps(record, indent=1, sort_keys=True) + "\n")
