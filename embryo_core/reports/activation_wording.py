"""A model beside the present order, in words, for whoever is about to activate it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from embryo_core.common.text import counted
from embryo_core.evaluation.auc import roc_auc
from embryo_core.models.bundle import Model
from embryo_core.models.targets import Sides
from embryo_core.reports.finding import Finding
from embryo_core.reports.labels import head_label
from embryo_core.reports.research_wording import population
from embryo_core.reports.tested import FEWEST_OF_EACH_OUTCOME, Tested
from embryo_core.services.first_choices import MOST_COHORTS, FirstChoices
from embryo_core.services.present_order import (
    AFTERWARDS,
    CANDIDATE,
    PRESENT,
    Contest,
    Failure,
    NoContest,
    Uncompared,
    is_same_head,
)

SIGNIFICANT = 0.05
LEAST_P_WRITTEN = 0.001
HEADINGS = ("", "Score", "AUC", "Right sibling first")
ROLES = {CANDIDATE: "This model", PRESENT: "Present order", AFTERWARDS: "Order afterwards"}
NO_CONTEST = {
    NoContest.GIVES_CLASSES: "it gives stages or grades, and no score to rank by",
    NoContest.NOT_JUDGED_HERE: "it has not been judged on embryos of this lab. To compare, first"
    " evaluate it on a dataset with known outcomes",
    NoContest.NOTHING_RANKS: "no active model ranks the embryos that it was judged on",
    NoContest.RANKS_ALREADY: "it ranks these embryos already",
    NoContest.STARTERS_OWN_DATA: "the starter that ranks these embryos has learned from them all",
}
LEFT_OUT = {
    Uncompared.REMOVED: "since removed",
    Uncompared.LEARNED_FROM: "of patients that an active model learned from",
    Uncompared.NO_SCORE: "that another score ranks, or none",
}
ABOUT_FIGURES = (
    "In brackets are 95% intervals. The AUC also gets credit for telling patients apart, as age"
    " does, which helps no choice. Among siblings, chance is 0.5."
)


@dataclass(frozen=True)
class Comparison:
    verdicts: list[Finding]
    rows: list[list[str]] = field(default_factory=list)
    """Under HEADINGS."""
    first_choices: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def has_warning(self) -> bool:
        return any(verdict.is_warning for verdict in self.verdicts)

    def lines(self) -> Iterator[str]:
        """For the command."""
        for role, score, auc, siblings in self.rows:
            yield f"{role}, {score}: AUC {auc}; right sibling first: {siblings}."
        yield from (verdict.text for verdict in self.verdicts)
        yield from filter(None, [self.first_choices, *self.notes])


def comparison(contest: Contest | NoContest | Failure) -> Comparison:
    if isinstance(contest, Failure):
        return Comparison([_nothing_to_compare("scoring failed"), Finding(contest.message, True)])
    if isinstance(contest, NoContest):
        return Comparison([_nothing_to_compare(NO_CONTEST[contest])])
    is_fitted = contest.evaluation.dataset is None or bool(contest.present.out_of_fold)
    tested = Tested(contest.table, population(contest.evaluation), out_of_fold=is_fitted)
    firsts = _about_first_choices(contest.first_choices)
    if not tested.is_enough_for_an_auc:
        too_few = _nothing_to_compare(
            f"it takes {FEWEST_OF_EACH_OUTCOME} embryos of each outcome that both it and"
            f" {contest.present.model.card.name} can be judged on"
        )
        return Comparison([too_few, *_what_ranks(contest)], [], firsts, [*_left_out(contest)])

    models = {CANDIDATE: contest.candidate, PRESENT: contest.present.model}
    if contest.afterwards and AFTERWARDS in tested.table:
        models[AFTERWARDS] = contest.afterwards.model
    verdicts = [_verdict(tested, CANDIDATE, contest.candidate.card.name), *_what_ranks(contest)]
    if AFTERWARDS in models:
        verdicts.append(_verdict(tested, AFTERWARDS, "The order afterwards"))
    return Comparison(
        verdicts + list(_of_other_targets(contest)),
        [_row(tested, score, model) for score, model in models.items()],
        firsts,
        [f"{tested.about}.", *_left_out(contest), *_about_fairness(contest), ABOUT_FIGURES],
    )


def _nothing_to_compare(why: str) -> Finding:
    return Finding(f"It cannot be compared with the present order: {why}.")


def _name(model: Model) -> str:
    card = model.card
    return f"{card.name} ({head_label(model.head).lower()})" if len(card.heads) > 1 else card.name


def _row(tested: Tested, score: str, model: Model) -> list[str]:
    auc, order = tested.auc(score), tested.sibling_order(score)
    siblings = "no patient has both outcomes"
    if order:
        siblings = (
            f"{order.right_first:.2f} ({order.low:.2f}–{order.high:.2f}), in"
            f" {counted(order.patients, 'patient')}"
        )
    return [
        ROLES[score],
        _name(model),
        f"{auc.roc_auc:.2f} ({auc.low:.2f}–{auc.high:.2f})",
        siblings,
    ]


def _verdict(tested: Tested, score: str, subject: str) -> Finding:
    p = tested.paired_test(score, PRESENT).p
    # Of the AUCs as they are written, so that the words agree with the table.
    ours, present = (
        round(roc_auc(tested.labels, tested.values(each)), 2) for each in (score, PRESENT)
    )
    difference = ours - present
    is_lower = difference < 0
    gap = f"{abs(difference):.2f} {'lower' if is_lower else 'higher'}"
    if not difference:
        gap = "about the same"
    test = f"p < {LEAST_P_WRITTEN}" if p < LEAST_P_WRITTEN else f"p = {p:.2g}"
    figures = f"its AUC is {gap} (paired test, {test})"
    if p < SIGNIFICANT and difference:
        word = "worse" if is_lower else "better"
        return Finding(f"{subject} is {word} than the present order: {figures}.", is_lower)
    if is_lower:
        text = f"{subject} may be worse than the present order: {figures}, which could be luck."
        return Finding(text, is_warning=True)
    return Finding(f"{subject} has not been shown to beat the present order: {figures}.")


def _what_ranks(contest: Contest) -> Iterator[Finding]:
    """Some models only add a score beside the one that ranks, or push that one out."""
    afterwards, name = contest.afterwards, contest.candidate.card.name
    if afterwards is None:
        yield Finding(f"Once {name} is active, nothing would rank these embryos.", is_warning=True)
    elif not is_same_head(afterwards.model, contest.candidate):
        still = "still " if is_same_head(afterwards.model, contest.present.model) else ""
        yield Finding(
            f"Once it is active, most of these embryos would {still}be ranked by"
            f" {_name(afterwards.model)}, and not by {_name(contest.candidate)}."
        )


def _of_other_targets(contest: Contest) -> Iterator[Finding]:
    judged_on, present = contest.evaluation.sides, contest.present.model.card
    predicts = Sides.of_card(present)
    if present.predicts_birth and predicts != judged_on:
        yield Finding(
            f"Both are judged on {judged_on.in_words}, and {present.name} predicts live birth. So"
            " this does not show which would choose better for a birth.",
            is_warning=True,
        )


def _about_first_choices(firsts: FirstChoices) -> str:
    if not firsts.cohorts:
        return (
            "None of their cohorts has two embryos to choose from, so no first choice is compared."
        )
    latest = "the latest " if firsts.cohorts == MOST_COHORTS else ""
    return (
        f"Another embryo would come first in {firsts.changed} of {latest}"
        f"{counted(firsts.cohorts, 'cohort')} ({firsts.changed / firsts.cohorts:.0%}), each ranked"
        " whole, as before any transfer."
    )


def _left_out(contest: Contest) -> Iterator[str]:
    if counts := [f"{count:,} {LEFT_OUT[why]}" for why, count in contest.left_out.items()]:
        yield f"Left out: {'; '.join(counts)}."


def _about_fairness(contest: Contest) -> Iterator[str]:
    present, name = contest.present, contest.present.model.card.name
    if contest.evaluation.dataset is None:
        yield f"The scores of {contest.candidate.card.name} are out of fold."
    if from_folds := len(present.out_of_fold.intersection(contest.table.index)):
        yield f"{name} learned from {from_folds:,} of them, so its scores of those are out of fold."
    if present.may_have_seen:
        yield f"{name} was trained elsewhere. If on these patients, its figures flatter it."
