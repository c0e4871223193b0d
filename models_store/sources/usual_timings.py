"""The usual hours of each event at Nantes, from the phase tables of Gomez et al. 2022.

The tables give RUN numbers and no hours. Their lengths fall into clusters that are a day apart,
at 72 runs a day or at 96, and some recordings began only on day 1. So only those are used that
saw the second polar body, and that ran for so long that they can only be of 96 runs a day.
"""

import csv
import json
from pathlib import Path

import numpy as np

from embryo_core.common import paths
from embryo_core.records.events import TIMINGS, Source
from embryo_core.records.timings import Timing, sure_hours
from embryo_core.records.usual_range import PERCENTILES, usual_ranges

# The one recording whose hours are at hand. It is of 96 runs a day.
TIMES_TABLE = "nantes/embryo_dataset_time_elapsed/AA83-7_timeElapsed.csv"
# At 72 runs a day, day 6 ends before this run. At 96 a day, day 5 ends after it.
FEWEST_RUNS = 440
CREDIT = (
    "Gomez et al. 2022, doi:10.1016/j.dib.2022.108258, University Hospital of Nantes; phase tables"
    " as revised by the EMFiT authors"
)


def build(data: Path) -> None:
    path = paths.shipped("models_store") / "usual_timings.json"
    path.write_text(json.dumps(summary(data), indent=1) + "\n", encoding="utf-8")


def summary(data: Path) -> dict[str, object]:
    runs, hours = np.loadtxt(data / TIMES_TABLE, delimiter=",", skiprows=1, unpack=True)
    pace, start = np.polyfit(runs, hours, 1).round(3).tolist()
    tables = [_phases(path) for path in sorted((data / "nantes_phases").glob("*_phases.csv"))]
    embryos = [
        {
            name: Timing(start + pace * phases[name].start, Source.SHEET)
            for name in TIMINGS
            if name in phases
        }
        for phases in tables
        if "tPB2" in phases and max(phase[-1] for phase in phases.values()) >= FEWEST_RUNS
    ]
    ranges = usual_ranges(map(sure_hours, embryos))
    return {
        "credit": CREDIT,
        "licence": "CC BY-NC-SA 4.0",
        "hours": f"{start} + {pace} × RUN",
        "embryos": len(embryos),
        "of_tables": len(tables),
        "percentiles": list(PERCENTILES),
        "ranges": {name: usual._asdict() for name, usual in ranges.items()},
    }


def _phases(path: Path) -> dict[str, range]:
    """Each phase's runs. The tables write t9 as `t9+`."""
    rows = filter(None, csv.reader(path.read_text(encoding="utf-8").splitlines()))
    return {name.rstrip("+"): range(int(first), int(last) + 1) for name, first, last in rows}
