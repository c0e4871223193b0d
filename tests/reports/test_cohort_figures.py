import numpy as np
import pytest

from embryo_core.records.words import Slot
from embryo_core.reports.figures.cohort import contributions, scatter
from embryo_core.reports.page_wording import effect_labels
from embryo_core.scoring.results import Score
from tests.helpers import drawn, ranked, store


@pytest.fixture
def result(workspace):
    sheet = "patient,cycle,embryo,image,age,gardner,day\nP,1,<b>0</b>,e,36,4AB,5"
    store(workspace, {"e.jpg": drawn(0)}, sheet)
    return ranked(workspace)[0]


def test_a_chart_shows_markup_as_text(result):
    figure = scatter([result], Slot.BLASTOCYST, Slot.FUSION, None, None).figure
    assert figure.data[0].text == ("&lt;b&gt;0&lt;/b&gt;",)


def test_the_threshold_is_drawn_on_the_blastocysts_axis_only(result):
    figure = scatter([result], Slot.FUSION, Slot.BLASTOCYST, None, 0.7).figure
    assert [(line.y0, line.y1) for line in figure.layout.shapes] == [(0.7, 0.7)]


def test_the_factor_with_the_largest_effect_is_the_top_bar(result):
    labels = effect_labels(result, result.score, ["age", "icm"])
    bars = contributions(result, {labels["age"]: -0.2, labels["icm"]: 0.1}).figure.data[0]
    assert bars.y == ("Inner cell mass: A", "Age: 36")


def test_equal_scores_share_a_spot_and_the_threshold_stays_in_view(workspace):
    rows = ["P,1,1,a,36,4AB,5,euploid", "P,1,2,b,36,4AB,5,euploid", "P,1,3,c,36,4AB,5,aneuploid"]
    sheet = "\n".join(["patient,cycle,embryo,image,age,gardner,day,pgt", *rows])
    store(workspace, {f"{name}.jpg": drawn(seed) for seed, name in enumerate("abc")}, sheet)
    results = ranked(workspace)
    for result, value in zip(results, (0.7001, 0.7003, 0.72), strict=True):
        for slot in (Slot.BLASTOCYST, Slot.FUSION):
            result.scores[slot] = Score(result.scores[slot].model, np.array([value]))
    figure = scatter(results, Slot.BLASTOCYST, Slot.FUSION, None, 0.2).figure
    in_choice, set_apart = figure.data
    assert (in_choice.x, len(in_choice.customdata[0])) == ((0.7,), 2)
    assert set_apart.marker.symbol != in_choice.marker.symbol
    assert figure.layout.xaxis.range[0] < 0.2 and np.ptp(figure.layout.yaxis.range) > 0.29
