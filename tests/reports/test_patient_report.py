from dataclasses import replace
from datetime import date

import pytest

from embryo_core.models.card import Head
from embryo_core.records.words import NOTICE, SIMULATED, Fate
from embryo_core.reports.pdf import translations
from embryo_core.reports.pdf.patient_report import patient_report
from embryo_core.scoring.chance import chances
from tests.helpers import decide, ranked
from tests.reports.printed import (
    by_the_trained_model,
    cohort_of,
    pages,
    printout,
    text_of,
    words_placed,
)


def language(workspace, code):
    return translations.on_offer(workspace.path).by_code[code]


def add_language(workspace, *changes):
    text = translations.ENGLISH.read_text("utf-8")
    for old, new in changes:
        text = text.replace(old, new)
    (workspace.folder("languages") / "xx.toml").write_text(text, "utf-8-sig")


def test_she_reads_first_what_was_transferred_then_what_is_frozen(workspace):
    cohort_of(workspace, 3)
    for fate in (Fate.TRANSFERRED, Fate.FROZEN):
        results = ranked(workspace)
        worst = [result for result in results if result.rank][-1]
        decide(workspace, results, [worst], fate, done_on=date(2025, 5, 6))
    (page,) = pages(patient_report(printout(workspace), language(workspace, "en")))
    parts = ["Test Name", "Born 2 March 1990", "Transferred on 6 May 2025", "Embryo 3"]
    parts += ["Frozen", "Embryo 2", "Your other embryos", "Embryo 1"]
    assert sorted(parts, key=page.index) == parts


def test_the_published_estimate_stays_off_her_report(workspace):
    cohort_of(workspace, 2)
    in_demo = replace(printout(workspace), is_simulated=True)
    (page,) = pages(patient_report(in_demo, language(workspace, "en")))
    assert not any(part in page.lower() for part in ("%", "of 100", "estimate", "0."))
    assert NOTICE in page and SIMULATED in page


@pytest.mark.parametrize("beats_chance", [True, False])
def test_a_calibrated_chance_reaches_her_only_from_a_model_known_to_beat_chance(
    trained_clinic, monkeypatch, beats_chance
):
    read = by_the_trained_model(trained_clinic)
    monkeypatch.setattr(Head, "may_be_chance", not beats_chance)
    text = text_of(patient_report(read, language(trained_clinic, "en")))
    assert ("would have a baby" in text) is beats_chance


def test_the_spanish_report_has_no_english(workspace):
    cohort_of(workspace, 2)
    in_demo = replace(printout(workspace), is_simulated=True)
    english, spanish = (
        text_of(patient_report(in_demo, language(workspace, code))) for code in ("en", "es")
    )
    assert "2 de marzo de 1990" in spanish and "Clínica simulada" in spanish
    shared = {word for word in set(english.split()) & set(spanish.split()) if word.isalpha()}
    assert shared <= {"Test", "Name", "ID", "No", "a"}


def test_one_file_in_the_workspace_adds_a_language_even_one_read_from_the_right(workspace):
    cohort_of(workspace, 1)
    add_language(workspace, ('= "ltr"', '= "rtl"'), ("Embryo {id}", "Zygote {id}"))
    words = words_placed(patient_report(printout(workspace), language(workspace, "xx")))
    assert next(word for word in words if word.text == "Zygote").left > 400


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('not_kept = "This embryo was not kept."', "", 'The phrase "not_kept" is missing'),
        ("Born {date}", "Born {fecha}", '"born" must have {date}, but has {fecha}'),
        ("Born {date}", "{date} {date.__class__}", "{date.__class__}"),
        ('"May", ', "", "12 names"),
        ('"Your embryos"', '"Your embryos', "line 14"),
    ],
)
def test_a_faulty_language_is_not_offered_and_its_fault_is_named(workspace, old, new, message):
    add_language(workspace, (old, new))
    languages, (problem,) = translations.on_offer(workspace.path)
    assert list(languages) == ["en", "es"]
    assert "xx.toml" in problem and message in problem


@pytest.mark.parametrize("agrees", [True, False])
def test_each_embryos_chance_is_given_only_if_they_follow_the_order(
    trained_clinic, monkeypatch, agrees
):
    read = by_the_trained_model(trained_clinic)
    monkeypatch.setattr(Head, "may_be_chance", False)
    by_chance = sorted(read.results, key=lambda each: chances(each)[0].score.value, reverse=agrees)
    text = text_of(patient_report(replace(read, results=by_chance), language(trained_clinic, "en")))
    assert ("Of 100 similar transfers" in text) is agrees
