"""Import and score 2,000 and 20,000 pictures, and go on after a kill."""

import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import (
    FAST_MODEL,
    embryo,
    import_bovine,
    scratch,
    table,
    train_fast_model,
    use_workspace,
)
from embryo_core.common.parallel import in_parallel
from tests.helpers import BIN, drawn

FEW = 2_000
MANY = 20_000
SCORE = ["score", "--dataset", "d", "--model", FAST_MODEL]


class Cost(NamedTuple):
    """Of importing and scoring one set of pictures. It is a row of the table."""

    name: str
    import_seconds: float
    score_seconds: float
    megabytes: float

    @property
    def seconds(self) -> float:
        return self.import_seconds + self.score_seconds


def main() -> None:
    with scratch() as folder:
        model = folder / "fast.zip"
        import_bovine()
        train_fast_model()
        embryo("models", "export", FAST_MODEL, model)
        few_pictures = draw_pictures(folder / "few", FEW)
        many_pictures = draw_pictures(folder / "many", MANY)

        few = measure(folder / "home-few", few_pictures, model)
        many = measure(folder / "home-many", many_pictures, model)
        resumed = measure(folder / "home-killed", few_pictures, model, few.score_seconds / 2)
        table(["Pictures", "Import, s", "Score, s", "Peak MB"], [few, many, resumed])
        print(
            f"\nTen times the pictures: {many.seconds / few.seconds:.1f}× the time,"
            f" {many.megabytes / few.megabytes:.2f}× the memory."
        )


def draw_pictures(folder: Path, count: int) -> Path:
    folder.mkdir()
    for number, picture in enumerate(in_parallel(drawn, range(count))):
        (folder / f"x{number}.jpg").write_bytes(picture)
    return folder


def measure(home: Path, pictures: Path, model: Path, kill_after: float | None = None) -> Cost:
    """In a new workspace. All are one cohort, which is the worst case for memory.

    With `kill_after`, a first scoring is killed after so many seconds, and the second is timed.
    """
    count = len(list(pictures.iterdir()))
    name = f"{count:,}"
    use_workspace(home)
    embryo("models", "import", model)
    stored = embryo("import", pictures, "--dataset", "d", "--species", "bovine")
    if kill_after is not None:
        _score_until_killed(kill_after)
        name += ", scoring again after a kill halfway"
    scored = embryo(*SCORE)
    _header, *ranking = scored.output.splitlines()
    if len(ranking) != count:
        raise RuntimeError("Some embryos are missing from the ranking.")
    return Cost(name, stored.seconds, scored.seconds, max(stored.megabytes, scored.megabytes))


def _score_until_killed(seconds: float) -> None:
    process = subprocess.Popen(
        [BIN / "embryo", *SCORE], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    time.sleep(seconds)
    process.kill()
    process.wait()
