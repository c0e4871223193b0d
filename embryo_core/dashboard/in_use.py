"""What the page "In use" draws."""

from collections.abc import Sequence

from embryo_core.dashboard import job_widgets, text, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.records.words import Species
from embryo_core.reports.finding import Finding
from embryo_core.reports.in_use import plots, wording
from embryo_core.services.in_use import review
from embryo_core.services.in_use.months import Month, Outcomes
from embryo_core.services.in_use.picture_drift import Series
from embryo_core.services.in_use.review import SoFar
from embryo_core.services.in_use.shown_rows import Forecast
from embryo_core.services.job_requests import InUseJob


def figures(visit: Visit) -> SoFar:
    """Those that there are, while a job brings them up to date."""
    found = review.so_far(*visit)
    # In a busy lab the record has moved on by the time that any job ends.
    has_just_finished = job_widgets.has_just_finished(visit, InUseJob.kind)
    is_whole = found.months is not None and found.pictures is not None
    if not (found.is_current or (has_just_finished and is_whole)):
        job_widgets.wait_for(visit, InUseJob.kind, "Bringing the figures up to date", InUseJob())
    return found


def choose_species(found: SoFar) -> Species:
    present = {month.species for month in found.months or ()}
    present |= {series.kind.species for series in found.pictures or ()}
    if len(present) < 2:
        return next(iter(present), Species.HUMAN)
    return Species(widgets.filters({each: each.capitalize() for each in Species}, "in-use-species"))


def warn_of_drift(pictures: Sequence[Series]) -> None:
    findings = map(wording.drift, pictures)
    text.notices([finding.text for finding in findings if finding.is_warning], "warning")


def show_scores(months: Sequence[Month]) -> None:
    text.say(wording.refusals(months))
    widgets.charts(plots.scores(months), plots.refusals(months))
    text.say(wording.HOW_SCORES_COUNT, muted=True)


def show_outcomes(months: Sequence[Month]) -> None:
    totals = {kind: Outcomes.total(month.forecasts[kind] for month in months) for kind in Forecast}
    for kind, outcomes in totals.items():
        if outcomes.transfers:
            _say(wording.forecast(kind, outcomes))
    if not any(month.transfers for month in months):
        text.say("No transfer has been recorded yet.")
    text.say(wording.without_forecast(months))
    widgets.charts(*(plots.forecast(months, kind) for kind in Forecast))
    text.say(wording.HOW_OUTCOMES_COUNT, muted=True)


def show_choices(months: Sequence[Month]) -> None:
    text.say(wording.choices(months))
    if any(month.choices for month in months):
        text.say(wording.after_choices(months))
        text.notice(wording.NO_TRIAL)
        widgets.charts(plots.choices(months), plots.after_choices(months))


def show_pictures(pictures: Sequence[Series]) -> None:
    if not pictures:
        text.say(wording.NO_PICTURES)
        return
    for series in pictures:
        finding = wording.drift(series)
        # A warning stands above the tabs already.
        text.say("" if finding.is_warning else finding.text)
        widgets.chart(plots.drift(series))
    text.say(wording.HOW_DRIFT_IS_TOLD, muted=True)


def _say(finding: Finding) -> None:
    if finding.is_warning:
        text.notice(finding.text, "warning")
    else:
        text.say(finding.text)
