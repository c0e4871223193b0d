"""A bundle as one ZIP file, to hand to another lab."""

import io
import zipfile
from collections.abc import Callable
from pathlib import Path

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.common.files import UNREADABLE, File, digest_of
from embryo_core.models.bundle import CARD, Bundle, read_card
from embryo_core.models.card import Card
from embryo_core.models.sessions import open_session

CARD_BYTES = 5 * limits.MEGABYTE
Contents = tuple[Card, dict[str, bytes]]


def pack(bundle: Bundle) -> bytes:
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.write(bundle.folder / CARD, CARD)
        for head in bundle.card.heads:
            archive.writestr(f"{head.slot}.onnx", bundle.onnx(head))
    return saved.getvalue()


def unpack(file: File) -> Contents:
    """Only the files that the card names are read, and none is written under its own name."""
    try:
        archive = zipfile.ZipFile(file.open())
        if sum(entry.file_size for entry in archive.infolist()) > limits.BUNDLE_BYTES:
            raise UserError(
                f"A model may unpack to {limits.BUNDLE_BYTES // limits.MEGABYTE} MB at most."
            )
        folder = min(
            name for name in archive.namelist() if name.rpartition("/")[2] == CARD
        ).removesuffix(CARD)
    except (*UNREADABLE, ValueError) as error:
        raise UserError(f"{file.name} is not an exported model.") from error

    def entry(name: str) -> File:
        return File(
            name,
            lambda: (
                archive.open(folder + name) if folder + name in archive.namelist() else io.BytesIO()
            ),
        )

    return _read(entry)


def read_folder(folder: Path) -> Contents:
    return _read(lambda name: File.on_disk(folder / name))


def _read(entry: Callable[[str], File]) -> Contents:
    card = read_card(entry(CARD).read(CARD_BYTES))
    heads = {head.slot: entry(f"{head.slot}.onnx").read(limits.BUNDLE_BYTES) for head in card.heads}
    for head in card.heads:
        if digest_of(heads[head.slot]) != head.sha256:
            raise UserError(f"{head.slot}.onnx is missing or does not match the model's card.")
        _check_graph(head.slot, heads[head.slot], set(head.inputs))
    return card, heads


def _check_graph(slot: str, data: bytes, inputs: set[str]) -> None:
    """Plain arithmetic only: no loops, custom operators or weights in other files."""
    import onnx

    try:
        model = onnx.load_from_string(data)
        attributes = [attribute for node in model.graph.node for attribute in node.attribute]
        tensors = [*model.graph.initializer, *(t for a in attributes for t in (a.t, *a.tensors))]
        plain = not (
            model.functions
            or model.graph.sparse_initializer
            or any(node.domain for node in model.graph.node)
            or any(a.HasField("g") or a.graphs or a.HasField("sparse_tensor") for a in attributes)
            or any(tensor.external_data for tensor in tensors)
        )
        usable = plain and {tensor.name for tensor in open_session(data).get_inputs()} <= inputs
    except Exception:  # Protobuf's and ONNX Runtime's errors share no other base.
        usable = False
    if not usable:
        raise UserError(f"{slot}.onnx is not a plain, self-contained model with the card's inputs.")
