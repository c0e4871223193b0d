"""A file that is on record stays with its embryo, though a sheet comes or goes beside it."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import datetime

from embryo_core.intake.media import overlaps
from embryo_core.records import ids
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Choice, Questions, UnansweredError
from embryo_core.records.record import OPEN_FOR
from embryo_core.services.watching.grouping import FileKind
from embryo_core.services.watching.listing import FolderFile
from embryo_core.services.watching.survey import Lot, Survey
from embryo_core.storage import cohorts, named_embryos
from embryo_core.storage import embryos as stored_embryos
from embryo_core.storage.workspace import Workspace


def ask_about_reused_names(survey: Survey, lot: Lot, questions: Questions) -> list[FolderFile]:
    """Frames have taken the names of others. Returns those that a person says are another's."""
    frames = (file for file in lot.files if survey.place(file).kind is FileKind.FRAME)
    anothers = []
    for source, file in {survey.place(file).source: file for file in frames}.items():
        if not any(map(survey.is_replaced, survey.files_of_source(file))):
            continue
        text = f"{source} has other pictures under the names of frames that were imported before."
        choices: dict[str, str] = {
            Choice.OTHER: "It is another embryo",
            Choice.SAME: "It is the same embryo, exported again",
        }
        with suppress(UnansweredError):
            if questions.ask(Topic.EMBRYO, text, choices) == Choice.OTHER:
                anothers += survey.files_of_source(file)
    return anothers


def keep_with_holders(
    survey: Survey,
    embryos: Sequence[Embryo],
    lot: Lot,
    anothers: Collection[FolderFile],
    questions: Questions,
) -> None:
    """Give each embryo the ids under which its earlier files stand now.

    A name may be used again, so a new still has no holder, and a recording needs more than that.
    """
    workspace = survey.workspace
    stills = [f for f in lot.files if not survey.is_growing(f)]
    new_names = {survey.place(file).source for file in (*stills, *anothers)}
    sources = {survey.place(file).source: file for file in lot.files}
    holders = {
        new: holder
        for new, holder in _holders(workspace, embryos, new_names).items()
        if not new.time_lapse or _goes_on(survey, holder, new, sources.get(new.time_lapse.name))
    }
    if lot.group.file:
        _ask_about_new_wells(embryos, holders, questions)
    for new, holder in holders.items():
        if any(holder.key.cohort):
            new.key = holder.key
            new.continues = holder.id if new.time_lapse else None


def under_their_ids(workspace: Workspace, embryos: Sequence[Embryo]) -> list[Embryo]:
    """Those whose files are on record under the ids that they have."""
    holders = _holders(workspace, embryos, ())
    return [new for new, holder in holders.items() if new.key.folded == holder.key.folded]


def give_sheets_ids(workspace: Workspace, embryos: Sequence[Embryo], questions: Questions) -> None:
    """Pictures that came first took ids from their names, and the sheet has the real ones.

    An import fills in ids that are missing, but it replaces none, and would add each embryo again.
    An embryo leaves its patient, or ids that a person gave it, only if a person says so.
    """
    for new, holder in _holders(workspace, embryos, ()).items():
        is_renamed, is_anothers = _is_named_otherwise(new, holder), _is_anothers(new, holder)
        if not (new.is_listed and (is_renamed or is_anothers)):
            continue
        answer: str = Choice.SHEET
        if is_anothers and _has_own_files(workspace, new.key):
            answer = Choice.OTHER
        elif is_anothers or named_embryos.was_moved(workspace, holder):
            try:
                answer = _ask_whose(new, holder, questions)
            except UnansweredError:
                continue
        if answer == Choice.SAME:
            new.key = holder.key
        elif answer == Choice.OTHER:
            new.pictures, new.time_lapse = [], None
        else:
            new.renames = holder.id
            new.key = new.key._replace(
                patient_id=new.key.patient_id or holder.key.patient_id,
                cycle_id=new.key.cycle_id or holder.key.cycle_id,
            )


def _is_anothers(new: Embryo, holder: Embryo) -> bool:
    """Whether the row gives another patient, or another cycle than one that a sheet gave."""
    patients = {ids.likeness(each.key.patient_id) for each in (new, holder) if each.key.patient_id}
    cycles = {each.key.folded.cycle_id for each in (new, holder)}
    return len(patients) > 1 or len(cycles - {"", new.cohort_in_name.folded.cycle_id}) > 1


def _has_own_files(workspace: Workspace, key: Key) -> bool:
    namesakes = [e.id for e in named_embryos.under(workspace, key) if e.key.folded == key.folded]
    return any(embryo.has_files for embryo in stored_embryos.by_ids(workspace, namesakes))


def _ask_whose(new: Embryo, holder: Embryo, questions: Questions) -> str:
    text = (
        f"The row for {new.key} is about {new.file_names[0]}, which is on record for {holder.key}."
        " If a new picture is to take that name, this settles itself when it comes."
    )
    choices: dict[str, str] = {
        Choice.OTHER: "It is another embryo: store the row with no picture",
        Choice.SAME: "It is that embryo, and the record's ids are right",
        Choice.SHEET: "It is that embryo, and the sheet's ids are right",
    }
    return questions.ask(Topic.EMBRYO, text, choices)


def _goes_on(survey: Survey, holder: Embryo, new: Embryo, file: FolderFile | None) -> bool:
    """Whether the recording in `file` is the holder's. With no file, nothing in it is new."""
    if file is None or any(map(survey.stands, survey.files_of_source(file))):
        return True
    if file.is_video:
        (stored,) = stored_embryos.by_ids(survey.workspace, [holder.id])
        old, fresh = stored.time_lapse, new.time_lapse
        return bool(old and fresh and fresh.frames and overlaps.common_frames(old, fresh))
    cohort = cohorts.by_id(survey.workspace, holder.cohort or 0)
    is_in_culture = cohort is not None and datetime.now().astimezone() - cohort.created < OPEN_FOR
    return is_in_culture or survey.is_replaced(file)


def _ask_about_new_wells(
    wells: Sequence[Embryo], holders: dict[Embryo, Embryo], questions: Questions
) -> None:
    """A dish may be shared, so a well is not given to the others' patient unasked."""
    homes = list(dict.fromkeys(each.key.cohort for each in holders.values() if each.key.patient_id))
    by_choice = {f"cohort-{number}": home for number, home in enumerate(homes, 1)}
    choices = {choice: f"It is of {home}" for choice, home in by_choice.items()}
    for new in wells if homes else ():
        if new in holders or new.key.patient_id or not new.time_lapse:
            continue
        text = f"{new.time_lapse.name} is a new well, in a dish whose others have a patient."
        with suppress(UnansweredError):
            answer = questions.ask(Topic.COHORT, text, choices | {Choice.NEW: "Of somebody else"})
            if home := by_choice.get(answer):
                new.key = home._replace(embryo_id=new.key.embryo_id)


def _is_named_otherwise(new: Embryo, holder: Embryo) -> bool:
    """Whether their ids differ, and only where the stored ones are from the files' names."""
    said, stored, named = new.key.folded, holder.key.folded, new.cohort_in_name.folded
    if not any(stored.cohort):
        return False
    differing = [
        stored_id == named_id
        for said_id, stored_id, named_id in zip(said[:2], stored[:2], named[:2], strict=True)
        if said_id and stored_id and said_id != stored_id
    ]
    if said.embryo_id not in (stored.embryo_id, ids.embryo_number(holder.key.embryo_id)):
        own_id = holder.key.embryo_id.casefold()
        differing.append(
            any(
                own_id == ids.file_key(name) or (not ids.is_common(own_id) and own_id in name)
                for name in map(str.casefold, new.file_names)
            )
        )
    return bool(differing) and all(differing)


def _holders(
    workspace: Workspace, embryos: Sequence[Embryo], new_names: Collection[str]
) -> dict[Embryo, Embryo]:
    names = {new: [name for name in new.file_names if name not in new_names] for new in embryos}
    by_name = named_embryos.by_file(workspace, (name for each in names.values() for name in each))
    holders = {new: {by_name[n] for n in each if n in by_name} for new, each in names.items()}
    return {new: found.pop() for new, found in holders.items() if len(found) == 1}
