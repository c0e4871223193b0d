import numpy as np
import pytest

from embryo_core.imaging.checks import PictureWarning, inspect
from embryo_core.imaging.preprocessing import CROP_1
from embryo_core.intake.media.pictures import decode
from embryo_core.simulation import drawing
from tests.helpers import drawn
from tests.imaging.drops import cluster_of, cut_out, hatching

HOURS_OF_CELLS = {2: 30, 4: 42, 6: 52, 8: 58}


def is_flagged(grey):
    return PictureWarning.SECOND_EMBRYO in inspect(np.ascontiguousarray(grey), CROP_1).warnings


@pytest.fixture(scope="module")
def blastocysts():
    return [cut_out(decode(drawn(seed))) for seed in range(8)]


@pytest.mark.parametrize("count", range(2, 9))
def test_touching_embryos_are_flagged(blastocysts, count):
    assert is_flagged(cluster_of(blastocysts[:count], np.random.default_rng(count)))


@pytest.mark.parametrize("folder", ["bovine/images", "stork_a/images"])
def test_most_clusters_of_real_embryos_are_flagged(data, folder):
    rng = np.random.default_rng(0)
    embryos = [
        cut_out(decode(path.read_bytes())) for path in sorted((data / folder).iterdir())[:16]
    ]
    groups = [embryos[first : first + count] for first in (0, 4, 8) for count in range(2, 9)]
    assert np.mean([is_flagged(cluster_of(group, rng)) for group in groups]) >= 0.9


@pytest.mark.parametrize("cells", HOURS_OF_CELLS)
def test_the_cells_of_one_embryo_are_no_cluster(cells):
    for seed in range(10):
        grey = decode(drawing.draw(drawing.Traits(seed, drawing.TIMINGS), HOURS_OF_CELLS[cells]))
        border = len(grey) // 5
        assert not is_flagged(grey)
        assert not is_flagged(grey[border:-border, border:-border])


@pytest.mark.parametrize("size", [0.4, 0.7, 0.95])
def test_a_hatching_blastocyst_is_no_cluster(blastocysts, size):
    rng = np.random.default_rng(0)
    assert not any(is_flagged(hatching(blastocyst, size, rng)) for blastocyst in blastocysts)


@pytest.mark.slow
def test_no_real_single_embryo_is_flagged(data):
    paths = [path for path in data.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg", ".png")]
    assert len(paths) > 2000
    assert [path.name for path in paths if is_flagged(decode(path.read_bytes()))] == []
