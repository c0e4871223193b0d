"""A bundle as one ZIP file, to hand to another lab."""

import io
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, TYPE_CHECKING

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.common.files import UNREADABLE, File, digest_of
from embryo_core.models.bundle import CARD, Bundle, Contents
from embryo_core.models.card import Card, Head, read_card
from embryo_core.models.inputs import MORE_FACTORS, TIMED
from embryo_core.models.sessions import open_session

if TYPE_CHECKING:
    import onnx

CARD_BYTES = 5 * limits.MEGABYTE


def pack(bundle: Bundle) -> bytes:
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.write(bundle.folder / CARD, CARD)
        for head in bundle.card.heads:
            archive.writestr(head.file_name, bundle.onnx(head))
    return saved.getvalue()


def unpack(file: File) -> Contents:
    """Only the files that the card names are read, and none is written under its own name."""
    try:
        archive = zipfile.ZipFile(file.open())
        names = archive.namelist()
        folder = min(name for name in names if name.rpartition("/")[2] == CARD).removesuffix(CARD)
    except (*UNREADABLE, ValueError) as error:
        raise UserError(f"{file.name} is not an exported model.") from error
    if sum(entry.file_size for entry in archive.infolist()) > limits.BUNDLE_BYTES:
        megabytes = limits.BUNDLE_BYTES // limits.MEGABYTE
        raise UserError(f"A model may unpack to {megabytes} MB at most.")

    def open_entry(name: str) -> IO[bytes]:
        # A missing head reads as empty, and so fails to match its card.
        return archive.open(folder + name) if folder + name in names else io.BytesIO()

    return _read(lambda name: File(name, lambda: open_entry(name)))


def read_folder(folder: Path) -> Contents:
    """An unpacked bundle, checked as a ZIP is."""
    return _read(lambda name: File.on_disk(folder / name))


def _read(file_named: Callable[[str], File]) -> Contents:
    card = read_card(file_named(CARD).read(CARD_BYTES))
    heads = {}
    for head in card.heads:
        data = file_named(head.file_name).read(limits.BUNDLE_BYTES)
        if digest_of(data) != head.sha256:
            raise UserError(f"{head.file_name} is missing or does not match the model's card.")
        if not _is_usable(card, head, data):
            raise UserError(
                f"{head.file_name} is not a plain, self-contained model with the card's inputs."
            )
        heads[head.slot] = data
    return Contents(card, heads)


def _is_usable(card: Card, head: Head, data: bytes) -> bool:
    import onnx

    try:
        if not _is_plain(onnx.load_from_string(data)):
            return False
        shapes = {tensor.name: tensor.shape for tensor in open_session(data).get_inputs()}
        widths = {TIMED: len(card.timing_columns), MORE_FACTORS: len(card.more_factors)}
        if any(shapes[name][1] != widths[name] for name in widths.keys() & shapes):
            return False
        return shapes.keys() <= set(head.inputs)
    except Exception:  # Protobuf's and ONNX Runtime's errors share no other base.
        return False


def _is_plain(model: "onnx.ModelProto") -> bool:
    """Arithmetic only: no loops, custom operators or weights in other files."""
    graph = model.graph
    if model.functions or graph.sparse_initializer or any(node.domain for node in graph.node):
        return False
    tensors = list(graph.initializer)
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        if attribute.HasField("g") or attribute.graphs or attribute.HasField("sparse_tensor"):
            return False
        tensors += [attribute.t, *attribute.tensors]
    return not any(tensor.external_data for tensor in tensors)
