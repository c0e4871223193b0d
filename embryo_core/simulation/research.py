"""Simulated patients whom one study or target needs, beside the clinic's plain transfers."""

import numpy as np

from embryo_core.records.columns import Facts
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.outcomes import FOLLOW_UP
from embryo_core.records.words import EARLY_MOMENTS, GARDNER_PARTS, Fate
from embryo_core.simulation.canvas import Rng
from embryo_core.simulation.clinic import DAYS_SINCE_TRANSFER, photographed, transfer_facts
from embryo_core.simulation.drawing import Traits
from embryo_core.simulation.pictures import annotated_recording, hours_apart
from embryo_core.simulation.traits import (
    BIRTH_RATE,
    cycle_facts,
    happens,
    other_tools_score,
    outcome,
    some_traits,
    unselected_traits,
)

# The fewest and the most days since a transfer: after the scan and before any birth,
DAYS_WHILE_PREGNANT = (40, 240)
# and long enough ago for a birth to count.
DAYS_ONCE_FOLLOWED_UP = (FOLLOW_UP.days + 1, DAYS_SINCE_TRANSFER[1])
# Time enough for a birth in between.
DAYS_BETWEEN_TRANSFERS = 550
TRANSFERS_A_PATIENT = (2, 3)

# As far apart as leaves every hour near enough to a frame, and ending at the last hour.
FILMED_HOURS = [hours + 1 for hours in hours_apart(3)]

EMBRYOS_A_COHORT = 6
# In standard deviations of the blastocyst's quality. Below it, none forms.
ARRESTS_BELOW = -0.4
OF_A_BLASTOCYST = ("day", "diameter_um", *GARDNER_PARTS)


def recent_transfers(count: int, seed: int = 0) -> list[Embryo]:
    """Single transfers that have had their scan. Whether there will be a birth is not known."""
    rng = np.random.default_rng([seed, 2, 1])
    embryos = []
    for number in range(1, count + 1):
        born = happens(BIRTH_RATE, rng)
        facts = cycle_facts(born, rng) | transfer_facts(int(rng.integers(*DAYS_WHILE_PREGNANT)))
        facts["heartbeats"] = outcome([born], rng)["heartbeats"]
        embryos.append(_scored(Key(f"SIM-H{number}", "1", "1"), some_traits(born, rng), facts, rng))
    return embryos


def repeated_transfers(patients: int, seed: int = 0) -> list[Embryo]:
    """Each patient has several of one cycle's embryos transferred, one at a time."""
    rng = np.random.default_rng([seed, 2, 2])
    embryos = []
    for patient in range(1, patients + 1):
        births = [happens(BIRTH_RATE, rng) for _ in range(rng.choice(TRANSFERS_A_PATIENT))]
        of_cycle = cycle_facts(births[0], rng)
        last_days_ago = DAYS_ONCE_FOLLOWED_UP[0] + int(rng.integers(DAYS_BETWEEN_TRANSFERS))
        for number, born in enumerate(births, 1):
            days_ago = last_days_ago + DAYS_BETWEEN_TRANSFERS * (len(births) - number)
            facts = of_cycle | transfer_facts(days_ago) | outcome([born], rng)
            facts["transfer_type"] = "fresh" if number == 1 else "frozen"
            facts["previous_transfers"] = int(of_cycle["previous_transfers"]) + number - 1
            key = Key(f"SIM-R{patient}", "1", str(number))
            embryos.append(_scored(key, some_traits(born, rng), facts, rng))
    return embryos


def filmed_transfers(count: int, seed: int = 0) -> list[Embryo]:
    """Single transfers, each with a sparse time-lapse and its true phases, and no stills."""
    rng = np.random.default_rng([seed, 2, 3])
    embryos = []
    # Not left to chance, since the window scan needs some of each outcome among few.
    births = rng.permutation(count) < BIRTH_RATE * count
    for number, born in enumerate(births.tolist(), 1):
        traits = some_traits(born, rng)
        facts = cycle_facts(born, rng) | outcome([born], rng)
        facts |= transfer_facts(int(rng.integers(*DAYS_ONCE_FOLLOWED_UP)))
        embryo = _scored(Key(f"SIM-W{number}", "1", "1"), traits, facts, rng)
        embryo.pictures = []
        embryo.time_lapse = annotated_recording(f"SIM-W{number}/well 1", traits, FILMED_HOURS)
        embryos.append(embryo)
    return embryos


def cultured_cohorts(patients: int, seed: int = 0) -> list[Embryo]:
    """Whole cohorts, with no transfer. Some embryos arrest, and the others are graded."""
    rng = np.random.default_rng([seed, 2, 4])
    embryos = []
    for patient in range(1, patients + 1):
        of_cycle = cycle_facts(happens(BIRTH_RATE, rng), rng)
        for number in range(1, EMBRYOS_A_COHORT + 1):
            embryos.append(_cultured(Key(f"SIM-G{patient}", "1", str(number)), of_cycle, rng))
    return embryos


def _cultured(key: Key, of_cycle: Facts, rng: Rng) -> Embryo:
    traits = unselected_traits(rng)
    embryo = photographed(key, traits, of_cycle, rng)
    has_arrested = traits.blastocyst < ARRESTS_BELOW
    is_kept = not has_arrested and "C" not in (embryo.facts["icm"], embryo.facts["te"])
    embryo.facts["fate"] = (Fate.FROZEN if is_kept else Fate.DISCARDED).value
    if has_arrested:
        embryo.pictures = [each for each in embryo.pictures if each.moment in EARLY_MOMENTS]
        for name in OF_A_BLASTOCYST:
            del embryo.facts[name]
    return embryo


def _scored(key: Key, traits: Traits, facts: Facts, rng: Rng) -> Embryo:
    return photographed(key, traits, facts | other_tools_score(traits, rng), rng)
