"""A row for each transfer. Whatever is recorded, every row and every button keeps its place."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial

from embryo_core.dashboard import panel, session
from embryo_core.dashboard.outcomes import correcting
from embryo_core.dashboard.outcomes.news import GROUPS, Group
from embryo_core.dashboard.session import Visit
from embryo_core.dashboard.text import tag
from embryo_core.records.follow_up import due_on, next_step
from embryo_core.reports import identity, outcome_wording
from embryo_core.services import history, outcomes
from embryo_core.services.outcomes import Listed

KEY = "transfers"
CORRECT = "correct"
GONE = '<article class="ec-row ec-transfer ec-muted">No longer on record.</article>'

Actions = dict[str, Callable[[], None]]


def show(visit: Visit, numbers: Sequence[int]) -> None:
    found = outcomes.listed(*visit, numbers)
    actions: Actions = {}
    rows = [_row(visit, found[number], actions) if number in found else GONE for number in numbers]
    panel.show(f'<div class="ec-rows">{"".join(rows)}</div>', KEY, actions)
    if press := panel.pressed(KEY):
        verb, number = press.name.split("-")[:2]
        if verb == CORRECT and int(number) in found:
            correcting.begin(found[int(number)])


def _row(visit: Visit, listed: Listed, actions: Actions) -> str:
    """Its buttons' work is added to `actions`."""
    transfer, cohort, today = listed.transfer, listed.cohorts[0], date.today()
    species = listed.embryos[0].species_or_human
    due = due_on(transfer, species)
    name = panel.link(identity.heading(cohort), session.address_of(cohort.id), "ec-name")
    next_kind = "ec-chip ec-doubtful" if due and due <= today else "ec-chip"
    groups = "".join(_group(visit, listed, group, actions) for group in GROUPS)
    return (
        f'<article class="ec-row ec-transfer"><div class="ec-whose">{name}'
        f"{tag(' · '.join(identity.particulars(listed.cohorts)), 'ec-muted')}"
        f"{tag(outcome_wording.transferred(transfer, listed.embryos))}</div>"
        f'<div class="ec-news"><div class="ec-steps">{groups}</div><div class="ec-status">'
        f"{tag(outcome_wording.what_is_next(transfer, species, today), next_kind, 'span')}"
        f"{tag(outcome_wording.so_far(transfer.outcome), 'ec-so-far', 'span')}"
        f"{_undo_button(visit, listed, actions)}"
        f"{panel.button('Correct', f'{CORRECT}-{transfer.id}', 'ec-quiet')}</div></div></article>"
    )


def _group(visit: Visit, listed: Listed, group: Group, actions: Actions) -> str:
    outcome = listed.transfer.outcome
    buttons = []
    for news in group.news:
        name = f"record-{listed.transfer.id}-{news.in_full}"
        actions[name] = session.action(partial(outcomes.record, *visit, listed.embryos, news.facts))
        kind = "ec-recorded" if news.is_recorded_in(outcome) else ""
        buttons.append(panel.button(news.label, name, kind, news.in_full, news.can_follow(outcome)))
    kind = "ec-step ec-next" if group.step and group.step is next_step(outcome) else "ec-step"
    return (
        f'<div class="{kind}">{tag(group.heading, "ec-muted")}<div>{"".join(buttons)}</div></div>'
    )


def _undo_button(visit: Visit, listed: Listed, actions: Actions) -> str:
    name = f"undo-{listed.transfer.id}-{listed.last_news}"
    if listed.last_news:
        actions[name] = session.action(partial(history.undo, *visit, listed.last_news))
    return panel.button("Undo", name, "ec-quiet", enabled=bool(listed.last_news))
