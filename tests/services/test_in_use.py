import io
from dataclasses import replace
from datetime import date, timedelta

import pytest
from PIL import Image, ImageFilter

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.evaluation.drift import Verdict
from embryo_core.imaging.checks import PictureFault
from embryo_core.records.decision import Confirmation
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.roles import OWNER, Role, User
from embryo_core.records.words import Fate, Moment, Species
from embryo_core.reports import reasons
from embryo_core.reports.in_use import wording
from embryo_core.reports.tables import ranking_row
from embryo_core.scoring.results import Refusal
from embryo_core.services import (
    archiving,
    correcting,
    decisions,
    demo_history,
    demo_workspace,
    erasure,
    history,
    outcomes,
    registry,
    worklist,
)
from embryo_core.services.in_use import review, shown_rows
from embryo_core.services.in_use.months import Outcomes
from embryo_core.services.in_use.shown_rows import Forecast
from embryo_core.simulation import clinic
from embryo_core.storage.back_dating import back_date
from tests.helpers import (
    decide,
    drawn,
    embryo,
    ranked,
    record_of,
    rows,
    saved,
    store,
    store_embryos,
    stored,
)

LONG_AGO = date.today() - timedelta(days=400)
LATELY = date.today() - timedelta(days=30)
BORN, NOT_BORN = {"live_birth": "yes"}, {"pregnancy_test": "negative"}


def cohort(workspace, patient, day=LONG_AGO):
    """Three graded embryos, which the published estimate ranks in their order."""
    lines = [f"{patient},1,{n},34,5,{grade}" for n, grade in enumerate(("4AA", "4BB", "3CC"), 1)]
    imported = store(workspace, [], "\n".join(["patient,cycle,embryo,age,day,gardner", *lines]))
    back_date(workspace, imported.cohorts[0], day)
    return imported


def transfer(workspace, patient, places=(1,), news=None, day=LONG_AGO, chance=None):
    """With `chance`, that was shown for each embryo. Returns the decision's act."""
    cohort(workspace, patient, day)
    results = ranked(workspace, patient)
    shown = {each: ranking_row(each) | {"chance_of_live_birth": chance} for each in results}
    chosen = [results[place - 1] for place in places]
    said = Confirmation(done_on=day)
    act = decisions.decide(workspace, OWNER, shown, chosen, Fate.TRANSFERRED, said)
    if news:
        outcomes.record(workspace, OWNER, [stored(workspace)[f"{patient}|1|{places[0]}"]], news)
    return act


def months(workspace):
    return review.so_far(workspace, OWNER).months


def test_a_worked_month(workspace):
    transfer(workspace, "ANNA", [1], BORN, chance=0.4)
    transfer(workspace, "BERTA", [2], NOT_BORN, chance=0.3)
    transfer(workspace, "CLARA", [1, 2], {"babies_born": 2}, chance=0.5)
    transfer(workspace, "DORA", [1], {"pregnancy_test": "positive"}, chance=0.2)
    transfer(workspace, "EDITH", [1, 3], {"babies_born": 1})
    (month,) = months(workspace)
    assert (month.shown, month.transfers, month.choices, month.first_chosen) == (15, 5, 5, 4)
    assert month.forecasts[Forecast.CHANCE] == Outcomes(
        0, 1, 3, 2, pytest.approx(1.45), pytest.approx(0.2)
    )
    assert month.forecasts[Forecast.ESTIMATE].known == 4
    assert (month.after_first, month.after_another) == (Outcomes(0, 1, 1, 1), Outcomes(0, 0, 1, 0))


@pytest.mark.parametrize(("third", "choices"), [("3CC", 1), ("4AA", 0)])
def test_to_take_an_equal_of_the_first_is_not_to_overrule_it(workspace, third, choices):
    store(workspace, [], f"patient,embryo,day,gardner\nP,1,5,4AA\nP,2,5,4AA\nP,3,5,{third}")
    results = ranked(workspace, "P")
    decide(workspace, results, results[1:2], Fate.TRANSFERRED)
    (month,) = months(workspace)
    assert month.choices == month.first_chosen == choices


def test_a_recent_failure_is_not_counted_before_the_births_are_due(workspace):
    transfer(workspace, "ANNA", news=NOT_BORN, day=LATELY)
    (month,) = months(workspace)
    assert month.forecasts[Forecast.ESTIMATE] == month.after_first == Outcomes(too_recent=1)


def test_what_was_shown_stays_when_the_model_changes(workspace):
    transfer(workspace, "ANNA", news=BORN)
    before = months(workspace)
    registry.switch_off(workspace, OWNER, "clinical-estimate")
    assert months(workspace) == before
    assert before[0].forecasts[Forecast.ESTIMATE].expected > 0


def test_a_score_that_is_no_chance_expects_nothing(workspace):
    registry.switch_off(workspace, OWNER, "clinical-estimate")
    store_embryos(workspace, clinic.open_cohort("SIM-A", 2, seed=1))
    results = ranked(workspace)
    decide(workspace, results, results[:1], Fate.TRANSFERRED)
    (month,) = months(workspace)
    assert (month.scores[0].scale.score_name, month.without_forecast) == ("Morphology score", 1)


def test_a_double_transfer_in_two_steps_is_one_and_later_decisions_add_no_embryo(workspace):
    transfer(workspace, "ANNA", [2])
    for place, fate in ((0, Fate.TRANSFERRED), (0, Fate.FROZEN)):
        results = ranked(workspace, "ANNA")
        decide(workspace, results, [results[place]], fate, done_on=LONG_AGO)
    (month,) = months(workspace)
    assert (month.shown, month.transfers, month.first_chosen) == (3, 1, 1)
    assert month.after_first.transfers == month.after_another.transfers == 0


def test_taking_every_embryo_is_no_choice(workspace):
    transfer(workspace, "ANNA", [1])
    for days in (1, 2):
        results = ranked(workspace, "ANNA")
        day = LONG_AGO + timedelta(days=days)
        decide(workspace, results, results[:1], Fate.TRANSFERRED, done_on=day)
    counted = months(workspace)
    assert (sum(each.transfers for each in counted), sum(each.choices for each in counted)) == (
        3,
        2,
    )


@pytest.mark.parametrize("how", ["undone", "cleared", "moved", "erased", "archived", "hindsight"])
def test_a_decision_that_does_not_stand_is_left_out(workspace, how):
    transfer(workspace, "ANNA", news=BORN)
    alone = months(workspace)
    act = transfer(workspace, "BERTA")
    assert review.work_out(workspace, OWNER).months != alone
    hers = stored(workspace)["BERTA|1|1"]
    match how:
        case "undone":
            history.undo(workspace, OWNER, act)
        case "cleared":
            decisions.clear_fate(workspace, OWNER, hers)
        case "moved":
            correcting.move_embryo(workspace, OWNER, hers, Key("WILMA", "1", "1"))
        case "erased":
            erasure.erase(workspace, OWNER, hers.cohort)
        case "archived":
            archiving.set_archive(workspace, OWNER, act - 1, True)
        case "hindsight":
            back_date(workspace, hers.cohort, date.today())
            review.work_out(workspace, OWNER)
    assert months(workspace) == alone


def test_many_decisions_wait_for_the_job(workspace, monkeypatch):
    transfer(workspace, "ANNA", [1, 2])
    monkeypatch.setattr(review, "QUICK_DECISIONS", 1)
    assert review.so_far(workspace, OWNER) == (None, None, False)
    before = record_of(workspace)
    worked_out = review.work_out(workspace, OWNER)
    assert review.so_far(workspace, OWNER) == (worked_out.months, [], True)
    assert record_of(workspace) == before


def test_unknown_outcomes_never_make_a_shortfall():
    few_born = Outcomes(known=100, births=10, expected=35)
    assert wording.forecast(Forecast.CHANCE, few_born).is_warning
    unreported = replace(few_born, unknown=40, expected_of_unknown=14)
    assert "until more outcomes" in wording.forecast(Forecast.CHANCE, unreported).text


def test_every_refusal_is_known_by_its_sentence(workspace):
    store(workspace, {"P_1_1.jpg": drawn(1)})
    (result,) = ranked(workspace)
    result.embryo.wanted = ["her name.jpg"]
    for refusal in set(Refusal) - {Refusal.UNUSABLE_PICTURE, Refusal.OUTSIDE_THE_MODEL}:
        result.refusal = refusal
        assert shown_rows.refusal_in({"reason": reasons.reason(result)}) == refusal.name
    for fault in set(PictureFault) - {PictureFault.UNREADABLE}:
        assert shown_rows.refusal_in({"reason": reasons.FAULTS[fault]}) == "UNUSABLE_PICTURE"


def test_it_takes_the_right_to_research(workspace):
    with pytest.raises(UserError, match="may not"):
        review.so_far(workspace, User("ann", Role.CLINICIAN))


def test_the_command_prints_a_row_a_month_and_no_id(workspace):
    transfer(workspace, "ANNA", news=BORN, chance=0.4)
    transfer(workspace, "BERTA", news=NOT_BORN, day=LATELY, chance=0.4)
    done = embryo("in-use")
    found = [(row["chance_births"], row["chance_expected_rate"]) for row in rows(done.stdout)]
    assert found == [("1", "0.4"), ("", "")]
    assert "ANNA" not in done.stdout + done.stderr


def store_month(workspace, month, contents, species=Species.HUMAN, moment=Moment.BLASTOCYST):
    """Each picture is another patient's. They are the clinic's work, however many."""
    embryos = []
    for number, content in enumerate(contents):
        picture = Picture(File.in_memory(f"{month}-{number}.jpg", content), moment, stated=True)
        key = Key(f"{species}-{moment}-{month}-{number}", "1", "1")
        embryos.append(Embryo(key, [picture], species=species))
    imported = store_embryos(workspace, embryos)
    archiving.set_archive(workspace, OWNER, imported.act, False)
    for number in imported.cohorts:
        back_date(workspace, number, date(2025, month, 15))
    return imported


def blurred(content, radius):
    return saved(Image.open(io.BytesIO(content)).filter(ImageFilter.GaussianBlur(radius)), "JPEG")


def test_a_changed_microscope_is_noticed_and_an_unchanged_one_is_not(workspace, data):
    paths = [data / f"bovine/images/blq{number}.jpg" for number in range(2, 482, 4)]
    real = [path.read_bytes() for path in paths]
    store_month(workspace, 1, real[::2], Species.BOVINE)
    store_month(workspace, 2, real[1::6], Species.BOVINE)
    store_month(workspace, 3, [blurred(each, 6) for each in real[3::6]], Species.BOVINE)
    store_month(workspace, 4, [blurred(each, 6) for each in real[5:35:6]], Species.BOVINE)
    # Neither another species nor an archive is a new microscope.
    store_month(workspace, 2, [drawn(seed) for seed in range(8)])
    archive = store_month(workspace, 5, [blurred(each, 6) for each in real[35::12]], Species.BOVINE)
    archiving.set_archive(workspace, OWNER, archive.act, True)

    bovine, human = review.work_out(workspace, OWNER).pictures
    verdicts = [month.verdict for month in bovine.months if not month.is_reference]
    assert verdicts == [Verdict.NO_DRIFT, Verdict.DRIFTED, Verdict.CANNOT_TELL]
    assert wording.drift(bovine).is_warning
    assert "the lab's own earlier ones" in wording.drift(bovine).text
    assert "cannot tell" in wording.drift(human).text


def test_a_model_that_was_trained_here_gives_the_reference_for_each_stage(clinic_copy):
    registry.activate(clinic_copy, OWNER, "five")
    for upload in (1, 2):
        archiving.set_archive(clinic_copy, OWNER, upload, True)
    new = clinic.past_transfers(20, seed=8, double_share=0)
    for month, moment in ((1, Moment.BLASTOCYST), (2, Moment.MORULA)):
        contents = [each.pictures_of(moment)[0].file.read() for each in new]
        store_month(clinic_copy, month, contents, moment=moment)
    found = review.work_out(clinic_copy, OWNER).pictures
    assert [month.verdict for series in found for month in series.months] == [Verdict.NO_DRIFT] * 2
    assert "that five was trained on" in wording.drift(found[0]).text


def test_the_demo_gets_a_past_once_and_no_work_on_home(workspace):
    demo = demo_workspace.open_demo(workspace)
    demo_history.add_history(demo, OWNER, ranking_row, cohorts_a_month=1)
    once = record_of(demo)
    demo_history.add_history(demo, OWNER, ranking_row, cohorts_a_month=1)
    assert record_of(demo) == once
    assert [month.transfers for month in months(demo)] == [1] * demo_history.MONTHS
    assert worklist.today(demo, OWNER).waits == {}
    with pytest.raises(UserError, match="stay in the demo"):
        demo_history.add_history(workspace, OWNER, ranking_row)
