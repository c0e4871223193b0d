"""Made-up timings, and outcomes whose link with them is known."""

import numpy as np

from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.words import Species

HOURS_SINCE_THE_LAST = {"tPNf": 24, "t2": 2.5, "t3": 11.5, "t4": 1, "t5": 11.5, "t8": 6, "tB": 51}
USUAL = dict(
    zip(HOURS_SINCE_THE_LAST, np.cumsum([*HOURS_SINCE_THE_LAST.values()]).tolist(), strict=True)
)


def some_timings(rng):
    steps = [hours * rng.lognormal(0, 0.12) for hours in HOURS_SINCE_THE_LAST.values()]
    return dict(zip(USUAL, np.cumsum(steps).round(1).tolist(), strict=True))


def no_effect(timings):
    return 0


def early_t5_is_better(timings):
    return (USUAL["t5"] - timings["t5"]) / 2.5


def usual_cc2_is_best(timings):
    return 1.8 - 2 * abs(timings["t3"] - timings["t2"] - HOURS_SINCE_THE_LAST["t3"])


def timed_transfers(count, effect=no_effect, seed=0):
    """One a patient. `effect` gives what its timings add to the log odds of a birth."""
    rng = np.random.default_rng(seed)
    embryos = []
    for number in range(count):
        timings = some_timings(rng)
        is_born = rng.random() < 1 / (1 + np.exp(0.5 - effect(timings)))
        facts = {"age": int(rng.integers(28, 41)), "live_birth": "yes" if is_born else "no"}
        embryos.append(timed(f"T{seed}-{number}", "1", **timings, **facts))
    return embryos


def timed(patient, embryo, species=Species.HUMAN, **facts):
    return Embryo(Key(patient, "1", embryo), facts=facts, species=species)


def shifted(hours, since="tPNf"):
    """The usual timings, so much later from one of them on."""
    return {name: at + hours * (at >= USUAL[since]) for name, at in USUAL.items()}


def as_sheet(embryos):
    columns = list(dict.fromkeys(name for embryo in embryos for name in embryo.facts))
    lines = [["patient", "cycle", "embryo", *columns]]
    lines += [[*each.key, *(each.facts.get(name, "") for name in columns)] for each in embryos]
    return "\n".join(",".join(map(str, line)) for line in lines)
