"""Convert a user's own copy of the heads of Mapstone et al. 2024 (github.com/CMapstone/eMLife)."""

import tempfile
import zipfile
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.common.files import UNREADABLE, File, digest_of
from embryo_core.models.bundle import Contents
from embryo_core.models.card import LIVE_BIRTH, Card, Head
from embryo_core.models.inputs import ModelInput, input_record
from embryo_core.records.words import Moment, Slot, Species
from embryo_core.training.data.cases import picture_input
from embryo_core.training.export import to_onnx
from embryo_core.training.keras_files import Dense, read_activation, read_dense, read_mobilenet

FOLDERS = {
    Moment.PN: "PN",
    Moment.TWO_CELL: "2cell",
    Moment.FOUR_CELL: "4cell",
    Moment.MORULA: "9cell",
    Moment.BLASTOCYST: "blastocyst",
}
THROUGH_STAGE_LAYER = (Moment.PN, Moment.FOUR_CELL)
STAGE_MODEL = "transfermodel/model640.h5"
WEIGHTS = "mobilenet_v2_weights_tf_dim_ordering_tf_kernels_1.0_224_no_top.h5"
WEIGHTS_URL = f"https://storage.googleapis.com/tensorflow/keras-applications/mobilenet_v2/{WEIGHTS}"
SIDE = 224
MEMBERS = 50
PAPERS_HQB_THRESHOLD = 0.83
EXAMPLE_PICTURES = 3
LONGEST_ERROR_SHOWN = 200
ACTIVATIONS = {
    "linear": nn.Identity,
    "relu": nn.ReLU,
    "sigmoid": nn.Sigmoid,
    "tanh": nn.Tanh,
    "elu": nn.ELU,
    "selu": nn.SELU,
    "swish": nn.SiLU,
    "softplus": nn.Softplus,
}


class Conversion(NamedTuple):
    bundles: list[Contents]
    """One for each moment."""
    notes: list[str]
    """What was left out, for the user."""


class PublishedModel(nn.Module):
    """Flat RGB [embryos, SIDE × SIDE × 3] to each member's probability of live birth."""

    def __init__(self, layers: Sequence[nn.Module]) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, flat: Tensor) -> Tensor:
        pixels = flat.reshape(-1, SIDE, SIDE, 3).permute(0, 3, 1, 2)
        # Keras' MobileNetV2 takes values from -1 to 1.
        return torch.sigmoid(self.layers(pixels / 127.5 - 1))


def convert_given(source: File | Path, weights: File | Path | None, family: str) -> Conversion:
    """As `convert`, for a folder or a ZIP of it, and for weights that may have been uploaded."""
    with tempfile.TemporaryDirectory() as scratch:
        if isinstance(source, File):
            source = _unpacked(source, Path(scratch, "eMLife"))
        if isinstance(weights, File):
            Path(scratch, WEIGHTS).write_bytes(weights.read(limits.BUNDLE_BYTES))
            weights = Path(scratch, WEIGHTS)
        return convert(source, weights, family)


def _unpacked(file: File, folder: Path) -> Path:
    """Only the files that are wanted, and each under our name for it, never the ZIP's."""
    wanted = [WEIGHTS, STAGE_MODEL]
    for name in FOLDERS.values():
        wanted += [f"models/{name}/model{number}.h5" for number in range(MEMBERS)]
    try:
        archive = zipfile.ZipFile(file.open())
        entries = {
            place: entry
            for entry in archive.infolist()
            for place in wanted
            if f"/{entry.filename}".endswith(f"/{place.removeprefix('models/')}")
        }
        if sum(entry.file_size for entry in entries.values()) > limits.BUNDLE_BYTES:
            raise UserError(f"{file.name} unpacks to more than eMLife does.")
        for place, entry in entries.items():
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            (folder / place).write_bytes(archive.read(entry))
    except UNREADABLE as error:
        raise UserError(f"{file.name} is damaged.") from error
    if not (folder / "models" / FOLDERS[Moment.BLASTOCYST]).is_dir():
        raise UserError(f"{file.name} is neither an exported model nor a copy of eMLife.")
    return folder


def convert(folder: Path, weights: Path | None, family: str) -> Conversion:
    """Bundles named `<family>-<moment>`. `weights` is Keras' MobileNetV2, if it lies elsewhere."""
    models = _find_models(folder)
    weights = _find_weights(folder, weights)
    stage_model = _first_file(models.parent / STAGE_MODEL, models / STAGE_MODEL)
    try:
        modules = _read_models(models, weights, stage_model)
        bundles = [_bundle(family, moment, module) for moment, module in modules.items()]
    except (OSError, KeyError, ValueError, RuntimeError, IndexError) as error:
        detail = str(error)[:LONGEST_ERROR_SHOWN]
        raise UserError(
            f"The files are not laid out as eMLife's and Keras' are: {detail}"
        ) from error
    notes = []
    if stage_model is None:
        notes.append(f"{STAGE_MODEL} is missing, so the PN and 4cell models were not imported.")
    return Conversion(bundles, notes)


def _find_models(folder: Path) -> Path:
    for candidate in (folder / "models", folder):
        if (candidate / FOLDERS[Moment.BLASTOCYST]).is_dir():
            return candidate
    raise UserError(
        f"{folder} is neither a bundle (no card.json) nor a copy of eMLife (no models/blastocyst)."
    )


def _find_weights(folder: Path, given: Path | None) -> Path:
    if given:
        found = _first_file(given)
    else:
        found = _first_file(folder / WEIGHTS, Path.home() / ".keras/models" / WEIGHTS)
    if found is None:
        raise UserError(
            f"eMLife needs Keras' own MobileNetV2 weights. Download {WEIGHTS_URL} and give it too,"
            " on the page or as --weights."
        )
    return found


def _first_file(*paths: Path) -> Path | None:
    return next((path for path in paths if path.is_file()), None)


def _read_models(
    models: Path, weights: Path, stage_model: Path | None
) -> dict[Moment, PublishedModel]:
    """For each moment whose layers are all there."""
    backbone = read_mobilenet(weights)
    stage_layer = _stage_layer(stage_model) if stage_model else None
    modules = {}
    for moment, name in FOLDERS.items():
        if moment not in THROUGH_STAGE_LAYER:
            modules[moment] = PublishedModel([backbone, _members(models / name)])
        elif stage_layer:
            modules[moment] = PublishedModel([backbone, *stage_layer, _members(models / name)])
    return modules


def _stage_layer(path: Path) -> list[nn.Module]:
    activation = read_activation(path)
    if activation is None or activation not in ACTIVATIONS:
        raise UserError(
            f"{STAGE_MODEL} uses the activation {activation}, which cannot be converted."
        )
    return [read_dense(path).as_module(), ACTIVATIONS[activation]()]


def _members(folder: Path) -> nn.Linear:
    """One logit for each member: the second of two softmax units is the sigmoid of their gap."""
    layers = [read_dense(folder / f"model{number}.h5") for number in range(MEMBERS)]
    weight = torch.stack([layer.weight[1] - layer.weight[0] for layer in layers])
    bias = torch.stack([layer.bias[1] - layer.bias[0] for layer in layers])
    return Dense(weight, bias).as_module()


def _bundle(family: str, moment: Moment, module: PublishedModel) -> Contents:
    encoder = "published_whole" if moment is Moment.BLASTOCYST else "published_crop"
    fed = picture_input(moment, encoder)
    shape = (EXAMPLE_PICTURES, SIDE * SIDE * 3)
    examples = torch.randint(256, shape, generator=torch.manual_seed(0)).float()
    onnx = to_onnx(module, {str(fed): examples})
    head = Head(slot=Slot.of(moment), inputs=[str(fed)], sha256=digest_of(onnx))
    return Contents(_card(family, head, fed), {head.slot: onnx})


def _card(family: str, head: Head, fed: ModelInput) -> Card:
    is_blastocyst = fed.moment is Moment.BLASTOCYST
    return Card(
        name=f"{family}-{fed.moment}",
        created=date.today().isoformat(),
        recipe="emlife",
        species=Species.HUMAN,
        moment=fed.moment,
        main=head.slot,
        target=LIVE_BIRTH,
        predicts="Live birth, uncalibrated: the score is not a chance.",
        score_name="Uncalibrated eMLife score",
        population="fresh ICSI transfers at one clinic",
        data="700 transferred embryos of Mapstone et al. 2024, by its authors' account.",
        licence="None was published. This is the lab's own conversion; do not pass it on.",
        caveats=["It has not been tested here. Evaluate it on your own outcomes."],
        seed=0,
        heads=[head],
        hqb_threshold=PAPERS_HQB_THRESHOLD if is_blastocyst else None,
        hqb_source="the paper's, for this model" if is_blastocyst else "",
        reordering_moments=[Moment.PN] if is_blastocyst else [],
        family=family,
        **input_record(fed.preprocessing, [fed.encoder]),
    )
