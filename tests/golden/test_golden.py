"""Released models must score tomorrow as they do today. The tolerances allow for other CPUs."""

import pytest

from embryo_core.models.bundle import starters
from embryo_core.models.encoders import ENCODERS, backbone_of
from tests.golden import measure


def rounds_to_integers(encoder):
    backbone = backbone_of(encoder)
    return backbone is not None and backbone.is_int8


def test_every_encoder_and_starter_is_pinned():
    assert measure.recorded("embeddings").keys() == ENCODERS.keys()
    assert measure.recorded("scores").keys() == {bundle.name for bundle in starters()}


@pytest.mark.parametrize("encoder", ENCODERS)
def test_an_encoder_gives_its_golden_embeddings(encoder):
    measured = measure.embeddings(encoder)
    for picture, golden in measure.recorded("embeddings")[encoder].items():
        assert measured[picture]["shape"] == golden["shape"]
        for name in ("means", "as_scored"):
            tolerance = (0.1 if rounds_to_integers(encoder) else 0.005) * max(
                map(abs, golden[name])
            )
            assert measured[picture][name] == pytest.approx(golden[name], abs=tolerance)


@pytest.mark.parametrize("bundle", starters(), ids=lambda bundle: bundle.name)
def test_a_starter_gives_its_golden_scores(bundle):
    measured = measure.scores(bundle)
    is_int8 = any(map(rounds_to_integers, bundle.card.backbones))
    tolerance = measure.INT8_NOISE if is_int8 else 0.002
    if bundle.card.head().is_estimate:
        tolerance = measure.INT8_NOISE / 3
    if bundle.card.head().classes and is_int8:
        # Probabilities that are split between stages move more than a score does.
        tolerance = 3 * measure.INT8_NOISE
    for case, golden in measure.recorded("scores")[bundle.name].items():
        assert measured[case] == pytest.approx(golden, abs=tolerance), case
