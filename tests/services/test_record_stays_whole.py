"""Whatever a lab does over a week, in whatever order, its record stays whole.

The truth is kept beside the workspace. Each true embryo has pictures of its own, and a tag in its
rows by which it is recognised whatever its ids are.
"""

import tempfile
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from PIL import Image

from embryo_core.common.errors import UserError
from embryo_core.records.decision import Confirmation
from embryo_core.records.embryo import Key
from embryo_core.records.profile import Topic
from embryo_core.records.questions import UnansweredError
from embryo_core.records.roles import OWNER
from embryo_core.records.transfer import DETAILS, STAGES
from embryo_core.records.words import Fate
from embryo_core.scoring.examination import Examination
from embryo_core.scoring.results import Result
from embryo_core.services import (
    correcting,
    datasets,
    decisions,
    editing,
    history,
    importing,
    outcomes,
    verifying,
)
from embryo_core.storage.workspace import Workspace
from tests.helpers import awaited, batch_of, export_as_csv, last_act, saved, store_batch

PATIENTS = {"P01": ["P01", "p01", "P1"], "P02": ["P02", "p02"]}
COHORTS = st.tuples(st.sampled_from(list(PATIENTS)), st.sampled_from([1, 2]))
NUMBERS = st.sets(st.integers(1, 3), min_size=1)
CYCLE_SPELLINGS = st.sampled_from(["C{}", "{}", "0{}"])
EMBRYO_SPELLINGS = st.sampled_from(["E{2}", "{2}", "0{2}", "{0}_C{1}_E{2}"])
CELLS = {
    "fate": ["", "", "frozen", "transferred", "discarded"],
    "transfer_date": ["", "", "2020-01-05", "2020-06-05"],
    "embryos_transferred": ["", "", "", "2"],
    "heartbeats": ["", "", "0", "1"],
    "babies_born": ["", "", "0", "1", "2"],
    "pgt": ["", "euploid", "aneuploid"],
}
ROWS = st.fixed_dictionaries({name: st.sampled_from(cells) for name, cells in CELLS.items()})
NEWS = st.sampled_from(
    [{"pregnancy_test": "positive"}, {"heartbeats": 1}, {"babies_born": 0}, {"babies_born": 1}]
)
ANY = st.integers(0, 99)
FURTHER = {None: set(Fate), Fate.FROZEN: set(Fate)}


@cache
def picture(tag, day):
    return saved(
        Image.new("L", (8, 8), int(tag[2]) * 100 + int(tag[4]) * 20 + int(tag[6]) * 2 + day)
    )


def true_answer(question):
    """A patient's last digit says who she is. The ids say which cohort, unless it was moved."""
    if question.topic is Topic.COHORT and ", cycle X" in question.text:
        return "new"
    assert question.topic in (Topic.PATIENT, Topic.EMBRYO)
    if question.topic is Topic.EMBRYO:
        return "same" if "same" in question.choices else "add"
    digit = question.text.split()[2][-1]
    return next((choice for choice, says in question.choices.items() if says[-1] == digit), "other")


class Week(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.workspace = Workspace(Path(self.folder.name))
        self.workspace.db.execute("PRAGMA synchronous = OFF")
        self.standing = []
        """Each act that has not been undone, with the export from before it."""
        self.freed = set()
        """A new picture under an id that a correction has freed is rightly another embryo's."""

    def teardown(self):
        assert verifying.verify(self.workspace, OWNER) == []
        self.workspace.close()
        self.folder.cleanup()

    def embryos(self):
        return (
            datasets.members(self.workspace, OWNER, "d") if datasets.sizes(self.workspace) else []
        )

    def export(self):
        return export_as_csv(self.workspace) if self.embryos() else ""

    def one(self, number):
        embryos = self.embryos()
        return embryos[number % len(embryos)]

    def attempt(self, work, *arguments):
        """A refusal must change nothing."""
        before, act = self.export(), last_act(self.workspace)
        try:
            work(self.workspace, OWNER, *arguments)
        except UserError:
            assert (self.export(), last_act(self.workspace)) == (before, act)
        if last_act(self.workspace) != act:
            self.standing.append((last_act(self.workspace), before))

    def upload(self, files, sheet):
        """Questions are answered truly. An import may add, and must take nothing away."""

        def answer_and_import(workspace, _user):
            answers = {}
            for _ in range(4):
                try:
                    return store_batch(workspace, batch_of(files, sheet), answers=answers)
                except UnansweredError as stop:
                    answers |= {question.id: true_answer(question) for question in stop.questions}
            raise AssertionError("It went on asking.")

        before = self.embryos()
        self.attempt(answer_and_import)
        after = {embryo.id: embryo for embryo in self.embryos()}
        for embryo in before:
            now = after[embryo.id]
            assert (now.key, embryo.facts.keys() - now.facts.keys()) == (embryo.key, set()), sheet
            assert now.digests >= embryo.digests
            assert now.fate in FURTHER.get(embryo.fate, {embryo.fate}) | {embryo.fate}
            for name in (*STAGES, "transfer_date", "tag"):
                assert now.facts.get(name) == embryo.facts.get(name, now.facts.get(name))

    @rule(cohort=COHORTS, numbers=NUMBERS, day=st.sampled_from([5, 6]), in_folders=st.booleans())
    def upload_pictures(self, cohort, numbers, day, in_folders):
        name = "{}/C{}/{}_day{}.png" if in_folders else "{}_C{}_E{}_day{}.png"
        tags = {number: "{}-{}-{}".format(*cohort, number) for number in numbers}
        if self.freed.isdisjoint(tags.values()):
            files = {name.format(*cohort, n, day): picture(tag, day) for n, tag in tags.items()}
            lines = ["{},C{},{},{}".format(*cohort, *item) for item in tags.items()]
            self.upload(files, "\n".join(["patient,cycle,embryo,tag", *lines]))

    @rule(
        cohort=COHORTS,
        rows=st.dictionaries(st.integers(1, 3), ROWS, min_size=1),
        spelling=ANY,
        cycle=CYCLE_SPELLINGS,
        embryo=EMBRYO_SPELLINGS,
    )
    def upload_sheet(self, cohort, rows, spelling, cycle, embryo):
        spellings = PATIENTS[cohort[0]]
        lines = [",".join(["patient,cycle,embryo,tag", *CELLS])]
        for number, row in rows.items():
            ids = spellings[spelling % len(spellings)], cycle.format(cohort[1])
            tag = "{}-{}-{}".format(*cohort, number)
            lines.append(
                ",".join([*ids, embryo.format(*cohort, number), tag, *map(row.get, CELLS)])
            )
        self.upload({}, "\n".join(lines))

    @precondition(lambda self: self.embryos())
    @rule(which=ANY, count=st.integers(1, 2), fate=st.sampled_from(Fate))
    def decide(self, which, count, fate):
        patient = self.one(which).key.patient_id
        hers = [embryo for embryo in self.embryos() if embryo.key.patient_id == patient]
        results = [Result(Examination(embryo)) for embryo in hers[which % len(hers) :][:count]]
        shown = {each: {} for each in results}
        self.attempt(decisions.decide, shown, results, fate, Confirmation("Why."))

    @precondition(lambda self: awaited(self.workspace))
    @rule(which=ANY, news=NEWS)
    def learn_of_an_outcome(self, which, news):
        pending = list(awaited(self.workspace).values())
        self.attempt(outcomes.record, pending[which % len(pending)], news)

    @precondition(lambda self: self.embryos())
    @rule(which=ANY, name=st.sampled_from(["babies_born", "transfer_date", "pgt"]), cell=ANY)
    def edit(self, which, name, cell):
        typed = {name: CELLS[name][cell % len(CELLS[name])]}
        self.attempt(editing.edit_facts, self.one(which), typed)

    @precondition(lambda self: self.embryos())
    @rule(which=ANY)
    def clear_a_fate(self, which):
        self.attempt(decisions.clear_fate, self.one(which))

    @precondition(lambda self: self.embryos())
    @rule(which=ANY, cohort=COHORTS, whole=st.booleans())
    def move(self, which, cohort, whole):
        embryo, before = self.one(which), self.embryos()
        self.freed |= {each.facts["tag"] for each in before if each.cohort == embryo.cohort}
        if whole:
            siblings = [each for each in before if each.cohort == embryo.cohort]
            self.attempt(
                correcting.move_cohort,
                siblings,
                Key(f"Q{embryo.key.patient_id[-1]}", f"X{embryo.cohort}"),
            )
        else:
            spelt = {each.key.patient_id for each in before} & set(PATIENTS[cohort[0]])
            key = Key(min(spelt, default=cohort[0]), f"C{cohort[1]}", f"moved {embryo.id}")
            self.attempt(correcting.move_embryo, embryo, key, {"patient": "other"})
        for then, now in zip(before, self.embryos(), strict=True):
            # It may have joined her transfer of the same day.
            kept = {name: then.facts[name] for name in then.facts if name not in DETAILS}
            assert (now.id, now.digests) == (then.id, then.digests)
            assert kept.items() <= now.facts.items()

    @precondition(lambda self: self.embryos())
    @rule(which=ANY)
    def remove(self, which):
        self.freed.add(self.one(which).facts["tag"])
        self.attempt(correcting.remove_embryo, self.one(which))

    @precondition(lambda self: self.standing)
    @rule()
    def undo_the_latest(self):
        act, before = self.standing.pop()
        history.undo(self.workspace, OWNER, act)
        assert before in (None, self.export())

    @precondition(lambda self: self.standing)
    @rule(which=ANY)
    def undo_any(self, which):
        position = which % len(self.standing)
        with suppress(UserError):
            history.undo(self.workspace, OWNER, self.standing[position][0])
            later = [(act, None) for act, _ in self.standing[position + 1 :]]
            self.standing[position:] = later

    @invariant()
    def no_embryo_is_doubled(self):
        tags = [embryo.facts["tag"] for embryo in self.embryos()]
        assert len(set(tags)) == len(tags)

    @invariant()
    def a_transfer_is_one_patients_and_has_one_outcome(self):
        together = defaultdict(set)
        for embryo in self.embryos():
            assert (embryo.fate is Fate.TRANSFERRED) == bool(embryo.transfer)
            if embryo.transfer:
                stages = tuple(embryo.facts.get(name) for name in STAGES)
                together[embryo.transfer.id].add((embryo.key.patient_id, stages))
        assert all(len(versions) == 1 for versions in together.values())

    @invariant()
    def the_export_imports_without_a_change(self):
        if sheet := self.export():
            would = importing.preview(self.workspace, OWNER, batch_of([], sheet), "d")
            assert (would.added, would.changes, would.questions.asked) == (0, [], {}), sheet


# Shrinking a failure would take minutes.
Week.TestCase.settings = settings(max_examples=40, stateful_step_count=25, phases=[Phase.generate])
test_the_record_stays_whole = Week.TestCase
