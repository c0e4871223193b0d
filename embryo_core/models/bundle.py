"""A bundle: an immutable folder of ONNX heads and their card."""

import json
import secrets
import shutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cachetools.func import lru_cache

from embryo_core.common import paths, private
from embryo_core.common.arrays import Array
from embryo_core.common.errors import UserError
from embryo_core.common.files import digest_of
from embryo_core.models.card import Card, Head, read_card
from embryo_core.models.inputs import Framing, Input, ModelInput
from embryo_core.models.sessions import Session, open_session
from embryo_core.records.words import Slot

CARD = "card.json"
STARTERS_PREDICTIONS = "out_of_fold.csv"
"""Beside a starter's card: its scores for what it had not learned from, with the labels."""
UNFINISHED = ".unfinished-"
# trained_on.json keeps so many characters of each digest.
SHORT_DIGEST = 10


class Contents(NamedTuple):
    """A bundle in memory, before it is written."""

    card: Card
    heads: Mapping[Slot, bytes]
    """Each head's ONNX file."""


@dataclass(frozen=True, eq=False)
class Bundle:
    """A model as it lies on disk."""

    folder: Path
    card: Card

    @classmethod
    def open(cls, folder: Path) -> "Bundle":
        path = folder / CARD
        if not path.is_file():
            raise UserError(f"The model {folder.name} has lost its {CARD}.")
        return cls(folder, _card(path, path.stat().st_mtime_ns))

    @property
    def name(self) -> str:
        return self.card.name

    @property
    def is_starter(self) -> bool:
        return self.folder.parent == paths.shipped("models_store")

    @property
    def files(self) -> list[Path]:
        """The card and the heads, whatever else lies in the folder."""
        return [self.folder / CARD, *(self.folder / head.file_name for head in self.card.heads)]

    def check_is_whole(self) -> None:
        """Each head is read only once, unless its file changes."""
        for head in self.card.heads:
            path = self.folder / head.file_name
            state = path.stat() if path.is_file() else None
            _check_once(path, head.sha256, state and (state.st_mtime_ns, state.st_size))

    def has_seen(self, digests: Collection[str]) -> bool:
        """Whether any of these files is a public picture that the starters in it learned from."""
        public = _public_digests()
        names = [self.name] if self.is_starter else self.card.started_from
        return any(
            digest[:SHORT_DIGEST] in public.get(name, ()) for name in names for digest in digests
        )

    def model(self, slot: Slot | None = None) -> "Model":
        """The head in a slot, by default the main one, ready to run."""
        return Model(self, self.card.head(slot))

    def onnx(self, head: Head) -> bytes:
        """The head's file, checked against the card."""
        return _checked(self.folder / head.file_name, head.sha256)


@dataclass(frozen=True, eq=False)
class Model:
    """One head of a bundle, in use."""

    bundle: Bundle
    head: Head

    @property
    def card(self) -> Card:
        return self.bundle.card

    @property
    def slot(self) -> Slot:
        return self.head.slot

    @cached_property
    def inputs(self) -> list[Input]:
        return self.card.inputs_of(self.head)

    @cached_property
    def picture_inputs(self) -> list[ModelInput]:
        return [fed for fed in self.inputs if isinstance(fed, ModelInput)]

    @cached_property
    def framings(self) -> dict[ModelInput, Framing]:
        """For each picture that it takes of an embryo, the one that it was trained on."""
        offsets = self.card.offsets
        return {
            fed: Framing(fed.moment, offsets[fed.moment], fed.preprocessing)
            for fed in self.picture_inputs
            if fed.moment
        }

    @property
    def widths(self) -> dict[Input, int]:
        """The number of features of each input that its graph reads."""
        widths = {tensor.name: tensor.shape[1] for tensor in self._session.get_inputs()}
        return {fed: widths[str(fed)] for fed in self.inputs if str(fed) in widths}

    def run(self, inputs: Mapping[Input, Array]) -> Array:
        """From [embryos, features] of each input, to [embryos, members] or [embryos, classes]."""
        feed = {str(fed): inputs[fed].astype(np.float32) for fed in self.widths}
        return np.asarray(self._session.run(None, feed)[0])

    def run_each(self, embryos: Sequence[Mapping[Input, Array]]) -> Array:
        """As `run`, from each embryo's [features] of those inputs that it has."""
        feed = {}
        for fed, width in self.widths.items():
            missing = np.full(width, np.nan, np.float32)
            feed[fed] = np.stack([inputs.get(fed, missing) for inputs in embryos])
        return self.run(feed)

    @property
    def _session(self) -> Session:
        return _session(self.bundle.folder / self.head.file_name, self.head.sha256)


@lru_cache(maxsize=256)
def _card(path: Path, _changed: int) -> Card:
    return read_card(path.read_bytes())


@lru_cache(maxsize=1)
def _public_digests() -> dict[str, set[str]]:
    by_starter = json.loads((paths.shipped("models_store") / "trained_on.json").read_bytes())
    return {name: set(digests.split()) for name, digests in by_starter.items()}


def _checked(path: Path, sha256: str) -> bytes:
    data = path.read_bytes() if path.is_file() else b""
    if digest_of(data) != sha256:
        raise UserError(f"{path.name} of the model {path.parent.name} is missing or was changed.")
    return data


@lru_cache(maxsize=256)
def _check_once(path: Path, sha256: str, _version: object) -> None:
    _checked(path, sha256)


@lru_cache(maxsize=32)
def _session(path: Path, sha256: str) -> Session:
    # From bytes, so that a model cannot name a file beside it as its weights.
    return open_session(_checked(path, sha256))


def write_bundle(parent: Path, contents: Contents) -> Bundle:
    """Write the folder beside its place and then rename it, so that it is whole or absent."""
    card = contents.card
    files = {head.file_name: contents.heads[head.slot] for head in card.heads}
    files[CARD] = card.model_dump_json(indent=1).encode() + b"\n"
    draft = private.make_folder(parent / f"{UNFINISHED}{secrets.token_hex(8)}")
    try:
        for name, data in files.items():
            with private.whole_file(draft / name) as file:
                file.write(data)
        draft.rename(parent / card.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return Bundle.open(parent / card.name)


def starters() -> list[Bundle]:
    """The bundles that ship with the product."""
    cards = paths.shipped("models_store").glob(f"[!.]*/{CARD}")
    return [Bundle.open(card.parent) for card in sorted(cards)]
