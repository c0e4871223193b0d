"""How often a changed microscope is noticed, and how often an unchanged one raises an alarm.

The method was settled on the bovine pictures with odd numbers, every other generated picture
and the simulated clinic. This takes the rest, and human pictures that it was not settled on.
"""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from sklearn.linear_model import RidgeClassifierCV

from benchmarks.harness import BOVINE_LABELS, BOVINE_PICTURES, DATA, Row, table
from embryo_core.common.arrays import Array
from embryo_core.common.files import File
from embryo_core.evaluation.drift import Pictures, Verdict, shift
from embryo_core.models.encoders import DEFAULT_ENCODER
from embryo_core.records.embryo import Picture
from embryo_core.scoring.analysis import PictureRequest, analyse

SEED = 2027
TRIALS = 40
MONTHS_TESTED = 12
CHANGED_PICTURES = 60
# Bovine files are numbered as they were taken. The lamp or its filter changed between these two.
LAST_UNDER_FIRST_LAMP = 120
FIRST_UNDER_SECOND_LAMP = 150

Change = Callable[[Array], Array]
"""Of [height, width, 3] pixels, as floats from 0 to 255."""


class Size(NamedTuple):
    """In patients. Each has one picture, since the data do not say who are siblings."""

    reference: int
    month: int


SIZES = (Size(30, 10), Size(60, 20), Size(180, 40))


def _blurred(pixels: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(pixels, (0, 0), sigma)


def _shrunk(pixels: Array, to: float) -> Array:
    return cv2.resize(pixels, None, fx=to, fy=to, interpolation=cv2.INTER_AREA)


def _other_camera(pixels: Array) -> Array:
    half = _shrunk(pixels, 0.5)
    noise = np.random.default_rng(int(half.sum())).normal(0, 4, half.shape[:2])
    return np.asarray(2 * half - _blurred(half, 1.5) + noise[..., None])


def _dim_and_uneven(pixels: Array) -> Array:
    return np.asarray(255 * (pixels / 255) ** 1.5 * np.linspace(0.6, 1, pixels.shape[1])[:, None])


CHANGES: dict[str, Change] = {
    "Optics like phase contrast": lambda pixels: 128 - 1.5 * (pixels - _blurred(pixels, 12)),
    "Optics with relief": lambda pixels: pixels + cv2.Sobel(_blurred(pixels, 2), -1, 1, 0),
    "Blur of 4 px": partial(_blurred, sigma=4),
    "Blur of 2 px": partial(_blurred, sigma=2),
    "A camera with half the pixels, sharpening and noise": _other_camera,
    "A quarter of the pixels across": partial(_shrunk, to=0.25),
    "Dim and uneven light": _dim_and_uneven,
}


class Case(NamedTuple):
    """Where a trial draws from. An embryo that is in its month is never in its reference."""

    name: str
    reference: dict[Path, Array]
    month: dict[Path, Array]


def main() -> None:
    with BOVINE_LABELS.open() as labels:
        grades = {
            BOVINE_PICTURES / row["image"]: row["grade_modal"] for row in csv.DictReader(labels)
        }
    even = sorted((path for path in grades if _number(path) % 2 == 0), key=_number)
    bovine = embedded(even)
    sizes = [f"{size.reference} against {size.month}" for size in SIZES]
    print(f"\nOf {TRIALS} trials, the share in % that said drifted / cannot tell / no drift.")
    print("The heads give the patients of the reference and the month, or all that there are.")
    rng = np.random.default_rng(SEED)
    unchanged = [_row(case, rng) for case in _unchanged(bovine, grades)]
    table(["Unchanged", *sizes], [*unchanged, _by_date(bovine)])
    some = list(bovine)[:: len(bovine) // CHANGED_PICTURES]
    changed = {name: embedded(some, change) for name, change in CHANGES.items()}
    table(["Changed", *sizes], (_row(case, rng) for case in _changed(bovine, changed)))
    heads = ["What it does to a score", "Mean shift, in SD", "Correlation with the score before"]
    table(heads, _harm(bovine, changed, grades))


def embedded(paths: Iterable[Path], change: Change | None = None) -> dict[Path, Array]:
    """Of those that are usable, as the product takes them."""
    files = {path: File(path.name, partial(_opened, path, change)) for path in paths}
    analyses = analyse(
        [PictureRequest(Picture(file), [DEFAULT_ENCODER]) for file in files.values()]
    )
    pairs = zip(files, analyses, strict=True)
    return {path: each.for_scoring(DEFAULT_ENCODER) for path, each in pairs if each.is_usable}


def _opened(path: Path, change: Change | None) -> io.BytesIO:
    if change is None:
        return io.BytesIO(path.read_bytes())
    changed = change(np.asarray(cv2.imread(str(path)), np.float32))
    return io.BytesIO(cv2.imencode(".jpg", changed.clip(0, 255).astype(np.uint8))[1].tobytes())


def _unchanged(bovine: dict[Path, Array], grades: dict[Path, str]) -> Iterator[Case]:
    def of_grade(grade: str) -> dict[Path, Array]:
        return {path: features for path, features in bovine.items() if grades[path] == grade}

    yield Case("At random", bovine, bovine)
    yield Case("Only grade 1, against all grades", bovine, of_grade("1"))
    yield Case("Only grade 3, against all grades", bovine, of_grade("3"))
    yield Case("All grades, against grade 1", of_grade("1"), bovine)
    yield Case("Only grade 3, against grade 1", of_grade("1"), of_grade("3"))


def _changed(bovine: dict[Path, Array], changed: dict[str, dict[Path, Array]]) -> Iterator[Case]:
    for name, month in changed.items():
        yield Case(f"{name} (simulated)", bovine, month)
    yield Case(
        "The data's own change of lamp",
        {path: each for path, each in bovine.items() if _number(path) <= LAST_UNDER_FIRST_LAMP},
        {path: each for path, each in bovine.items() if _number(path) >= FIRST_UNDER_SECOND_LAMP},
    )
    generated = embedded(sorted((DATA / "synthetic_stages/blastocyst").iterdir())[1::2])
    # STORK has seven planes of each embryo.
    planes = {
        path.stem.split("_")[-3]: path for path in sorted((DATA / "stork").rglob("*_0_*.jpg"))
    }
    stills = [path for path in (DATA / "stork_a").rglob("*") if path.suffix in (".jpg", ".png")]
    human = embedded([*planes.values(), *sorted(stills)])
    yield Case("A clinic's human blastocysts, against generated ones", generated, human)


def _harm(
    bovine: dict[Path, Array], changed: dict[str, dict[Path, Array]], grades: dict[Path, str]
) -> Iterator[Row]:
    """To a ridge model of grade 1 against 3, from the pictures that were not changed."""
    judged = {path for month in changed.values() for path in month}
    learned = [path for path in bovine if path not in judged and grades[path] in ("1", "3")]
    model = RidgeClassifierCV(np.logspace(0, 5, 11))
    model.fit([bovine[path] for path in learned], [grades[path] == "1" for path in learned])
    for name, month in changed.items():
        before = model.decision_function([bovine[path] for path in month])
        after = model.decision_function(list(month.values()))
        moved = (after - before).mean() / before.std()
        yield [name, f"{moved:+.2f}", f"{np.corrcoef(before, after)[0, 1]:.2f}"]


def _row(case: Case, rng: np.random.Generator) -> Row:
    cells = []
    for size in SIZES:
        verdicts = []
        for _ in range(TRIALS):
            month = _drawn(list(case.month), size.month, rng)
            others = [path for path in case.reference if path not in month]
            reference = [case.reference[path] for path in _drawn(others, size.reference, rng)]
            verdicts.append(_verdict(reference, [case.month[path] for path in month]))
        cells.append(_shares(verdicts))
    return [f"{case.name}: {len(case.reference)} and {len(case.month)} pictures", *cells]


def _by_date(bovine: dict[Path, Array]) -> Row:
    """The first pictures under the second lamp, against each later run of them. The white balance
    and the grades vary from batch to batch."""
    ordered = [each for path, each in bovine.items() if _number(path) >= FIRST_UNDER_SECOND_LAMP]
    cells = []
    for size in SIZES:
        known = min(size.reference, len(ordered) - 2 * size.month)
        starts = range(known, len(ordered) - size.month + 1, size.month)
        verdicts = [_verdict(ordered[:known], ordered[at : at + size.month]) for at in starts]
        cells.append(f"{_shares(verdicts)} of {len(verdicts)} months")
    return ["By date", *cells]


def _verdict(reference: Sequence[Array], month: Sequence[Array]) -> Verdict:
    both = [Pictures(np.array(each), np.arange(len(each))) for each in (reference, month)]
    found = shift(*both, tests=MONTHS_TESTED)
    return found.verdict if found else Verdict.CANNOT_TELL


def _shares(verdicts: Sequence[Verdict]) -> str:
    counts = Counter(verdicts)
    order = (Verdict.DRIFTED, Verdict.CANNOT_TELL, Verdict.NO_DRIFT)
    return " / ".join(f"{100 * counts[verdict] / len(verdicts):.0f}" for verdict in order)


def _drawn(paths: Sequence[Path], count: int, rng: np.random.Generator) -> list[Path]:
    return [paths[place] for place in rng.permutation(len(paths))[:count]]


def _number(path: Path) -> int:
    return int(path.stem.removeprefix("blq"))


if __name__ == "__main__":
    main()
