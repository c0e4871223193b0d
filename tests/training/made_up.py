"""Made-up cases and recordings, of which the truth is known."""

import numpy as np

from embryo_core.models.inputs import FACTORS
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.events import LAST_FRAME, Event
from embryo_core.simulation import clinic, drawing
from embryo_core.training.data.cases import Cases, picture_input
from embryo_core.training.data.folds import outcome_strata
from embryo_core.training.settings import Settings

FAST = Settings(backbone="mobilenetv2", repeats=8)
# Of the ten factors, in Miyagi et al. 2020.
FACTOR_MEANS = np.array([35.75, 2.75, 3.91, 8.03, 1.87, 1.2, 1.58, 2.01, 154.77, 21.3])
FEATURES = 48
FEATURES_WITH_SIGNAL = 12
VIEWS = 5
PLANTED_HOURS_AFTER_T4 = 8


class MemoryCache:
    """Keeps analyses, so that a shared embryo is embedded once. It keeps no frames."""

    def __init__(self):
        self.analyses = {}

    def load_analysis(self, analysis, encoders):
        if kept := self.analyses.get(analysis.picture):
            analysis.inspection = kept.inspection
            analysis.features = dict(kept.features)

    def save_analyses(self, analyses):
        self.analyses |= {analysis.picture: analysis for analysis in analyses}

    def load_frames(self, recording, numbers, preprocessing):
        return {}

    def save_frames(self, recording, frames, preprocessing):
        pass


def embedded_cases(signals, patients=240, copies=1, seed=0):
    """`signals` is each moment's strength. A patient's embryos are near copies, with one label."""
    rng = np.random.default_rng(seed)
    patient_of_case = np.repeat(np.arange(patients), copies)
    labels = (rng.random(patients) < 0.35).astype(int)[patient_of_case]
    factors = FACTOR_MEANS * rng.normal(1, 0.12, (patients, 1, len(FACTOR_MEANS)))
    features = {FACTORS: factors[patient_of_case].astype("float32")}
    for moment, strength in signals.items():
        views = rng.normal(size=(patients, 1, FEATURES))[patient_of_case]
        views = views + rng.normal(0, 0.05, (len(labels), VIEWS, FEATURES))
        views[..., :FEATURES_WITH_SIGNAL] += strength * labels[:, None, None]
        features[picture_input(moment, FAST.backbone)] = views.astype("float32")
    return Cases(
        patients=patient_of_case,
        strata=outcome_strata(labels),
        features=features,
        labels=labels,
        moments=list(signals),
    )


def recorded_embryos(count, hours=range(30, 110)):
    """Every other one is born, which shows only within 1.5 h of the planted hour."""
    return [_recorded(number, list(hours)) for number in range(count)]


def _recorded(number, hours):
    is_born = number % 2 == 1
    planted = drawing.TIMINGS["t4"] + PLANTED_HOURS_AFTER_T4

    def early_trait(at):
        if abs(at - planted) >= 1.5:
            return 0
        return 1.5 if is_born else -1.5

    traits = drawing.Traits(number, drawing.TIMINGS, 0, early_trait)
    recording = clinic.recording(str(number), traits, hours)
    for name in ("t4", "t9", "tSB"):
        recording.events[name] = Event(recording.frame_at(drawing.TIMINGS[name]))
    recording.events[LAST_FRAME] = Event(recording.frames[-1].number)
    facts = {"live_birth": "yes" if is_born else "no"}
    return Embryo(Key(str(number)), facts=facts, time_lapse=recording)
