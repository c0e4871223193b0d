"""Pass over the files and rows of patients who have been erased."""

import re
from dataclasses import replace

from embryo_core.intake.matching import names
from embryo_core.records import ids
from embryo_core.records.embryo import Batch, Embryo, Key
from embryo_core.records.questions import Question
from embryo_core.services.watching.grouping import Place
from embryo_core.storage import watched_files
from embryo_core.storage.watched_erasing import cohort_mark, erased_marks, file_mark, patient_mark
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

    def has_file(self, place: Place, group_mark: str) -> bool:
        if not self._marks:
            return False
        if not self._marks.isdisjoint((group_mark, file_mark(place.source))):
            return True
        folders = place.group.folders
        may_be_ids = [name for name in folders if names.PATIENT.fullmatch(name) or _is_rare(name)]
        return self.has_key(place.group.cohort) or any(map(self._has_patient, may_be_ids))

    def has_key(self, key: Key) -> bool:
        if not self._marks:
            return False
        return self._has_patient(key.patient_id) or cohort_mark(key) in self._marks

    def take_out_of(self, batch: Batch) -> None:
        """Pictures that only a sheet shows to be theirs stay out when the sheet has gone."""
        theirs = set(filter(self._has_embryo, batch.embryos))
        if new := {file_mark(name) for each in theirs for name in each.file_names} - self._marks:
            watched_files.add_marks(self._workspace, Marked.ERASED, new)
        batch.embryos = [embryo for embryo in batch.embryos if embryo not in theirs]
        batch.cycle_facts = [row for row in batch.cycle_facts if not self.has_key(row[0])]

    def blotted(self, text: str) -> str:
        """The text without their ids, which a sheet of many patients still holds."""
        words = list(WORD.finditer(text)) if self._marks else []
        for first, word in enumerate(words):
            for last in words[first : first + MOST_WORDS_IN_AN_ID]:
                id_ = text[word.start() : last.end()]
                if (_is_rare(id_) or not id_.isdecimal()) and self._has_patient(id_):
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

    def _has_embryo(self, embryo: Embryo) -> bool:
        if not self._marks:
            return False
        named = names.IDS_IN_NAME.fullmatch(embryo.key.embryo_id)
        if self.has_key(embryo.key) or (named and self._has_patient(named["patient"])):
            return True
        files = [*embryo.file_names, *embryo.wanted]
        return not self._marks.isdisjoint(map(file_mark, files))


def _is_rare(name: str) -> bool:
    """A folder or a word such as 2 need not be patient 2."""
    return not ids.is_common(name)
