"""Import and score 2,000 and 20,000 pictures, and go on after a kill."""

import os
import subprocess
import time
from pathlib import Path

from benchmarks.harness import BOVINE, GRADES, embryo, scratch, table
from embryo_core.common.parallel import in_parallel
from tests.helpers import BIN, drawn


def work(folder: Path, count: int, model: Path, kill_after: float = 0) -> list[object]:
    """All are one cohort, which is the worst case for memory."""
    os.environ["EMBRYO_HOME"] = str(folder / f"home-{count}-{kill_after:.0f}")
    embryo("models", "import", model)
    stored = embryo("import", folder / str(count), "--dataset", "d", "--species", "bovine")
    score = ["score", "--dataset", "d", "--model", "fast"]
    if kill_after:
        process = subprocess.Popen(
            [BIN / "embryo", *score], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        time.sleep(kill_after)
        process.kill()
        process.wait()
    scored = embryo(*score)
    if len(scored.output.splitlines()) != count + 1:
        raise RuntimeError("Some embryos are missing from the ranking.")
    return [
        f"{count:,}" + ", scoring again after a kill halfway" * bool(kill_after),
        stored.seconds,
        scored.seconds,
        max(stored.megabytes, scored.megabytes),
    ]


def main() -> None:
    with scratch() as folder:
        embryo(*BOVINE)
        embryo(
            "train",
            "viability",
            "--dataset",
            "bovine",
            *GRADES,
            "--name",
            "fast",
            "--backbone",
            "mobilenetv2",
        )
        embryo("models", "export", "fast", model := folder / "fast.zip")
        for count in (2_000, 20_000):
            (folder / str(count)).mkdir()
            for number, picture in enumerate(in_parallel(drawn, range(count))):
                (folder / str(count) / f"x{number}.jpg").write_bytes(picture)
        rows = [work(folder, count, model) for count in (2_000, 20_000)]
        (_, *small), (_, *large) = ([row[0], *map(float, map(str, row[1:]))] for row in rows)
        rows.append(work(folder, 2_000, model, kill_after=small[1] / 2))
        table(["Pictures", "Import, s", "Score, s", "Peak MB"], rows)
        print(
            f"\nTen times the pictures: {sum(large[:2]) / sum(small[:2]):.1f}× the time,"
            f" {large[2] / small[2]:.2f}× the memory."
        )
