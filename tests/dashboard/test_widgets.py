"""What is saved from a page."""

import plotly.graph_objects as go
import pytest

from embryo_core.dashboard import session, widgets
from embryo_core.reports.figures.style import Chart


@pytest.mark.parametrize("in_demo", [True, False])
def test_only_the_demos_chart_and_numbers_say_that_they_are_simulated(monkeypatch, in_demo):
    saved = []
    monkeypatch.setattr(widgets.st, "session_state", {session.IS_SIMULATED: in_demo})
    monkeypatch.setattr(widgets.st, "html", lambda button, **_: saved.append(button))
    monkeypatch.setattr(session, "offer_file", lambda _key, make: saved.append(make))
    chart = Chart(title="Timings", figure=go.Figure(), rows=[{"t2": 26}])
    widgets.chart(chart)
    make, button = saved
    assert ('"simulated-timings.csv"' if in_demo else '"timings.csv"') in button
    assert (b"Simulated clinic" in make()) == in_demo
    assert ("Simulated" in chart.figure.to_json()) == in_demo
