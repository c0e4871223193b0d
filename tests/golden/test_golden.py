"""Released models must score tomorrow as they do today. The tolerances allow for other CPUs."""

import pytest

from embryo_core.models.bundle import starters
from embryo_core.models.encoders import DEFAULT_ENCODER, ENCODERS
from tests.golden import measure


def test_every_encoder_and_starter_is_pinned():
    assert measure.recorded("embeddings").keys() == ENCODERS.keys()
    assert measure.recorded("scores").keys() == {bundle.name for bundle in starters()}


@pytest.mark.parametrize("encoder", ENCODERS)
def test_an_encoder_gives_its_golden_embeddings(encoder):
    measured = measure.embeddings(encoder)
    for picture, golden in measure.recorded("embeddings")[encoder].items():
        assert measured[picture]["shape"] == golden["shape"]
        for name in ("means", "as_scored"):
            tolerance = (0.1 if encoder == DEFAULT_ENCODER else 0.005) * max(map(abs, golden[name]))
            assert measured[picture][name] == pytest.approx(golden[name], abs=tolerance)


@pytest.mark.parametrize("bundle", starters(), ids=lambda bundle: bundle.name)
def test_a_starter_gives_its_golden_scores(bundle):
    measured = measure.scores(bundle)
    tolerance = measure.INT8_NOISE if DEFAULT_ENCODER in bundle.card.backbones else 0.002
    if bundle.card.head().is_estimate:
        tolerance = measure.INT8_NOISE / 3
    if bundle.card.head().classes and DEFAULT_ENCODER in bundle.card.backbones:
        # Probabilities that are split between stages move more than a score does.
        tolerance = 3 * measure.INT8_NOISE
    for case, golden in measure.recorded("scores")[bundle.name].items():
        assert measured[case] == pytest.approx(golden, abs=tolerance), case
