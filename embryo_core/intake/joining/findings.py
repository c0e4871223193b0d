"""Lay what a row says over an embryo's findings, and ask where that would undo one."""

from collections.abc import Mapping

from embryo_core.intake.joining.files import files_say
from embryo_core.intake.sheets.headers import recognise
from embryo_core.records import unread
from embryo_core.records.columns import GENETICS, OF_CYCLE, OF_PATIENT, Facts, Value, label
from embryo_core.records.embryo import with_latest_day
from embryo_core.records.genetics import without_stale_detail
from embryo_core.records.profile import Profile, Topic
from embryo_core.records.questions import Choice, Questions
from embryo_core.records.record import Cycle, StoredEmbryo
from embryo_core.records.transfer import TRANSFER_COLUMNS

NOT_FINDINGS = frozenset((*OF_PATIENT, *OF_CYCLE, "fate", *TRANSFER_COLUMNS))
# From the least to the most that a result says against an embryo. A sheet may only go up unasked.
GENETIC_WEIGHT = {
    "untested": 0,
    "no_result": 1,
    "euploid": 2,
    "unaffected": 2,
    "carrier": 2,
    "mosaic": 3,
    "aneuploid": 4,
    "affected": 5,
}
DETAIL_WEIGHT = {"pending": 0, "segmental": 1, "low": 1, "high": 2}
WEIGHTS = {**dict.fromkeys(GENETICS, GENETIC_WEIGHT), "pgt_detail": DETAIL_WEIGHT}


def update_findings(entry: StoredEmbryo, said: Facts, questions: Questions) -> None:
    known = entry.findings
    if said.get("pgt_detail") == "pending" and known.get("pgt", "untested") != "untested":
        said = {name: value for name, value in said.items() if name != "pgt_detail"}
    taken = {
        name: value
        for name, value in said.items()
        if name in NOT_FINDINGS or may_replace(entry, name, known.get(name), value, questions)
    }
    news = {name: value for name, value in taken.items() if name not in NOT_FINDINGS}
    if entry.id and entry.has_files:
        news = {name: value for name, value in news.items() if not files_say(entry, name, value)}
    if not unread.KEPT_NAMES.isdisjoint(known):
        settled = _settled_texts(entry, taken, questions)
        known = {name: value for name, value in known.items() if name not in settled}
    entry.restate(with_latest_day(without_stale_detail(known | news), entry.pictures))


def release_blanks(rows: Mapping[StoredEmbryo, Facts], profile: Profile) -> None:
    """Drop each text that was kept from a word which the lab has since said means nothing."""
    blanks = set()
    for topic, subject, answer in profile:
        if topic is Topic.VALUE and answer == Choice.BLANK:
            header, _, word = subject.partition(":")
            column = profile.answer(Topic.COLUMN, header) or recognise(header)
            blanks.add((unread.UNREAD.get(column or ""), word.strip().casefold()))
    for entry, said in rows.items() if blanks else ():
        for name in unread.KEPT_NAMES.intersection(entry.findings).difference(said):
            if (name, str(entry.findings[name]).casefold()) in blanks:
                del entry.findings[name]


def may_replace(
    subject: StoredEmbryo | Cycle, name: str, known: Value | None, said: Value, questions: Questions
) -> bool:
    """An older sheet must not bring back what a person corrected, or weaken a PGT result."""
    if known == said:
        return True
    if (name, said) in subject.taken_back:
        why = f'"{label(name)}" of {subject.key} was corrected to {known or "nothing"}.'
    elif isinstance(subject, StoredEmbryo) and name in subject.marked_facts:
        why = f'"{label(name)}" of {subject.key} was marked in its film as {known}.'
    elif name in WEIGHTS and known and WEIGHTS[name][str(said)] < WEIGHTS[name][str(known)]:
        why = f'"{label(name)}" of {subject.key} is recorded as {known}.'
    else:
        return True
    return may_overrule(f"{why} The sheet says {said}.", questions)


def may_overrule(text: str, questions: Questions) -> bool:
    choices: dict[str, str] = {Choice.KEEP: "Keep the record", Choice.SHEET: "The sheet is right"}
    return questions.ask(Topic.RECORD, text, choices, default=Choice.KEEP) == Choice.SHEET


def _settled_texts(entry: StoredEmbryo, said: Facts, questions: Questions) -> set[str]:
    """A sheet that says no more than was known before the unread cell came may be the older one."""
    settled = unread.settled_by(said) - said.keys()
    for name in unread.BARRING:
        held = unread.UNREAD[name]
        is_no_news = name in said and said[name] in (entry.facts.get(name), "untested")
        if held in settled and held in entry.findings and is_no_news:
            text = (
                f'"{label(name)}" of {entry.key} was last given as "{entry.findings[held]}", which'
                f" was not understood. The sheet only says {said[name]}."
            )
            if not may_overrule(text, questions):
                settled.remove(held)
    # A hold that came from a grade's or a date's text goes with that text.
    texts = {entry.findings.get(name) for name in settled.difference(unread.HOLDS)}
    came_along = {name for name, text in unread.holds(entry.findings).items() if text in texts}
    return settled | (came_along - said.keys())
