"""Patients, outcomes and factors from a stated model that is as hard as life.

A third of transfers end in a birth. Each visible trait is normal with unit variance, and lies
higher in those born by as much as gives it the AUC below. Traits are otherwise independent.
"""

import io
from datetime import date, timedelta
from statistics import NormalDist

import numpy as np

from embryo_core.common.files import File
from embryo_core.records.columns import Facts
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.time_lapse import MOMENT_OFFSETS, Event, Frame, Source, TimeLapse
from embryo_core.records.words import EARLY_MOMENTS, Moment, Species
from embryo_core.simulation.drawing import TIMINGS, Traits, draw

BIRTH_RATE = 1 / 3
BLASTOCYST_AUC, EARLY_AUC = 0.70, 0.60
# With AMH and the embryologist's noisy grades, the factors together reach about 0.65.
AGE_AUC, AMH_AUC = 0.62, 0.54
LAST_HOUR = 116.0
Rng = np.random.Generator


def _trait(auc: float, born: bool, rng: Rng) -> float:
    return float(rng.normal(np.sqrt(2) * NormalDist().inv_cdf(auc) * (born - BIRTH_RATE)))


def moment_hours(timings: dict[str, float]) -> dict[Moment, float]:
    return {
        m: timings.get(event, LAST_HOUR) + offset for m, (event, offset) in MOMENT_OFFSETS.items()
    }


def some_traits(born: bool, rng: Rng) -> Traits:
    pace = rng.normal(1, 0.03)
    timings = {name: round(hours * pace, 1) for name, hours in TIMINGS.items()}
    hours = [moment_hours(timings)[moment] for moment in EARLY_MOMENTS]
    early = [_trait(EARLY_AUC, born, rng) for _ in hours]
    return Traits(
        int(rng.integers(2**31)),
        timings,
        _trait(BLASTOCYST_AUC, born, rng),
        lambda at: float(np.interp(at, hours, early)),
    )


def _drawn(name: str, traits: Traits, hours: float) -> File:
    return File(name, lambda: io.BytesIO(draw(traits, hours)))


def recording(name: str, traits: Traits, hours: list[float]) -> TimeLapse:
    frames = [
        Frame(n, at, _drawn(f"{name}/frame{n}.jpg", traits, at)) for n, at in enumerate(hours, 1)
    ]
    return TimeLapse(name, frames, clock="the simulation")


def _cycle_facts(born: bool, rng: Rng) -> Facts:
    return {
        "age": round(float(np.clip(35 - 4.3 * _trait(AGE_AUC, born, rng), 22, 46))),
        "amh_ng_ml": round(float(np.exp(0.9 + 0.6 * _trait(AMH_AUC, born, rng))), 1),
        "bmi": round(float(np.clip(rng.normal(24, 3.5), 17, 39)), 1),
        "egg_source": "own",
        "previous_transfers": int(rng.poisson(0.9)),
    }


def _embryo(key: Key, traits: Traits, facts: Facts, rng: Rng) -> Embryo:
    def seen(likeness: float) -> float:
        return likeness * traits.blastocyst + float(rng.normal(0, np.sqrt(1 - likeness**2)))

    own: Facts = {
        "day": 5,
        "pronuclei": 2,
        "day3_cells": int(np.clip(round(rng.normal(8, 1.3)), 4, 14)),
        "day3_grade": str(rng.choice(list("ABC"), p=[0.3, 0.55, 0.15])),
        "expansion": str(3 + int(np.digitize(seen(0.85), [-0.6, 0.8]))),
        **{part: "CBA"[np.digitize(seen(0.45), [-1.1, 0.4])] for part in ("icm", "te")},
        "diameter_um": round(160 + 18 * seen(0.3)),
    }
    name = f"{key.patient_id}/{key.cycle_id}/{key.embryo_id}"
    pictures = [
        Picture(
            _drawn(f"{name}_{moment}.jpg", traits, hours),
            moment,
            True,
            day=5 if hours == LAST_HOUR else None,
        )
        for moment, hours in moment_hours(traits.timings).items()
    ]
    return Embryo(key, pictures, own | facts, Species.HUMAN)


def past_transfers(count: int, seed: int = 0) -> list[Embryo]:
    """One transfer a patient: a tenth are double, and the latest are too recent to learn from."""
    rng, embryos = np.random.default_rng(seed), []
    for number in range(1, count + 1):
        born = [bool(rng.random() < BIRTH_RATE) for _ in range(1 + (rng.random() < 0.1))]
        facts = _cycle_facts(born[0], rng)
        facts |= {
            "fate": "transferred",
            "transfer_date": (
                (date.today() - timedelta(days=int(rng.integers(260, 2200)))).isoformat()
            ),
            "embryos_transferred": len(born),
            "babies_born": sum(born),
        }
        for index, own in enumerate(born, 1):
            embryos.append(
                _embryo(Key(f"SIM-{number:04}", "1", str(index)), some_traits(own, rng), facts, rng)
            )
    return embryos


def open_cohort(
    patient: str, size: int, seed: int, pgt: tuple[str, ...] = (), every: float = 0
) -> list[Embryo]:
    """Embryos still to be chosen from.

    With `every`, as time-lapses with a frame every so many hours.
    """
    rng, embryos = np.random.default_rng([seed, size]), []
    facts = _cycle_facts(True, rng)
    for index in range(size):
        traits = some_traits(bool(rng.random() < 0.45), rng)
        embryo = _embryo(Key(patient, "1", str(index + 1)), traits, facts, rng)
        embryo.facts |= {"pgt": pgt[index]} if index < len(pgt) else {}
        if every:
            hours = np.arange(16, LAST_HOUR + 0.01, every).round(2).tolist()
            embryo.pictures, embryo.time_lapse = (
                [],
                recording(f"{patient}/well {index + 1}", traits, hours),
            )
        embryos.append(embryo)
    return embryos


def annotated_time_lapses(count: int, seed: int = 0) -> list[Embryo]:
    """Recordings that come with their true phases, for training a stage classifier."""
    rng, embryos = np.random.default_rng([seed, 1]), []
    for number in range(1, count + 1):
        traits = some_traits(bool(rng.random() < BIRTH_RATE), rng)
        own = recording(f"SIM-T{number}/well 1", traits, np.arange(16, LAST_HOUR + 1, 2).tolist())
        for name, hours in ({"tPNa": 16} | traits.timings).items():
            first = next(frame.number for frame in own.frames if (frame.hours or 0) >= hours)
            own.events[name] = Event(first, source=Source.SHEET)
        embryos.append(
            Embryo(Key(f"SIM-T{number}", "1", "1"), species=Species.HUMAN, time_lapse=own)
        )
    return embryos
