"""Read an embryologist's grade in the dialects that labs write."""

import re

from embryo_core.records.columns import Facts

_LETTER = r"[A-D][+-]?"
# SART's words, and the Istanbul consensus's digits, for Gardner's letters.
LETTER_WORDS = {"GOOD": "A", "FAIR": "B", "POOR": "C", "G": "A", "F": "B", "P": "C"}
LETTER_DIGITS = {"1": "A", "2": "B", "3": "C"}
STAGE_WORDS = {
    **dict.fromkeys(("EARLY", "EB", "EBL", "CAVITATING", "CAV"), "1"),
    "FULL": "3",
    **dict.fromkeys(("EXPANDED", "EXP", "EXB", "XB", "XBL"), "4"),
    **dict.fromkeys(("HATCHING", "HGB"), "5"),
    # Hatching in some labs, and hatched in others.
    "HB": "5-6",
    **dict.fromkeys(("HATCHED", "FULLYHATCHED", "HDB", "FHB"), "6"),
}
CYRILLIC = str.maketrans("АВС", "ABC")
QUALITY_WORDS = ("EXCELLENT", "GOOD", "FAIR", "POOR")

# These are matched in upper case, with no spaces.
_BLASTOCYST = "(?:BLASTOCYST|BLAST|BL|B(?=[1-6]))?"
_EXPANSION = rf"{_BLASTOCYST}(?P<expansion>[1-6](?:[-/][1-6])?)"
_STAGES = "|".join(STAGE_WORDS)
_STAGE = rf"(?P<stage>{_STAGES}){_BLASTOCYST}"
_PART = rf"{_LETTER}(?:/{_LETTER})?"
_WORD = "|".join(LETTER_WORDS)
_PARTS = rf"(?P<icm>{_PART}),?(?P<te>{_PART})|(?P<icm_word>{_WORD})[/,-]?(?P<te_word>{_WORD})"
WHOLE_GRADES = [
    re.compile(rf"(?:{_EXPANSION}|{_STAGE})(?:[,-]?\(?(?:{_PARTS})\)?)?"),
    re.compile(rf"(?P<icm>{_LETTER})(?P<te>{_LETTER})"),
    re.compile(rf"(?:{_STAGE})?(?P<expansion>[1-6])(?:{_PARTS})(?:\((?:{_STAGES})\))?"),
    re.compile(rf"(?P<expansion>[1-6])[-/]?(?P<icm>{_LETTER})[-/](?P<te>{_LETTER})"),
    re.compile(r"(?P<expansion>[1-6])([-./,]?)(?P<icm_word>[1-3])\2(?P<te_word>[1-3])"),
]
PATTERNS = {
    "gardner": WHOLE_GRADES,
    "expansion": [re.compile(f"{_EXPANSION}|{_STAGE}")],
    "icm": [re.compile(rf"(?P<icm>{_PART})|(?P<icm_word>{_WORD})")],
    "te": [re.compile(rf"(?P<te>{_PART})|(?P<te_word>{_WORD})")],
}
EXAMPLES = {"gardner": "4AB", "expansion": "3 or 1-2", "icm": "A, B- or B/C", "te": "A, B- or B/C"}
DAY_BESIDE = re.compile(r"^(?:DAY ?|D)([5-7])[ :,-]+|[ ,]+\(?(?:DAY ?|D)([5-7])\)?$")
DIGIT_WITH_ZERO_DECIMALS = re.compile(r"^(\d)[.,]0+$")
IETS_CODE = re.compile(r"(?P<stage>[1-9]) ?[-/.,:]? ?(?P<quality>[1-4])")


def read_grade(name: str, text: str) -> Facts | None:
    """`name` is gardner, expansion, icm or te. None if the text is no such grade.

    >>> read_grade("gardner", "BL4 ab-"), read_grade("gardner", "6-1")
    ({'expansion': '4', 'icm': 'A', 'te': 'B-'}, None)
    """
    grade = text.upper().translate(CYRILLIC)
    beside: Facts = {}
    if name == "gardner" and grade in QUALITY_WORDS:
        return {"quality": grade.lower()}
    if name == "gardner" and (day := DAY_BESIDE.search(grade)):
        beside, grade = {"day": int(day[1] or day[2])}, grade.replace(day[0], "")
    packed = DIGIT_WITH_ZERO_DECIMALS.sub(r"\1", grade.replace(" ", ""))
    found = next(filter(None, (pattern.fullmatch(packed) for pattern in PATTERNS[name])), None)
    facts = _facts_in(found) if found else None
    return facts | beside if facts else None


def read_iets_code(text: str) -> Facts | None:
    """A bovine embryo's stage with its quality.

    >>> read_iets_code("7-1")
    {'iets_stage': 7, 'iets': 1}
    """
    code = IETS_CODE.fullmatch(text)
    return {"iets_stage": int(code["stage"]), "iets": int(code["quality"])} if code else None


def _facts_in(found: re.Match[str]) -> Facts | None:
    parts = {part: value for part, value in found.groupdict().items() if value}
    facts: Facts = {}
    if "stage" in parts and "expansion" not in parts:
        facts["expansion"] = STAGE_WORDS[parts["stage"]]
    elif "expansion" in parts:
        ends = re.split("[-/]", parts["expansion"])
        # A range rises. One such as 6-1 is a bovine stage and quality.
        if ends != sorted(set(ends)):
            return None
        facts["expansion"] = "-".join(ends)
    for part in ("icm", "te"):
        word = parts.get(f"{part}_word", "")
        if letter := parts.get(part) or (LETTER_WORDS | LETTER_DIGITS).get(word):
            facts[part] = letter
    # An early blastocyst has no letters, so with them, EB may stand for an expanded one.
    return None if parts.get("stage") in ("EB", "EBL") and "icm" in facts else facts
