from itertools import pairwise

import pytest

from embryo_core.records.grades import mean_grade

BEST_TO_WORST = [
    {"expansion": "5", "icm": "A", "te": "A"},
    {"expansion": "4", "icm": "A", "te": "A"},
    {"expansion": "4", "icm": "A-", "te": "A"},
    {"expansion": "4", "icm": "B", "te": "B/C"},
    {"expansion": "1-2", "icm": "B", "te": "C"},
]


@pytest.mark.parametrize(("better", "worse"), list(pairwise(BEST_TO_WORST)))
def test_a_better_grade_has_a_higher_mean(better, worse):
    assert mean_grade(better) > mean_grade(worse)
