"""The tabs that break a model's performance down: by bucket, moment, age and class."""

from embryo_core.dashboard import text, widgets
from embryo_core.dashboard.evaluate.judged import JudgedModel, choose_score
from embryo_core.dashboard.session import Visit
from embryo_core.models.figures import ClassFigures
from embryo_core.records.words import Comparator
from embryo_core.reports import usefulness
from embryo_core.reports.age_table import discrimination_by_age
from embryo_core.reports.figures import performance, success_rates
from embryo_core.reports.figures.style import with_count

COMPARED_BY_AGE = (Comparator.PICTURE_ALONE, Comparator.FACTORS_ALONE, Comparator.TIMINGS_ALONE)


def show_buckets(visit: Visit, model: JudgedModel) -> None:
    score = choose_score(model)
    text.say(usefulness.about_calibration(model.tested, score))
    widgets.charts(
        success_rates.by_bucket(model.tested, score),
        success_rates.by_grade(model.tested),
        success_rates.calibration(model.tested, score),
    )


def show_moments(visit: Visit, model: JudgedModel) -> None:
    text.say(
        "“Background alone” sees only the colour and lighting around the embryo. If it beats"
        " chance, the way the pictures were taken is tied to the outcome.",
        muted=True,
    )
    widgets.charts(
        performance.auc_by_slot(model.evaluation), performance.heads_and_ensemble(model.evaluation)
    )


def show_by_age(visit: Visit, model: JudgedModel) -> None:
    main = model.card.main
    scores = [main, *(score for score in COMPARED_BY_AGE if score in model.scores)]
    text.say(
        f"{with_count(model.evaluation.population, model.cases)}. Each row's cut-off is the one"
        " nearest its own ROC's corner, as in Miyagi et al., which flatters all but the AUC.",
        muted=True,
    )
    widgets.table(discrimination_by_age(model.tested, scores), "by-age")
    if calibration := success_rates.calibration_by_age(model.tested, main):
        widgets.charts(calibration)


def show_confusion(visit: Visit, model: JudgedModel) -> None:
    heads = [
        (slot, model.card.head(slot).classes, figures)
        for slot, figures in model.evaluation.slots.items()
        if isinstance(figures, ClassFigures)
    ]
    widgets.charts(*(performance.confusion(*head) for head in heads))
    widgets.download_rows(
        "Each case's label and call",
        "calls",
        lambda: [row for head in heads for row in performance.case_rows(*head)],
    )
