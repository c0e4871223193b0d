"""The languages of the patient's report, one TOML file each. The English file is the pattern."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from embryo_core.common.errors import UserError

FOLDER = "languages"
SHIPPED = Path(__file__).with_name(FOLDER)
ENGLISH = SHIPPED / "en.toml"
PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
DIRECTIONS = ("ltr", "rtl")
MONTHS = 12


@dataclass(frozen=True)
class Language:
    code: str
    """Its file's name, without the ending."""
    name: str
    is_from_right: bool
    months: list[str]
    phrases: Mapping[str, str]

    def say(self, phrase: str, **values: object) -> str:
        """Not by `str.format`, with which a translator's text could reach a value's attributes."""
        return PLACEHOLDER.sub(lambda found: str(values[found[1]]), self.phrases[phrase])

    def day(self, day: date) -> str:
        return self.say("date", day=day.day, month=self.months[day.month - 1], year=day.year)


class Languages(NamedTuple):
    by_code: dict[str, Language]
    """English is first."""
    problems: list[str]
    """Of the files that cannot be used."""


def on_offer(workspace_folder: Path) -> Languages:
    """Those that ship and the lab's own, which take the place of any of the same code."""
    by_code, problems = dict(_shipped()), []
    for path in _files_in(workspace_folder / FOLDER):
        try:
            by_code[path.stem] = read_language(path)
        except UserError as error:
            problems.append(str(error))
    return Languages(by_code, problems)


def read_language(path: Path) -> Language:
    try:
        written = _read(path)
    except UnicodeDecodeError as error:
        raise UserError(f"The language file {path.name} must be saved as UTF-8.") from error
    except (OSError, tomllib.TOMLDecodeError) as error:
        why = error.strerror if isinstance(error, OSError) else error
        raise UserError(f"The language file {path.name} cannot be read: {why}.") from error
    if faults := _faults(written):
        raise UserError(f"The language file {path.name} cannot be used. {' '.join(faults)}")
    is_from_right = written["direction"] == "rtl"
    return Language(
        path.stem, written["name"], is_from_right, written["months"], written["phrases"]
    )


@cache
def _shipped() -> dict[str, Language]:
    return {path.stem: read_language(path) for path in (ENGLISH, *_files_in(SHIPPED))}


@cache
def _placeholders() -> dict[str, set[str]]:
    """Of each phrase that a language must have."""
    return {
        name: set(PLACEHOLDER.findall(text)) for name, text in _read(ENGLISH)["phrases"].items()
    }


def _files_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.toml"))


def _read(path: Path) -> dict[str, Any]:
    # Windows' Notepad may begin a file with a byte order mark.
    return tomllib.loads(path.read_text("utf-8-sig"))


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _faults(written: Mapping[str, Any]) -> list[str]:
    faults = []
    if not _is_text(written.get("name")):
        faults.append('It needs the language\'s "name".')
    if written.get("direction") not in DIRECTIONS:
        faults.append('Its "direction" must be "ltr" or "rtl".')
    months = written.get("months")
    if not (isinstance(months, list) and len(months) == MONTHS and all(map(_is_text, months))):
        faults.append(f'Its "months" must be a list of {MONTHS} names.')
    phrases = written.get("phrases")
    if not isinstance(phrases, dict):
        return [*faults, "It has no [phrases]."]
    faults += [f'There is no phrase called "{name}".' for name in phrases.keys() - _placeholders()]
    faults += filter(None, (_fault_of(name, phrases.get(name)) for name in _placeholders()))
    return faults


def _fault_of(name: str, text: Any) -> str:
    if not _is_text(text):
        return f'The phrase "{name}" is missing.'
    needed, found = _placeholders()[name], set(PLACEHOLDER.findall(text))
    if found != needed:
        return f'The phrase "{name}" must have {_listed(needed)}, but has {_listed(found)}.'
    return ""


def _listed(placeholders: set[str]) -> str:
    return " and ".join(f"{{{name}}}" for name in sorted(placeholders)) or "no placeholder"
