"""What the monthly figures say, in sentences."""

from collections.abc import Sequence
from datetime import date

from embryo_core.common.text import all_of, capitalised, counted, sentences
from embryo_core.evaluation.drift import FEWEST_PATIENTS, FEWEST_REFERENCE_PATIENTS, Verdict
from embryo_core.evaluation.rates import Rate
from embryo_core.evaluation.transfer_rates import difference, share
from embryo_core.records.words import Species, Stage
from embryo_core.reports.brief_reasons import REFUSALS
from embryo_core.reports.finding import Finding
from embryo_core.reports.labels import SLOT_LABELS
from embryo_core.services.in_use.months import Month, Outcomes
from embryo_core.services.in_use.picture_drift import PictureMonth, Series
from embryo_core.services.in_use.samples import PictureKind
from embryo_core.services.in_use.shown_rows import (
    ANOTHER_REASON,
    PUBLISHED_ESTIMATE,
    Forecast,
    Scale,
)

FORECASTS = {Forecast.CHANCE: "Chance of live birth", Forecast.ESTIMATE: PUBLISHED_ESTIMATE}
REASONS = {refusal.name: words for refusal, words in REFUSALS.items()}
REASONS[ANOTHER_REASON] = "Another reason"
STAGES = {
    Stage.PN: "pronuclei",
    Stage.TWO_CELL: "two cells",
    Stage.FOUR_CELL: "about four cells",
    Stage.EIGHT_CELL: "about eight cells",
    Stage.MORULA: "morulae",
    Stage.BLASTOCYST: "blastocysts",
}
# With fewer outcomes, an interval takes in nearly any rate.
FEWEST_OUTCOMES = 20
MOST_MONTHS_NAMED = 4

NO_DECISIONS = (
    "No decision has been recorded yet. These figures come from the rankings that were on the"
    " screen when an embryo was transferred, frozen or discarded on Compare."
)
PICTURES_AWAITED = "The pictures have not been compared yet."
NO_PICTURES = "The clinic has no pictures to watch yet. Archives are left out."
HOW_OUTCOMES_COUNT = (
    "A transfer counts once, twins or not, and only when it is ten months old, since failures are"
    " reported first. For two embryos, the chance of any birth takes them as independent."
    " Transfers that came only in a sheet are not here, since nothing says what was shown."
)
NO_TRIAL = (
    "This is no trial. Whoever passed over the first embryo had a reason, and those patients may"
    " differ, so this cannot show that following the ranking helps or harms."
)
HOW_SCORES_COUNT = (
    "Each embryo counts once, as it was shown at the first decision on its cohort. Scores of"
    " different models are on different scales."
)
HOW_DRIFT_IS_TOLD = (
    "A month has drifted if its whole interval lies above the dotted line, which another mix"
    " of the same embryos does not reach. The intervals count a patient once, and allow for the"
    " number of months. A mild change, such as another lamp or a slight blur, may not show."
)


def month_in_words(month: str) -> str:
    """For people.

    >>> month_in_words("2027-01")
    'Jan 2027'
    """
    return f"{date.fromisoformat(f'{month}-01'):%b %Y}"


def kind_in_words(kind: PictureKind) -> str:
    species = "" if kind.species is Species.HUMAN else f" ({kind.species})"
    return f"{STAGES[kind.stage]}{species}"


def scale_in_words(scale: Scale) -> str:
    if scale.score_name == PUBLISHED_ESTIMATE:
        return PUBLISHED_ESTIMATE
    slots = {str(slot): label.lower() for slot, label in SLOT_LABELS.items()}
    return f"{scale.score_name} ({scale.model}, {slots.get(scale.ranked_by, '')})"


def refusals(months: Sequence[Month]) -> str:
    shown, refused = sum(month.shown for month in months), sum(month.refused for month in months)
    return f"{refused:,} of {counted(shown, 'embryo')} had no score."


def forecast(kind: Forecast, outcomes: Outcomes) -> Finding:
    """Over all months together. A verdict for each would often be wrong by chance."""
    observed = share(outcomes.births, outcomes.known)
    if observed is None:
        return Finding(sentences(f"{FORECASTS[kind]}: cannot tell yet.", _not_counted(outcomes)))
    figures = (
        f"{FORECASTS[kind]}: {outcomes.births:,} of {counted(outcomes.known, 'transfer')} led to a"
        f" birth, {_percent(observed)}, where {outcomes.expected / outcomes.known:.0%} was"
        " expected."
    )
    verdict = _against_expected(outcomes)
    return Finding(sentences(figures, verdict.text, _not_counted(outcomes)), verdict.is_warning)


def without_forecast(months: Sequence[Month]) -> str:
    count = sum(month.without_forecast for month in months)
    if not count:
        return ""
    return (
        f"Left out: {counted(count, 'transfer')} for which neither a chance of live birth nor the"
        " published estimate was shown for every embryo."
    )


def choices(months: Sequence[Month]) -> str:
    chosen = share(sum(each.first_chosen for each in months), sum(each.choices for each in months))
    if chosen is None:
        return "No transfer has yet had a choice between embryos."
    return (
        f"The first-ranked embryo was taken in {chosen.successes:,} of"
        f" {counted(chosen.n, 'transfer')} that had a choice, {_percent(chosen)}."
    )


def after_choices(months: Sequence[Month]) -> str:
    first = Outcomes.total(month.after_first for month in months)
    another = Outcomes.total(month.after_another for month in months)
    not_counted = _not_counted(Outcomes.total([first, another]))
    of_first, of_another = share(first.births, first.known), share(another.births, another.known)
    if of_first is None or of_another is None:
        return sentences(
            "Births cannot be compared until both choices have some outcomes.", not_counted
        )
    apart = difference(of_first, of_another)
    return sentences(
        f"Of single transfers, {first.births:,} of {first.known:,} led to a birth with the first,"
        f" {_percent(of_first)}, and {another.births:,} of {another.known:,} with another,"
        f" {_percent(of_another)}.",
        f"The difference is {100 * apart.difference:+.0f} points (95% interval"
        f" {100 * apart.low:+.0f} to {100 * apart.high:+.0f}).",
        not_counted,
    )


def drift(series: Series) -> Finding:
    """It warns while the latest month that could be told has drifted."""
    about = f"Pictures of {kind_in_words(series.kind)}:"
    drifted = [month for month in series.months if month.verdict is Verdict.DRIFTED]
    told = [month for month in series.months if month.verdict is not Verdict.CANNOT_TELL]
    latest = series.months[-1]
    is_adrift = bool(told) and told[-1].verdict is Verdict.DRIFTED
    if is_adrift:
        verdict = (
            f"drifted in {_named(drifted)}, as with a new microscope, camera or focus, or embryos"
            " unlike any in the reference. Trust their scores less until the cause is found, or a"
            " model has learned from such pictures."
        )
    elif told:
        verdict = f"no drift in {_named(told[-1:])}."
        if drifted:
            verdict += f" They had drifted in {_named(drifted)}."
    else:
        verdict = f"cannot tell, since {_why_not_told(series, latest)}."
    since = ""
    if told and latest is not told[-1]:
        since = f"For {_named([latest])} it cannot tell, since {_why_not_told(series, latest)}."
    is_refused = latest.is_mostly_unusable and latest.unusable >= FEWEST_PATIENTS
    return Finding(sentences(about, verdict, since, reference(series)), is_adrift or is_refused)


def reference(series: Series) -> str:
    pictures = f"{series.reference_pictures:,} of"
    if series.model:
        return f"The reference is {pictures} the pictures that {series.model} was trained on."
    months = [month.month for month in series.months if month.is_reference]
    return (
        "No active model was trained on such pictures here, so the reference is"
        f" {pictures} the lab's own earlier ones, from {month_in_words(months[0])} on."
    )


def _why_not_told(series: Series, month: PictureMonth) -> str:
    if month.is_mostly_unusable:
        return f"{month.unusable:,} of {month.unusable + month.pictures:,} were not usable"
    if series.reference_patients < FEWEST_REFERENCE_PATIENTS:
        return (
            f"the reference has {counted(series.reference_patients, 'patient')} and needs"
            f" {FEWEST_REFERENCE_PATIENTS}"
        )
    if month.is_reference:
        return "the latest are all of patients in the reference"
    if month.shift is None:
        return f"the month has {counted(month.patients, 'patient')} and needs {FEWEST_PATIENTS}"
    return "the month's interval lies on both sides of the line"


def _against_expected(outcomes: Outcomes) -> Finding:
    """It must hold whatever the unknown outcomes are, since those are seldom a fair sample."""
    due = outcomes.known + outcomes.unknown
    at_worst, at_best = share(outcomes.births, due), share(outcomes.births + outcomes.unknown, due)
    if outcomes.known < FEWEST_OUTCOMES or at_worst is None or at_best is None:
        return Finding("That is too few to tell.")
    expected = (outcomes.expected + outcomes.expected_of_unknown) / due
    if at_best.high < expected:
        return Finding("That is clearly fewer than expected.", is_warning=True)
    if at_worst.low > expected:
        return Finding("That is clearly more than expected.", is_warning=True)
    if at_worst.high < expected or at_best.low > expected:
        return Finding("It cannot tell whether they agree until more outcomes are entered.")
    return Finding("The difference may be luck.")


def _not_counted(outcomes: Outcomes) -> str:
    parts = []
    if outcomes.too_recent:
        parts.append(f"{outcomes.too_recent:,} too recent")
    if outcomes.unknown:
        parts.append(f"{outcomes.unknown:,} with no known outcome")
    return capitalised(f"not counted: {all_of(parts)}.") if parts else ""


def _percent(rate: Rate) -> str:
    return f"{rate.rate:.0%} (95% interval {rate.low:.0%} to {rate.high:.0%})"


def _named(months: Sequence[PictureMonth]) -> str:
    names = [month_in_words(month.month) for month in months]
    if len(names) > MOST_MONTHS_NAMED:
        return f"{len(names)} months from {names[0]} to {names[-1]}"
    return all_of(names)
