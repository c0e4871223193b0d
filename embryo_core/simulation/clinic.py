"""Patients, outcomes and factors from a stated model that is as hard as life.

A third of transfers end in a birth. Each visible trait is normal with unit variance, and lies
higher in those born by as much as gives it the AUC below. Traits are otherwise independent.

A seed gives the same clinic only while the random numbers are drawn in the same order.
"""

import io
from datetime import date, timedelta
from statistics import NormalDist

import numpy as np

from embryo_core.common.files import File
from embryo_core.records.columns import Facts
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.events import Event, Source
from embryo_core.records.frames import Frame
from embryo_core.records.genetics import as_facts
from embryo_core.records.time_lapse import PAPER_OFFSETS, ClockSource, TimeLapse
from embryo_core.records.words import EARLY_MOMENTS, Fate, Genetics, Moment, Species
from embryo_core.simulation.canvas import Rng
from embryo_core.simulation.drawing import TIMINGS, Traits, draw

BIRTH_RATE = 1 / 3
# The share of an open cohort's embryos that are drawn like those born.
OPEN_COHORT_BIRTH_RATE = 0.45
DOUBLE_TRANSFER_RATE = 0.1
FROZEN_FIRST_AT = 36
# The fewest and the most days since a past transfer.
DAYS_SINCE_TRANSFER = (260, 2200)

BLASTOCYST_AUC = 0.70
EARLY_AUC = 0.60
# With AMH and the embryologist's noisy grades, the factors together reach about 0.65.
AGE_AUC = 0.62
AMH_AUC = 0.54

# How each of the embryologist's findings correlates with the blastocyst's true quality,
EXPANSION_CORRELATION = 0.85
LETTER_CORRELATION = 0.45
DIAMETER_CORRELATION = 0.3
# and where one grade ends and the next begins, in standard deviations.
EXPANSION_CUTS = (-0.6, 0.8)
LETTER_CUTS = (-1.1, 0.4)

# The standard deviation of an embryo's pace, as a share of the usual.
PACE_SPREAD = 0.03
FIRST_HOUR = 16
LAST_HOUR = 116.0
BLASTOCYST_DAY = 5
HOURS_BETWEEN_ANNOTATED_FRAMES = 2


def past_transfers(
    count: int, seed: int = 0, double_share: float = DOUBLE_TRANSFER_RATE
) -> list[Embryo]:
    """One transfer a patient. Some are double, and the latest are too recent for a birth."""
    rng = np.random.default_rng(seed)
    embryos = []
    for number in range(1, count + 1):
        embryos += _past_transfer(f"SIM-{number:04}", double_share, rng)
    return embryos


def open_cohort(
    patient: str, size: int, seed: int, pgt: tuple[str, ...] = (), every: float = 0
) -> list[Embryo]:
    """Embryos still to be chosen from. `pgt` gives the results of the first few.

    With `every`, they come as time-lapses with a frame every so many hours, and not as stills.
    """
    rng = np.random.default_rng([seed, size])
    cycle_facts = _cycle_facts(born=True, rng=rng)
    cycle_facts |= _person(patient, int(cycle_facts["age"]))
    embryos = []
    for number in range(1, size + 1):
        traits = some_traits(_happens(OPEN_COHORT_BIRTH_RATE, rng), rng)
        embryo = _embryo(Key(patient, "1", str(number)), traits, cycle_facts, rng)
        if every:
            embryo.pictures = []
            embryo.time_lapse = recording(f"{patient}/well {number}", traits, _frame_hours(every))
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
            "transfer_date": (date.today() - timedelta(days=thawed_days_ago)).isoformat(),
        }
    return embryos


def annotated_time_lapses(count: int, seed: int = 0) -> list[Embryo]:
    """Recordings that come with their true phases, for training a stage classifier."""
    rng = np.random.default_rng([seed, 1])
    frame_hours = _frame_hours(HOURS_BETWEEN_ANNOTATED_FRAMES)
    embryos = []
    for number in range(1, count + 1):
        patient = f"SIM-T{number}"
        traits = some_traits(_happens(BIRTH_RATE, rng), rng)
        time_lapse = recording(f"{patient}/well 1", traits, frame_hours)
        for name, hours in ({"tPNa": FIRST_HOUR} | traits.timings).items():
            first = next(frame for frame in time_lapse.frames if (frame.hours or 0) >= hours)
            time_lapse.events[name] = Event(first.number, source=Source.SHEET)
        embryos.append(Embryo(Key(patient, "1", "1"), species=Species.HUMAN, time_lapse=time_lapse))
    return embryos


def some_traits(born: bool, rng: Rng) -> Traits:
    """The pace and looks of an embryo that is born, or of one that is not."""
    pace = rng.normal(1, PACE_SPREAD)
    timings = {name: round(hours * pace, 1) for name, hours in TIMINGS.items()}
    early_hours = [_hours_of(moment, timings) for moment in EARLY_MOMENTS]
    early_qualities = [_trait(EARLY_AUC, born, rng) for _ in EARLY_MOMENTS]
    return Traits(
        seed=int(rng.integers(2**31)),
        timings=timings,
        blastocyst=_trait(BLASTOCYST_AUC, born, rng),
        early=lambda hours: float(np.interp(hours, early_hours, early_qualities)),
    )


def recording(name: str, traits: Traits, hours: list[float]) -> TimeLapse:
    """A time-lapse with a frame at each of the hours. A frame is drawn only when it is read."""
    frames = [
        Frame.of_picture(
            number, frame_hours, _drawn(f"{name}/frame{number}.jpg", traits, frame_hours)
        )
        for number, frame_hours in enumerate(hours, 1)
    ]
    return TimeLapse(name, frames, clock=ClockSource.SIMULATION)


def _past_transfer(patient: str, double_share: float, rng: Rng) -> list[Embryo]:
    transferred = 2 if _happens(double_share, rng) else 1
    births = [_happens(BIRTH_RATE, rng) for _ in range(transferred)]
    facts = _cycle_facts(births[0], rng)
    days_ago = int(rng.integers(*DAYS_SINCE_TRANSFER))
    facts |= {
        "fate": Fate.TRANSFERRED.value,
        "transfer_date": (date.today() - timedelta(days=days_ago)).isoformat(),
        "embryos_transferred": transferred,
        "babies_born": sum(births),
    }
    return [
        _embryo(Key(patient, "1", str(number)), some_traits(born, rng), facts, rng)
        for number, born in enumerate(births, 1)
    ]


def _embryo(key: Key, traits: Traits, shared_facts: Facts, rng: Rng) -> Embryo:
    """An embryo with a still of each moment, and what the embryologist wrote of it."""
    name = "/".join(key)
    pictures = []
    for moment in PAPER_OFFSETS:
        file = _drawn(f"{name}_{moment}.jpg", traits, _hours_of(moment, traits.timings))
        day = BLASTOCYST_DAY if moment is Moment.BLASTOCYST else None
        pictures.append(Picture(file, moment, stated=True, day=day))
    return Embryo(key, pictures, _findings(traits, rng) | shared_facts, Species.HUMAN)


def _person(patient: str, age: int) -> Facts:
    name = f"Simulated patient {patient.removeprefix('SIM-')}"
    return {"patient_name": name, "date_of_birth": date(date.today().year - age, 1, 1).isoformat()}


def _cycle_facts(born: bool, rng: Rng) -> Facts:
    age = 35 - 4.3 * _trait(AGE_AUC, born, rng)
    amh = np.exp(0.9 + 0.6 * _trait(AMH_AUC, born, rng))
    bmi = rng.normal(24, 3.5)
    return {
        "age": round(float(np.clip(age, 22, 46))),
        "amh_ng_ml": round(float(amh), 1),
        "bmi": round(float(np.clip(bmi, 17, 39)), 1),
        "egg_source": "own",
        "previous_transfers": int(rng.poisson(0.9)),
    }


def _findings(traits: Traits, rng: Rng) -> Facts:
    """The embryologist's. Those of day 3 have nothing to do with the outcome."""

    def impression(correlation: float) -> float:
        noise = float(rng.normal(0, np.sqrt(1 - correlation**2)))
        return correlation * traits.blastocyst + noise

    def grade(worst_to_best: str, correlation: float, cuts: tuple[float, float]) -> str:
        return worst_to_best[np.digitize(impression(correlation), cuts)]

    return {
        "day": BLASTOCYST_DAY,
        "pronuclei": 2,
        "day3_cells": int(np.clip(round(rng.normal(8, 1.3)), 4, 14)),
        "day3_grade": str(rng.choice(["A", "B", "C"], p=[0.3, 0.55, 0.15])),
        "expansion": grade("345", EXPANSION_CORRELATION, EXPANSION_CUTS),
        "icm": grade("CBA", LETTER_CORRELATION, LETTER_CUTS),
        "te": grade("CBA", LETTER_CORRELATION, LETTER_CUTS),
        "diameter_um": round(160 + 18 * impression(DIAMETER_CORRELATION)),
    }


def _trait(auc: float, born: bool, rng: Rng) -> float:
    """A value whose mean over all embryos is 0, and which tells births apart with this AUC."""
    separation = np.sqrt(2) * NormalDist().inv_cdf(auc)
    return float(rng.normal(separation * (float(born) - BIRTH_RATE)))


def _happens(chance: float, rng: Rng) -> bool:
    return bool(rng.random() < chance)


def _hours_of(moment: Moment, timings: dict[str, float]) -> float:
    offset = PAPER_OFFSETS[moment]
    return timings.get(offset.event, LAST_HOUR) + offset.hours


def _frame_hours(every: float) -> list[float]:
    """From the first hour up to and with the last."""
    return np.arange(FIRST_HOUR, LAST_HOUR + 0.01, every).round(2).tolist()


def _drawn(name: str, traits: Traits, hours: float) -> File:
    return File(name, lambda: io.BytesIO(draw(traits, hours)))
