"""Rebuild the starter models: `python -m models_store.sources DATA [NAME...]`."""

import argparse
from collections.abc import Callable
from pathlib import Path

from models_store.sources import (
    estimate,
    morphology,
    picture_check,
    starters,
    still_stages,
    usual_timings,
)

BUILDS: dict[str, Callable[[Path], None]] = {
    "picture_check": picture_check.build,
    "still_stages": still_stages.build,
    "human": morphology.build,
    "bovine": starters.bovine,
    "usual_timings": usual_timings.build,
    "clinical": estimate.build,
    "stages": starters.stages,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BUILDS)}; all by default")
    arguments = parser.parse_args()
    for name in arguments.names or BUILDS:
        BUILDS[name](arguments.data)


if __name__ == "__main__":
    main()
