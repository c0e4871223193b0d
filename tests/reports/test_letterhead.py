import pytest
from PIL import Image

from embryo_core.common.errors import UserError
from embryo_core.records.roles import OWNER, Role, User
from embryo_core.services import letterhead
from embryo_core.services.letterhead import Letterhead, PaperSize
from tests.helpers import saved, trail_of
from tests.reports.printed import cohort_of, notes, reader, text_of

CLEAR_LOGO = saved(Image.new("RGBA", (1500, 300)))


def save(workspace, address="", logo=None, user=OWNER):
    letterhead.set_letterhead(workspace, user, "A Clinic", address, PaperSize.LETTER, logo)


def test_the_letterhead_heads_the_report_on_the_clinics_paper(workspace):
    cohort_of(workspace, 1)
    save(workspace, "1 Street\n\nTown", CLEAR_LOGO + b"trailing bytes")
    pdf = notes(workspace)
    page = reader(pdf).pages[0]
    assert text_of(pdf).startswith("A Clinic 1 Street · Town") and b"trailing" not in pdf
    assert (page.mediabox.width, page.mediabox.height) == (612, 792)
    logo = page.images[0].image
    assert logo.size == (600, 120) and logo.getpixel((0, 0)) == (255, 255, 255)


def test_the_logo_stays_until_it_is_removed_and_each_change_is_on_the_trail(workspace):
    save(workspace, logo=CLEAR_LOGO)
    save(workspace)
    assert letterhead.letterhead_of(workspace).logo
    letterhead.remove_logo(workspace, OWNER)
    assert letterhead.letterhead_of(workspace) == Letterhead("A Clinic", paper=PaperSize.LETTER)
    assert ["letterhead" in each.subject for each in trail_of(workspace)] == [True] * 3


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"logo": b"<svg/>"}, "not a readable PNG or JPEG"),
        ({"logo": CLEAR_LOGO[:200]}, "not a readable PNG or JPEG"),
        ({"logo": bytes(5_000_001)}, "larger than 5 MB"),
        ({"logo": saved(Image.new("1", (6000, 6000)))}, "pixels"),
        ({"address": "line\n" * 6}, "5 lines at most"),
        ({"user": User("someone", Role.CLINICIAN)}, "may not"),
    ],
)
def test_a_letterhead_that_is_refused_changes_nothing(workspace, given, message):
    with pytest.raises(UserError, match=message):
        save(workspace, **given)
    assert letterhead.letterhead_of(workspace) == Letterhead()
