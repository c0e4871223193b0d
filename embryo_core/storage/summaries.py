"""The part of the cache that spares the worklist from reading every open time-lapse."""

import json
from collections.abc import Mapping, Sequence

from embryo_core.models.active import ActiveModels
from embryo_core.records.time_lapse import Summary
from embryo_core.records.words import Slot
from embryo_core.storage.cache import DETECTION, Entry, StoredCache
from embryo_core.storage.worklist import Recorded
from embryo_core.storage.workspace import Workspace


def load_summaries(
    workspace: Workspace, recorded: Sequence[Recorded], models: ActiveModels
) -> dict[Recorded, Summary]:
    """Those that still hold."""
    cache, found = StoredCache(workspace), {}
    for embryo in recorded:
        if stored := cache.get(embryo.first_digest, _key(embryo)):
            made_from, summary = json.loads(stored)
            if made_from == _made_from(embryo, models):
                found[embryo] = Summary(*summary)
    return found


def save_summaries(
    workspace: Workspace, summaries: Mapping[Recorded, Summary], models: ActiveModels
) -> None:
    entries = [
        Entry(
            embryo.first_digest,
            _key(embryo),
            json.dumps([_made_from(embryo, models), summary]).encode(),
        )
        for embryo, summary in summaries.items()
    ]
    if entries:
        StoredCache(workspace).put(entries)


def _key(embryo: Recorded) -> str:
    return f"summary/{embryo.id}"


def _made_from(embryo: Recorded, models: ActiveModels) -> str:
    """It is in the value and not the key, since a recording may grow hundreds of times."""
    stage_models = [model.head.sha256[:16] for model in models if model.slot is Slot.STAGE]
    return "/".join([DETECTION, str(embryo.version), *stage_models])
