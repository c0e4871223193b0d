"""The simulated clinic's everyday patients, drawn from the model in `traits`.

A seed gives the same patients only while the random numbers are drawn in the same order.
"""

from datetime import date, timedelta

import numpy as np

from embryo_core.records.columns import Facts
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.genetics import as_facts
from embryo_core.records.words import Fate, Genetics, Species
from embryo_core.simulation.canvas import Rng
from embryo_core.simulation.drawing import Traits
from embryo_core.simulation.pictures import annotated_recording, hours_apart, recording, stills
from embryo_core.simulation.traits import (
    BIRTH_RATE,
    cycle_facts,
    findings,
    happens,
    other_tools_score,
    outcome,
    some_traits,
)

# The share of an open cohort's embryos that are drawn like those born.
OPEN_COHORT_BIRTH_RATE = 0.45
DOUBLE_TRANSFER_RATE = 0.1
FROZEN_FIRST_AT = 36
# The fewest and the most days since a past transfer.
DAYS_SINCE_TRANSFER = (260, 2200)
HOURS_BETWEEN_ANNOTATED_FRAMES = 2


def past_transfers(
    count: int, seed: int = 0, double_share: float = DOUBLE_TRANSFER_RATE, prefix: str = "SIM-"
) -> list[Embryo]:
    """One transfer a patient. Some are double, and the latest are too recent for a birth."""
    rng = np.random.default_rng(seed)
    # A stream of their own, so that a seed's patients do not depend on how these are drawn.
    (scans_and_scores,) = rng.spawn(1)
    embryos = []
    for number in range(1, count + 1):
        embryos += _past_transfer(f"{prefix}{number:04}", double_share, rng, scans_and_scores)
    return embryos


def open_cohort(
    patient: str, size: int, seed: int, pgt: tuple[str, ...] = (), every: float = 0
) -> list[Embryo]:
    """Embryos still to be chosen from. `pgt` gives the results of the first few.

    With `every`, they come as time-lapses with a frame every so many hours, and not as stills.
    """
    rng = np.random.default_rng([seed, size])
    of_cycle = cycle_facts(born=True, rng=rng)
    of_cycle |= _person(patient, int(of_cycle["age"]))
    embryos = []
    for number in range(1, size + 1):
        traits = some_traits(happens(OPEN_COHORT_BIRTH_RATE, rng), rng)
        embryo = photographed(Key(patient, "1", str(number)), traits, of_cycle, rng)
        if every:
            embryo.pictures = []
            embryo.time_lapse = recording(f"{patient}/well {number}", traits, hours_apart(every))
        embryos.append(embryo)
    for embryo, result in zip(embryos, pgt, strict=False):
        embryo.facts["pgt"] = result
    return embryos


def frozen_cohort(
    patient: str, cycle: str, size: int, seed: int, pgt: str = "", thawed_days_ago: int = 0
) -> list[Embryo]:
    """With `thawed_days_ago`, its first embryo was transferred then, and nothing is known yet."""
    embryos = open_cohort(patient, size, seed)
    for embryo in embryos:
        embryo.key = embryo.key._replace(cycle_id=cycle)
        # A later cycle is a year on, and the patient is the same.
        age = FROZEN_FIRST_AT + int(cycle) - 1
        embryo.facts |= {
            "fate": Fate.FROZEN.value,
            "age": age,
            **_person(patient, FROZEN_FIRST_AT + 1),
        }
        if pgt:
            embryo.facts |= as_facts(Genetics(pgt))
    if thawed_days_ago:
        embryos[0].facts |= {
            "fate": Fate.TRANSFERRED.value,
            "transfer_type": "frozen",
            "transfer_date": _date(thawed_days_ago),
        }
    return embryos


def annotated_time_lapses(count: int, seed: int = 0) -> list[Embryo]:
    """Recordings that come with their true phases, for training a stage classifier."""
    rng = np.random.default_rng([seed, 1])
    hours = hours_apart(HOURS_BETWEEN_ANNOTATED_FRAMES)
    embryos = []
    for number in range(1, count + 1):
        patient = f"SIM-T{number}"
        traits = some_traits(happens(BIRTH_RATE, rng), rng)
        time_lapse = annotated_recording(f"{patient}/well 1", traits, hours)
        embryos.append(Embryo(Key(patient, "1", "1"), species=Species.HUMAN, time_lapse=time_lapse))
    return embryos


def photographed(key: Key, traits: Traits, shared_facts: Facts, rng: Rng) -> Embryo:
    """An embryo with a still of each moment, and what the embryologist wrote of it."""
    pictures = stills("/".join(key), traits)
    return Embryo(key, pictures, findings(traits, rng) | shared_facts, Species.HUMAN)


def transfer_facts(days_ago: int, embryos: int = 1) -> Facts:
    return {
        "fate": Fate.TRANSFERRED.value,
        "transfer_date": _date(days_ago),
        "embryos_transferred": embryos,
    }


def _past_transfer(
    patient: str, double_share: float, rng: Rng, scans_and_scores: Rng
) -> list[Embryo]:
    transferred = 2 if happens(double_share, rng) else 1
    births = [happens(BIRTH_RATE, rng) for _ in range(transferred)]
    facts = cycle_facts(births[0], rng)
    facts |= transfer_facts(int(rng.integers(*DAYS_SINCE_TRANSFER)), transferred)
    facts |= outcome(births, scans_and_scores)
    embryos = []
    for number, born in enumerate(births, 1):
        traits = some_traits(born, rng)
        scored = facts | other_tools_score(traits, scans_and_scores)
        embryos.append(photographed(Key(patient, "1", str(number)), traits, scored, rng))
    return embryos


def _person(patient: str, age: int) -> Facts:
    name = f"Simulated patient {patient.removeprefix('SIM-')}"
    return {"patient_name": name, "date_of_birth": date(date.today().year - age, 1, 1).isoformat()}


def _date(days_ago: int) -> str:
    return (date.today() - timedelta(days=days_ago)).isoformat()
