"""What the benchmarks share: data, scratch workspaces, and timing whole processes."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.helpers import BIN, KERAS, ROOT

DATA = Path(os.environ.get("EMBRYO_TEST_DATA", ROOT.parent / "shared/data")).resolve()
BOVINE = [
    "import",
    DATA / "bovine/images",
    "--sheet",
    DATA / "bovine/labels.csv",
    "--species",
    "bovine",
    "--dataset",
    "bovine",
]
GRADES = ["--target", "grade_modal", "--positive", "1", "--negative", "3"]


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder for inputs, with an empty workspace in it."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EMBRYO_HOME"] = f"{folder}/home"
        yield Path(folder)


def run(*command: object) -> Run:
    """Wall time, and the peak memory that Linux reports for the process."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors)
        peak = 0
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = int(status.partition("VmHWM:")[2].partition("kB")[0] or peak)
            time.sleep(0.01)
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(errors.read())
        return Run(seconds, peak / 1000, output.read())


def embryo(*arguments: object) -> Run:
    return run(BIN / "embryo", *arguments)


def keras(job: str, folder: Path) -> Run:
    return run(KERAS, DATA.parent / "baseline/keras_baseline.py", job, folder)


def median(work: Callable[[], Run], times: int = 3) -> Run:
    return sorted((work() for _ in range(times)), key=lambda own: own.seconds)[times // 2]


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def percentile_95(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, a row at a time."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        cells = (
            (
                f"{cell:.3g}"
                if isinstance(cell, float) and cell < 100
                else f"{cell:.0f}"
                if isinstance(cell, float)
                else str(cell)
            )
            for cell in row
        )
        print(f"| {' | '.join(cells)} |", flush=True)
