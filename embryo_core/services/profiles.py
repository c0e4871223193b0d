"""The lab's profile: its answers about its own files. And its settings for Upload."""

from collections.abc import Iterable
from typing import NamedTuple

from embryo_core.intake import profile_files
from embryo_core.records.profile import Lesson, Profile, Topic
from embryo_core.records.roles import Right, User
from embryo_core.records.words import Species
from embryo_core.services import datasets
from embryo_core.services.access import Action, log, require
from embryo_core.storage import preferences
from embryo_core.storage.preferences import Preference
from embryo_core.storage.workspace import Workspace


class UploadSettings(NamedTuple):
    species: Species = Species.HUMAN
    """Of embryos whose rows give none."""
    dataset: str = "Clinic"


def profile_of(workspace: Workspace | None) -> Profile:
    if workspace is None:
        return Profile()
    topics = preferences.get(workspace, Preference.PROFILE, {})
    return Profile(
        Lesson(Topic(topic), subject, answer)
        for topic, lessons in topics.items()
        for subject, answer in lessons.items()
    )


def teach(workspace: Workspace, user: User, lessons: Iterable[Lesson]) -> None:
    """Add to the profile. What it holds on other subjects stays, whoever put it there."""
    require(user, Right.IMPORT)
    taught = Profile(lessons)
    if set(taught) <= set(profile_of(workspace)):
        return
    with workspace.writing():
        _put(workspace, user, profile_of(workspace) | taught)


def correct(workspace: Workspace, user: User, lesson: Lesson, answer: str) -> None:
    """Give a lesson another answer."""
    corrected = profile_files.checked([lesson._replace(answer=answer.strip())])
    with workspace.writing():
        forget(workspace, user, [lesson])
        teach(workspace, user, corrected)


def forget(workspace: Workspace, user: User, lessons: Iterable[Lesson]) -> None:
    """They are asked about again when they next come."""
    require(user, Right.IMPORT)
    keys = {lesson.key for lesson in lessons}
    with workspace.writing():
        kept = (lesson for lesson in profile_of(workspace) if lesson.key not in keys)
        _put(workspace, user, Profile(kept))


def upload_settings(workspace: Workspace) -> UploadSettings:
    stored = preferences.get(workspace, Preference.UPLOAD)
    return UploadSettings(Species(stored[0]), stored[1]) if stored else UploadSettings()


def set_upload_settings(workspace: Workspace, user: User, settings: UploadSettings) -> None:
    require(user, Right.IMPORT)
    checked = settings._replace(dataset=datasets.checked_name(settings.dataset))
    with workspace.writing():
        preferences.put(workspace, Preference.UPLOAD, checked)
        log(workspace, user, Action.EDITED, "the settings of Upload")


def _put(workspace: Workspace, user: User, profile: Profile) -> None:
    preferences.put(workspace, Preference.PROFILE, profile_files.as_json(profile))
    log(workspace, user, Action.EDITED, f"the lab's profile, which has {len(profile)} entries")
