import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from embryo_core.scoring.cumulative import at_least_one, cumulative_chance
from tests.helpers import ranked, store

CHANCES = st.lists(st.floats(0.01, 0.9), min_size=1, max_size=12)


@pytest.mark.parametrize("correlation", [0.1, 0.3, 0.5])
def test_it_agrees_with_scipys_multivariate_normal(correlation):
    each = np.array([0.5, 0.35, 0.2])
    siblings = stats.multivariate_normal(cov=correlation + (1 - correlation) * np.eye(3), seed=0)
    all_fail = siblings.cdf(stats.norm.ppf(1 - each))
    assert at_least_one(each, correlation) == pytest.approx(1 - all_fail, abs=1e-3)


@given(CHANCES)
def test_it_lies_between_the_best_embryos_chance_and_that_of_independent_ones(each):
    independent = 1 - np.prod(1 - np.array(each))
    assert max(each) - 1e-6 <= at_least_one(each, 0.3) <= independent + 1e-6


def test_the_published_estimate_gives_none(workspace):
    store(workspace, [], "patient,embryo,age,day,gardner\nP,1,34,5,4AA\nP,2,34,5,4BB")
    assert cumulative_chance(ranked(workspace)) is None
