"""The tab "ROC": one score's curves, with other scores and other models laid over them."""

from embryo_core.dashboard import text, widgets
from embryo_core.dashboard.evaluate import rivals
from embryo_core.dashboard.evaluate.judged import JudgedModel
from embryo_core.dashboard.session import Visit
from embryo_core.reports.figures import curves


def show(visit: Visit, model: JudgedModel) -> None:
    tested, score, laid_over = rivals.choose(visit, model)
    roc = curves.roc(tested, score, laid_over)
    widgets.charts(roc.chart, curves.precision_recall(tested, score))
    if roc.paired_tests:
        text.say(
            "Paired tests, on the embryos that both have scored, resampling patients.", muted=True
        )
        widgets.table(roc.paired_tests, "paired-tests")
    rivals.offer_rows(tested, score, laid_over)
