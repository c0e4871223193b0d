"""What the benchmarks share: data, scratch workspaces, and timing whole processes."""

import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.helpers import BIN, KERAS, ROOT

DATA = Path(os.environ.get("EMBRYO_TEST_DATA", ROOT.parent / "shared/data")).resolve()
BOVINE_PICTURES = DATA / "bovine/images"
BOVINE_LABELS = DATA / "bovine/labels.csv"
# The command's options for telling bovine grade 1 from grade 3, and for the fast backbone.
GRADES = ["--target", "grade_modal", "--positive", "1", "--negative", "3"]
MOBILENET = ["--backbone", "mobilenetv2"]
FAST_MODEL = "fast"
SECONDS_BETWEEN_POLLS = 0.01
PEAK_KILOBYTES = re.compile(r"VmHWM:\s*(\d+) kB")

Row = Sequence[object]


@dataclass(frozen=True)
class Run:
    """A process that has ended."""

    seconds: float
    megabytes: float
    """The peak memory that Linux reports."""
    output: str


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder for inputs, with an empty workspace in it."""
    with tempfile.TemporaryDirectory() as folder:
        use_workspace(Path(folder) / "home")
        yield Path(folder)


def use_workspace(home: Path) -> None:
    """For the API and for every command from here on."""
    os.environ["EMBRYO_HOME"] = str(home)


def run(*command: object) -> Run:
    """Raises if the command fails."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors)
        megabytes = _wait_for_peak_memory(process)
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(errors.read())
        return Run(seconds, megabytes, output.read())


def _wait_for_peak_memory(process: subprocess.Popen[bytes]) -> float:
    """In megabytes. Linux reports it only while the process lives."""
    kilobytes = 0
    while process.poll() is None:
        if reported := PEAK_KILOBYTES.search(Path(f"/proc/{process.pid}/status").read_text()):
            kilobytes = int(reported[1])
        time.sleep(SECONDS_BETWEEN_POLLS)
    return kilobytes / 1000


def embryo(*arguments: object) -> Run:
    return run(BIN / "embryo", *arguments)


def keras(job: str, folder: Path) -> Run:
    """The Keras baseline, whose jobs are `score` and `train`."""
    return run(KERAS, DATA.parent / "baseline/keras_baseline.py", job, folder)


def import_bovine() -> Run:
    """As the dataset `bovine`."""
    options = ["--sheet", BOVINE_LABELS, "--species", "bovine", "--dataset", "bovine"]
    return embryo("import", BOVINE_PICTURES, *options)


def train_fast_model() -> Run:
    """On what `import_bovine` stored."""
    options = ["--dataset", "bovine", *GRADES, "--name", FAST_MODEL, *MOBILENET]
    return embryo("train", "viability", *options)


def median(runs: Sequence[Run]) -> Run:
    """The one that took the median time."""
    return sorted(runs, key=lambda finished: finished.seconds)[len(runs) // 2]


def timed(work: Callable[..., object], *arguments: Any, **options: Any) -> float:
    """The seconds that a call takes."""
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def percentile_95(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def table(header: Sequence[str], rows: Iterable[Row]) -> None:
    """Print it as Markdown, a row at a time."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:.3g}" if value < 100 else f"{value:.0f}"
