"""A whole dish from an EmbryoScope's database, and then one more hour of it."""

import os
import shutil
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from pathlib import Path

from PIL import Image, ImageFilter

from benchmarks.harness import DATA, Row, embryo, scratch, table, timed
from embryo_core.intake.media.pictures import decode
from tests.helpers import frames_of, rows, saved, write_pdb

WELLS = 16
PLANES = range(-75, 76, 15)
RUNS = 700
RUNS_AN_HOUR = 6
FIRST_HOUR = 1
# A real recording of 430 frames, which is stretched and ends as a blastocyst.
RECORDING = DATA / "nantes/embryo_dataset/AAL839-6"
BLUR_A_PLANE = 0.8
JPEG_COMMENT = b"\xff\xfe"


def main() -> None:
    with scratch() as folder:
        dish = write_pdb(folder / "D2027.01.01_S00001_I0001_P.pdb", _rows(range(RUNS)))
        embryo("score", next(RECORDING.iterdir()))
        os.sync()
        copying = timed(_copy, dish, folder / "copy")
        print(
            f"\nThe file has {dish.stat().st_size / 1e9:.1f} GB. Copying it takes {copying:.1f} s."
        )
        scored = embryo("score", dish)
        costs: list[Row] = [["Score, storing nothing", scored.seconds, scored.megabytes]]
        costs.append(_import_and_rank("Import and rank", dish))
        write_pdb(dish, _rows(range(RUNS, RUNS + RUNS_AN_HOUR)))
        costs.append(_import_and_rank("One more hour: import and rank", dish))
        table([f"{WELLS} wells × {len(PLANES)} planes × {RUNS} runs", "Seconds", "Peak MB"], costs)


def _copy(source: Path, target: Path) -> None:
    shutil.copyfile(source, target)
    os.sync()
    target.unlink()


def _import_and_rank(name: str, dish: Path) -> Row:
    stored = embryo("import", dish, "--dataset", "d")
    scored = embryo("score", "--dataset", "d")
    if sum(bool(row["rank"]) for row in rows(scored.output)) != WELLS:
        raise RuntimeError("Some wells have no rank.")
    return [name, stored.seconds + scored.seconds, max(stored.megabytes, scored.megabytes)]


def _rows(runs: range) -> Iterator[tuple[int, int, int, float, bytes]]:
    """In the order in which an instrument takes them."""
    frames = frames_of(RECORDING)
    for run, well, plane in product(runs, range(1, WELLS + 1), PLANES):
        frame = frames[run * len(frames) // (RUNS + RUNS_AN_HOUR)]
        jpeg = _out_of_focus(frame, abs(plane) // PLANES.step)
        # So that no two are the same file.
        comment = f"{well:02} {run:04} {plane:+03}".encode()
        unique = jpeg[:2] + JPEG_COMMENT + (len(comment) + 2).to_bytes(2) + comment + jpeg[2:]
        yield well, run + 1, plane, FIRST_HOUR + run / RUNS_AN_HOUR, unique


@lru_cache(maxsize=len(PLANES))
def _out_of_focus(frame: Path, planes_away: int) -> bytes:
    """As large as the real frame, whose noise no blur takes away."""
    sharp = frame.read_bytes()
    if not planes_away:
        return sharp
    image = Image.fromarray(decode(sharp, side=None))
    blurred = image.filter(ImageFilter.GaussianBlur(BLUR_A_PLANE * planes_away))
    return saved(blurred, "JPEG").ljust(len(sharp), b"\0")
