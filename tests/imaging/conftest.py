import pytest

from embryo_core.intake.media.pictures import decode


@pytest.fixture
def blastocyst(data):
    """A sharp grey picture of one whole embryo."""
    return decode((data / "stork_a/images/image 7.jpg").read_bytes())
