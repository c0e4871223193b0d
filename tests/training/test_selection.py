"""Which embryos are learned from, with what label, and as whose."""

import pytest

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.frames import Frame, Original, Shot
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.records.words import Moment, Slot
from embryo_core.training.data.enough import TooLittleDataError, check_enough
from embryo_core.training.data.labels import grades_of, label_embryos, possible_targets
from embryo_core.training.data.patients import patient_numbers
from embryo_core.training.data.selection import select
from embryo_core.training.settings import Settings, Target
from tests.helpers import batch_of, counted_in
from tests.training.made_up import recorded_embryos


def with_facts(*facts):
    return [Embryo(Key(str(number)), facts=row) for number, row in enumerate(facts)]


def test_too_little_is_refused_with_the_counts():
    batch = batch_of(["a.jpg", "b.jpg", "c.jpg"], "embryo,live_birth\na,yes\nb,no\nc,")
    with pytest.raises(TooLittleDataError) as refusal:
        check_enough(select(batch.embryos, Settings()), Settings())
    assert refusal.value.left_out == {"never transferred": 1}
    assert "(blastocyst): patients number 1 with a positive and 1 with" in refusal.value.reason
    assert str(refusal.value) == f"{refusal.value.reason} Left out: 1 never transferred."


def test_a_labs_own_column_labels_in_any_letter_case():
    embryos = with_facts({"Beta": "High"}, {"Beta": "low"}, {"Beta": 0.0}, {"Beta": "mid"}, {})
    labels = label_embryos(embryos, Target(column="beta", positive="high", negative="Low, 0"))
    assert [label.value for label in labels] == [True, False, False, None, None]
    assert [label.why_not for label in labels[3:]] == ["another Beta", "no Beta"]


def test_an_unknown_column_is_refused_with_those_that_there_are():
    with pytest.raises(UserError, match=r'No embryo has a "beta"\. The columns are: age'):
        label_embryos(with_facts({"age": 30}), Target(column="beta"))


def test_only_columns_that_could_be_an_outcome_are_offered():
    embryos = with_facts({"age": 30, "iets": 1, "lab": "x"}, {"age": 31, "iets": 3, "lab": "x"})
    assert possible_targets(embryos) == {"live_birth": [], "iets": ["1", "3"]}


def test_a_signed_grade_has_its_class_and_one_halfway_has_none():
    (embryo,) = with_facts({"expansion": "4", "icm": "B-", "te": "B/C"})
    assert grades_of(embryo) == {Slot.EXPANSION: "4", Slot.ICM: "B"}


def test_moments_are_counted_at_the_settings_offsets():
    embryos = recorded_embryos(12)
    usual = select(embryos, Settings())
    past_the_end = select(embryos, Settings(offsets={"morula": ("t9", 90)}))
    assert usual.moments == [Moment.FOUR_CELL, Moment.MORULA, Moment.BLASTOCYST]
    assert usual.counts(Moment.MORULA) == (6, 6)
    assert past_the_end.moments == [Moment.FOUR_CELL, Moment.BLASTOCYST]


def frame_of(number, digest):
    return Frame(number, shots={0: Shot(Original(File.in_memory("e.jpg", b""), digest=digest))})


@pytest.mark.parametrize(
    "recording",
    [
        lambda digest: counted_in(File.in_memory("e.avi", b""), 2, digest=digest),
        lambda digest: TimeLapse("folder", [frame_of(1, digest)]),
    ],
    ids=["video", "frames"],
)
def test_patients_who_share_a_recording_count_as_one(recording):
    embryos = [
        Embryo(Key("Ann", "1", "1"), time_lapse=recording("shared")),
        Embryo(Key("Bea", "1", "1"), time_lapse=recording("hers alone")),
        Embryo(Key("Cay", "1", "1"), time_lapse=recording("shared")),
        Embryo(Key("CAY", "2", "1")),
    ]
    assert patient_numbers(embryos).tolist() == [0, 1, 0, 0]


def test_one_blank_frame_in_common_joins_no_patients():
    embryos = [
        Embryo(
            Key(patient),
            time_lapse=TimeLapse("e", [frame_of(1, "blank"), frame_of(2, patient)]),
        )
        for patient in "PQ"
    ]
    assert patient_numbers(embryos).tolist() == [0, 1]
