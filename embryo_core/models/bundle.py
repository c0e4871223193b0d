"""A bundle: an immutable folder of ONNX heads and their card."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from embryo_core.common import paths
from embryo_core.common.arrays import Array
from embryo_core.common.errors import UserError
from embryo_core.common.files import digest_of
from embryo_core.models.card import FORMAT_VERSION, Card, Head
from embryo_core.models.sessions import Session, open_session

CARD = "card.json"
UNFINISHED = ".unfinished-"


@dataclass(frozen=True, eq=False)
class Bundle:
    folder: Path
    card: Card

    @classmethod
    def open(cls, folder: Path) -> "Bundle":
        if not (path := folder / CARD).is_file():
            raise UserError(f"The model {folder.name} has lost its {CARD}. Restore a backup.")
        return cls(folder, _card(path, path.stat().st_mtime_ns))

    @property
    def name(self) -> str:
        return self.card.name

    @property
    def is_starter(self) -> bool:
        return self.folder.parent == paths.shipped("models_store")

    def onnx(self, head: Head) -> bytes:
        return _checked(self.folder / f"{head.slot}.onnx", head.sha256)

    def run(self, head: Head, inputs: Mapping[str, Array]) -> Array:
        session = _session(self.folder / f"{head.slot}.onnx", head.sha256)
        feed = {
            tensor.name: inputs[tensor.name].astype(np.float32) for tensor in session.get_inputs()
        }
        return np.asarray(session.run(None, feed)[0])

    def widths(self, head: Head) -> dict[str, int]:
        session = _session(self.folder / f"{head.slot}.onnx", head.sha256)
        return {tensor.name: tensor.shape[1] for tensor in session.get_inputs()}


def read_card(text: bytes) -> Card:
    try:
        fields = json.loads(text)
        if fields["format_version"] > FORMAT_VERSION:
            raise UserError("This model comes from a newer Embryo Core. Upgrade to use it.")
        card = Card.model_validate(fields)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise UserError("The model's card.json is damaged or is not a card.") from error
    if card.main not in card.slots:
        raise UserError("The model's card.json names a main head that it does not have.")
    return card


@lru_cache(maxsize=256)
def _card(path: Path, _changed: int) -> Card:
    return read_card(path.read_bytes())


def _checked(path: Path, sha256: str) -> bytes:
    data = path.read_bytes() if path.is_file() else b""
    if digest_of(data) != sha256:
        raise UserError(f"{path.name} of the model {path.parent.name} is missing or was changed.")
    return data


@lru_cache(maxsize=32)
def _session(path: Path, sha256: str) -> Session:
    # From bytes, so that a model cannot name a file beside it as its weights.
    return open_session(_checked(path, sha256))


def write_bundle(parent: Path, card: Card, heads: Mapping[str, bytes]) -> Bundle:
    """Write the folder beside its place and then rename it, so that it is whole or absent."""
    parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=UNFINISHED, dir=parent))
    files = {f"{slot}.onnx": data for slot, data in heads.items()}
    try:
        for name, data in (files | {CARD: card.model_dump_json(indent=1).encode() + b"\n"}).items():
            with (draft / name).open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        draft.rename(parent / card.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return Bundle.open(parent / card.name)


def starters() -> list[Bundle]:
    cards = paths.shipped("models_store").glob(f"[!.]*/{CARD}")
    return [Bundle.open(card.parent) for card in sorted(cards)]


@dataclass(frozen=True, eq=False)
class Model:
    """One head of a bundle, in use."""

    bundle: Bundle
    head: Head

    @property
    def card(self) -> Card:
        return self.bundle.card

    def run(self, inputs: Mapping[str, Array]) -> Array:
        return self.bundle.run(self.head, inputs)


ActiveModels = dict[tuple[str, str], Model]
"""The model for each species and slot."""


def panel_of(bundles: Iterable[Bundle]) -> ActiveModels:
    """A later bundle takes over the slots that it has heads for."""
    return {
        (bundle.card.species, head.slot): Model(bundle, head)
        for bundle in bundles
        for head in bundle.card.heads
    }
