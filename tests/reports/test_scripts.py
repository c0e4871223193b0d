import pytest

from embryo_core.reports.pdf import drawing
from embryo_core.reports.pdf.blocks import Style, paragraph
from embryo_core.reports.pdf.typesetting import isolated, lines_of
from tests.reports.printed import reader, text_of, words_placed


def printed(text):
    return drawing.draw([paragraph(text, 180, Style(12, bold=True)).moved(15, 15)], 210, 297, "")


def fonts_in(pdf):
    return [font["/BaseFont"] for font in reader(pdf).pages[0]["/Resources"]["/Font"].values()]


@pytest.mark.parametrize(
    ("word", "font"),
    [
        ("Ñandú", "FiraGO"),
        ("Кириллица", "FiraGO"),
        ("漢字かな", "WenQuanYi"),
        ("한글", "WenQuanYi"),
        ("বাংলা", "Bengali"),
        ("தமிழ்", "Tamil"),
        ("ខ្មែរ", "Khmer"),
        ("ግዕዝ", "Ethiopic"),
        ("Հայերեն", "Armenian"),
        ("བོད", "Tibetan"),
        ("ᓄᓇᕗᑦ", "CanAborig"),
        ("㐂", "Unifont"),
    ],
)
def test_a_word_prints_in_the_one_shipped_font_that_it_needs(word, font):
    pdf = printed(word)
    (used,) = fonts_in(pdf)
    assert font in used and set(word) <= set(text_of(pdf))


def test_a_letter_that_no_font_has_is_printed_as_its_code():
    assert text_of(printed("a\U000f0000")) == "a[U+F0000]"


def test_arabic_letters_are_joined():
    (font,) = reader(printed("ههه")).pages[0]["/Resources"]["/Font"].values()
    # At the start, in the middle and at the end of a word, the letter has three shapes.
    assert font["/ToUnicode"].get_data().count(b"> <0647>") == 3


def test_a_hebrew_name_reads_from_the_right_and_leaves_the_date_after_it_alone():
    words = sorted(words_placed(printed(f"By {isolated('אבג דהו')}, 3 Jan")), key=lambda w: w.left)
    assert "".join(word.text for word in words) == "Byוהדגבא,3Jan"


def test_a_word_with_a_joiner_in_it_stays_in_one_font():
    ((run,),) = lines_of("ශ්\u200dරී", width=50, bold=False, from_right=False)
    assert "sinhala" in run.typeface.name
