"""`python -m benchmarks [NAME...]` prints the tables of docs/benchmarks.md. It needs Linux."""

import importlib
import sys

BENCHMARKS = (
    "speed",
    "lab_work",
    "pages",
    "soak",
    "trail",
    "scale",
    "sheets",
    "incubator",
    "starters",
    "learning",
    "drift",
    "turki",
)

for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n## {name}", flush=True)
    importlib.import_module(f"benchmarks.{name}").main()
