"""The tabs on whether a model would help to choose, and for whom."""

from embryo_core.dashboard import text, widgets
from embryo_core.dashboard.evaluate import rivals
from embryo_core.dashboard.evaluate.judged import JudgedModel, choose_score
from embryo_core.dashboard.session import Visit
from embryo_core.reports import usefulness

SIBLING_HEADINGS = {"right_first": "Right one first", "pairs": "Pairs of embryos"}


def show_siblings(visit: Visit, model: JudgedModel) -> None:
    tested, score, others = rivals.choose(visit, model)
    text.say(
        "Among one patient's embryos with different outcomes, how often the right one came first."
        " Chance is 0.5. Unlike the AUC, it gets no credit for telling patients apart. Only embryos"
        " that have all of these scores count.",
        muted=True,
    )
    rows = usefulness.sibling_rows(tested, [score, *others])
    if not rows:
        text.notice("No patient here has embryos of both outcomes, so this cannot be told.")
    widgets.table(rows, "siblings", SIBLING_HEADINGS)
    rivals.offer_rows(tested, score, others)
    widgets.charts(usefulness.decision_curve(tested, score))


def show_subgroups(visit: Visit, model: JudgedModel) -> None:
    score = choose_score(model)
    text.say(
        f"{model.tested.about}. Among many groups, one will look better or worse by luck."
        " Mean scores and rates leave out embryos that were transferred together.",
        muted=True,
    )
    widgets.table(usefulness.subgroup_rows(model.tested, score), "subgroups")
