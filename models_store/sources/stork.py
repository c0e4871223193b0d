"""Read the two STORK datasets: Khosravi et al. 2019, and STORK-A of Barnes et al. 2023."""

from pathlib import Path

from embryo_core.intake.batches import read_batch
from embryo_core.records.embryo import Embryo
from embryo_core.records.grades import part_value

EARLY_BLASTOCYST = 1
EXPANDED = 3


def stork(data: Path) -> list[Embryo]:
    return read_batch([data / "stork"]).embryos


def stork_a(data: Path) -> list[Embryo]:
    return read_batch([data / "stork_a/images"], data / "stork_a/test-samples.xlsx").embryos


def expansion_of(embryo: Embryo) -> float:
    """Gardner's expansion grade, or 0 if it has none."""
    return part_value(embryo.facts, "expansion") or 0
