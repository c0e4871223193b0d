import pytest

from embryo_core.records.words import Slot
from embryo_core.reports.figures.cohort import contributions, scatter
from embryo_core.reports.page_wording import effect_labels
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
    bars = contributions(result, {labels["age"]: -0.2, labels["icm"]: 0.1}, "model").figure.data[0]
    assert bars.y == ("Inner cell mass: A", "Age: 36")
