"""Pass over the files and rows of patients who have been erased."""

import re
from contextlib import suppress
from dataclasses import replace

from embryo_core.common import limits
from embryo_core.common.errors import UnusablePictureError
from embryo_core.intake.matching import names
from embryo_core.records import ids
from embryo_core.records.embryo import Batch, Embryo, Key
from embryo_core.records.questions import Question
from embryo_core.services.watching.grouping import Place, may_be_patient
from embryo_core.storage import named_embryos, originals, watched_files
from embryo_core.storage.watched_erasing import cohort_mark, erased_marks, patient_mark
from embryo_core.storage.watched_files import Marked
from embryo_core.storage.workspace import Workspace

WORD = re.compile(r"[^\W_]+")
MOST_WORDS_IN_AN_ID = 3
BLOTTED = "(erased)"


class Erased:
    """Knows them only by their digests."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._marks = erased_marks(workspace)
        self.has_contents = watched_files.has_marks(workspace, Marked.ERASED_CONTENT)

    def has_content(self, digest: str) -> bool:
        """A name may be used again, so a file that names nobody is hers only by its bytes."""
        return watched_files.has_mark(self._workspace, Marked.ERASED_CONTENT, digest)

    def has_place(self, place: Place) -> bool:
        if not self._marks:
            return False
        may_be_ids = filter(may_be_patient, place.group.folders)
        return self.has_key(place.group.cohort) or any(map(self._has_patient, may_be_ids))

    def has_key(self, key: Key) -> bool:
        if not self._marks:
            return False
        return self._has_patient(key.patient_id) or cohort_mark(key) in self._marks

    def take_out_of(self, batch: Batch) -> None:
        """Pictures that only a sheet shows to be theirs stay out when the sheet has gone."""
        before = len(batch.embryos) + len(batch.cycle_facts)
        theirs = [embryo for embryo in batch.embryos if self._has_ids_of(embryo)]
        digests = [digest for embryo in theirs for digest in _first_digests(embryo)]
        # An old row may name a file that is somebody else's by now.
        if contents := [d for d in digests if not named_embryos.any_has_file(self._workspace, d)]:
            watched_files.add_marks(self._workspace, Marked.ERASED_CONTENT, contents)
        others = (self._without_their_files(each) for each in batch.embryos if each not in theirs)
        batch.embryos = list(filter(None, others))
        batch.cycle_facts = [row for row in batch.cycle_facts if not self.has_key(row[0])]
        if count := before - len(batch.embryos) - len(batch.cycle_facts):
            batch.problems.append(f"Rows or embryos of erased patients passed over: {count:,}.")

    def blotted(self, text: str) -> str:
        """The text without their ids, which a sheet of many patients still holds."""
        words = list(WORD.finditer(text)) if self._marks else []
        for first, word in enumerate(words):
            for last in words[first : first + MOST_WORDS_IN_AN_ID]:
                id_ = text[word.start() : last.end()]
                if not (ids.is_common(id_) and id_.isdecimal()) and self._has_patient(id_):
                    return text[: word.start()] + BLOTTED + self.blotted(text[last.end() :])
        return text

    def blotted_question(self, question: Question) -> Question:
        """One with no subject is about the embryos that are left, and is known by its text."""
        if question.subject is None:
            return question
        choices = {choice: self.blotted(meaning) for choice, meaning in question.choices.items()}
        return replace(question, text=self.blotted(question.text), choices=choices)

    def _has_patient(self, patient_id: str) -> bool:
        return bool(patient_id) and patient_mark(patient_id) in self._marks

    def _has_ids_of(self, embryo: Embryo) -> bool:
        named = names.IDS_IN_NAME.fullmatch(embryo.key.embryo_id)
        return self.has_key(embryo.key) or bool(named and self._has_patient(named["patient"]))

    def _without_their_files(self, embryo: Embryo) -> Embryo | None:
        """Somebody else's row stays, even if it names a file that was theirs."""
        if not (self.has_contents and any(map(self.has_content, _first_digests(embryo)))):
            return embryo
        if embryo.is_listed and embryo.key.patient_id:
            return replace(embryo, pictures=[], time_lapse=None)
        return None


def _first_digests(embryo: Embryo) -> list[str]:
    """Of its stills, and of the file with its first frame."""
    files = [picture.file for picture in embryo.pictures]
    if embryo.time_lapse and embryo.time_lapse.frames:
        files.append(embryo.time_lapse.frames[0].middle.original.file)
    digests = []
    for file in files:
        with suppress(UnusablePictureError):
            digests.append(originals.digest_only(file, limits.VIDEO_BYTES))
    return digests
