"""When two ids are the same, and when they only look alike. All matching asks here."""

import re
import unicodedata
from datetime import UTC, datetime
from functools import lru_cache

_EMBRYO_WORD = r"(?:embryo|emb|e|well)[ _.-]*"
NUMBERED_EMBRYO = re.compile(rf"(?:{_EMBRYO_WORD})?#? ?(?P<number>[0-9]+)")
NUMBERED_CYCLE = re.compile(r"(?:(?:cycle|cyc|c)[ _.-]*)?#? ?(?P<number>[0-9]+)")
# Such as p01_c2_e3, smith-3 or p01_c2_e3_day6.jpg.
ENDS_IN_EMBRYO = re.compile(
    rf"(?P<owner>.+?)[ _-]+(?P<word>{_EMBRYO_WORD})?(?P<number>[0-9]+)"
    r"(?:[ _-]+(?:day|d)[ _-]?[1-9])?(?:\.[a-z][a-z0-9]{2,3})?"
)
# An EmbryoScope ends a dish's name with _D or _P in some places, and not in others.
DISH_ENDING = re.compile(r"(?<=_i\d)(?P<digits>\d*)_[dp](?=$|[_-](?:well|\d))")
UPLOAD_NAME = re.compile(r"upload (?P<number>[0-9]{1,12}) of ")
WORD_OR_NUMBER = re.compile(r"[^\W\d_]+|\d+")
APOSTROPHES = re.compile("['’ʼ`]")
KIND_WORDS = {"p", "pt", "pat", "patient", "c", "cyc", "cycle"}
# Unicode takes these for letters of their own, and not for a letter with a mark.
STROKED_LETTERS = str.maketrans("øłđı", "oldi")
# Many cycles have an embryo 2 or B.
LONGEST_COMMON_NAME = 2
FEWEST_SERIAL_DIGITS = 5
KEPT = 4096


def tidied(id_: str) -> str:
    """As it was typed, with single spaces and each accent joined to its letter."""
    return unicodedata.normalize("NFC", " ".join(id_.split()))


def without_dish_ending(id_: str) -> str:
    """In lower case.

    >>> without_dish_ending("D2020.01.01_S1_I23_P_WELL01")
    'd2020.01.01_s1_i23_well01'
    """
    return DISH_ENDING.sub(r"\g<digits>", id_.casefold())


@lru_cache(KEPT)
def cycle_name(cycle_id: str) -> str:
    """One spelling for the ids of one cycle.

    >>> {cycle_name(id_) for id_ in ("C2", "02", "cycle 2")}
    {'2'}
    """
    name = without_dish_ending(cycle_id)
    numbered = NUMBERED_CYCLE.fullmatch(name)
    return _unpadded(numbered["number"]) if numbered else name


def embryo_name(patient_id: str, cycle_id: str, embryo_id: str) -> str:
    """One spelling for the ids of one embryo of a cycle.

    >>> {embryo_name("P01", "C2", id_) for id_ in ("E2", "2", "02", "P01_C2_E2")}
    {'2'}
    >>> embryo_name("P07", "C2", "P01_C2_E2")
    'p01_c2_e2'
    """
    name = without_dish_ending(embryo_id)
    if numbered := NUMBERED_EMBRYO.fullmatch(name):
        return _unpadded(numbered["number"])
    whole = ENDS_IN_EMBRYO.fullmatch(name) if patient_id or cycle_id else None
    # In "1-2", the 1 is as likely a dish as patient 1.
    if whole and (whole["word"] or not is_common(whole["owner"])):
        patient, cycle = likeness(patient_id), likeness(without_dish_ending(cycle_id))
        if likeness(whole["owner"]) in (patient, cycle, f"{patient} {cycle}"):
            return _unpadded(whole["number"])
    return name


def embryo_number(embryo_id: str) -> str | None:
    """The number that a longer name gives its embryo, whoever else it names.

    >>> embryo_number("S1055_WELL06"), embryo_number("IMG_6")
    ('6', None)
    """
    whole = ENDS_IN_EMBRYO.fullmatch(embryo_id.casefold())
    return _unpadded(whole["number"]) if whole and whole["word"] else None


def plain(text: str) -> str:
    """In lower case, and without accents.

    >>> plain("Zoë Łukasz-Núñez")
    'zoe lukasz-nunez'
    """
    letters = unicodedata.normalize("NFKD", text.casefold().translate(STROKED_LETTERS))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def searchable(text: str) -> str:
    """`plain`, and without the apostrophes that people type in several ways or not at all."""
    return APOSTROPHES.sub("", plain(text))


def search_key(patient_id: str, name: str | None = None) -> str:
    """What a search for a patient looks in."""
    return searchable(f"{patient_id} {name or ''}")


@lru_cache(KEPT)
def likeness(id_: str) -> str:
    """Equal for ids that may be one patient's, spelt in two ways. Only a person can tell.

    >>> likeness("0042") == likeness("P-42"), likeness("Côté") == likeness("COTE")
    (True, True)
    """
    parts = [_unpadded(part) for part in WORD_OR_NUMBER.findall(plain(id_))]
    if any(part.isdecimal() for part in parts):
        return " ".join(part for part in parts if part not in KIND_WORDS)
    return "".join(parts) or id_.casefold()


def with_cycle(name: str, cycle_id: str) -> str:
    """An embryo's name, where those of several cycles stand together.

    >>> with_cycle("3", "B"), with_cycle("3", "")
    ('3 (cycle B)', '3')
    """
    return f"{name} (cycle {cycle_id})" if cycle_id else name


def upload_name(number: int | None, created: datetime) -> str:
    """What an export calls a cohort with no cycle id, where it has to tell it from another."""
    return f"upload {number} of {created.astimezone(UTC):%Y-%m-%d %H.%M}"


def upload_number(cycle_id: str) -> int | None:
    """The cohort's row number, if the id looks like an `upload_name`."""
    name = UPLOAD_NAME.match(cycle_id)
    return int(name["number"]) if name else None


def is_common(name: str) -> bool:
    """Whether the name is too short to say, by itself, whose embryo it is."""
    return len(name) <= LONGEST_COMMON_NAME


def is_serial(cycle_id: str) -> bool:
    """Whether no two patients would share the id, as they may share "2", "May" or "2026"."""
    return sum(map(str.isdecimal, cycle_id)) >= FEWEST_SERIAL_DIGITS


def file_key(name: str) -> str:
    """A file's name as a sheet may give it: with no folder, suffix or letter case.

    >>> file_key("May/E1.JPG"), file_key("embryo 2.1")
    ('e1', 'embryo 2.1')
    """
    file_name = name.replace("\\", "/").rpartition("/")[2].casefold()
    stem, _, suffix = file_name.rpartition(".")
    is_suffix = suffix[:1].isalpha() and len(suffix) <= len("jpeg")
    return stem if stem and is_suffix else file_name


def _unpadded(number: str) -> str:
    return number.lstrip("0") or "0"
