"""Tie a sheet's rows to files. What could go two ways is put to the user.

A suggestion is an embryo as file names alone have it. A row that finds a suggestion claims it, and
the sheet's embryo takes its place.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from embryo_core.intake.matching import agreement, names
from embryo_core.intake.matching.finder import Finder, Found, folder_in, stem_in
from embryo_core.intake.sheets.blanks import share_patients
from embryo_core.intake.sheets.rows import Row
from embryo_core.records.columns import Facts
from embryo_core.records.embryo import Batch, Embryo, Key, Picture, with_latest_day
from embryo_core.records.words import Moment, Species

MOST_CANDIDATES_SHOWN = 6
MOST_PICTURES_SHOWN = 4


class _Match(NamedTuple):
    """A row, the embryo that it is about, and what it found if that is beyond doubt."""

    row: Row
    key: Key
    found: Found | None


class _Claims:
    """Which files the sheet's rows have taken."""

    def __init__(self, matches: Iterable[_Match]) -> None:
        self.pictures: set[Picture] = set()
        # For each suggestion, the keys of the sheet's embryos that claim it, by their folded keys.
        self.claimants: dict[Embryo, dict[Key, Key]] = defaultdict(dict)
        # For each find, the ways in which rows point to it: by a folder, or by an embryo's ids.
        self.spellings: dict[Found, set[str]] = defaultdict(set)
        for row, key, found in matches:
            if found is None:
                continue
            if found.picture:
                self.pictures.add(found.picture)
            self.claimants[found.suggestion].setdefault(key.folded, key)
            self.spellings[found].add(folder_in(row.image) if row.image else str(key.folded))

    def is_shared(self, suggestion: Embryo) -> bool:
        """Whether several of the sheet's embryos claim the suggestion, or pictures of it."""
        return len(self.claimants[suggestion]) > 1

    def is_contested(self, found: Found) -> bool:
        """Rows that name one file alike do mean it, and are flagged later. Any others may not."""
        return len(self.spellings.get(found, ())) > 1 and self.is_shared(found.suggestion)

    def unclaimed_pictures(self, suggestion: Embryo) -> list[Picture]:
        return [picture for picture in suggestion.pictures if picture not in self.pictures]


def match(suggestions: list[Embryo], rows: list[Row], batch: Batch) -> None:
    """Fill the batch with the sheet's embryos, and then those that only files suggest."""
    share_patients(rows)
    matches_by_embryo = _match_rows(rows, Finder(suggestions), batch)
    claims = _Claims(chain.from_iterable(matches_by_embryo.values()))
    for matches in matches_by_embryo.values():
        batch.embryos.append(_embryo_of(matches, claims, batch))
    _ask_about_contested_files(claims, batch)
    _add_unclaimed(suggestions, claims, batch)
    _ask_about_namesakes(batch)
    agreement.share_cycle_facts(batch)


def _match_rows(rows: list[Row], finder: Finder, batch: Batch) -> dict[Key, list[_Match]]:
    """Each embryo's rows, by its folded key. Rows about a whole cycle go straight to the batch."""
    matches_by_embryo = defaultdict(list)
    for row in rows:
        if row.key.embryo_id or row.image:
            found = _find_one(row, finder, batch)
            key = _key_of(row, found)
            matches_by_embryo[key.folded].append(_Match(row, key, found))
        else:
            batch.cycle_facts.append((row.key, row.facts))
    return matches_by_embryo


def _find_one(row: Row, finder: Finder, batch: Batch) -> Found | None:
    candidates = finder.find(row)
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        listed = ", ".join(found.file_name for found in candidates[:MOST_CANDIDATES_SHOWN])
        batch.ambiguities.append(
            f"{row.place}: {row.image or row.key} could be any of {listed}. "
            "Give the picture's folder and name in the image column."
        )
    return None


def _key_of(row: Row, found: Found | None) -> Key:
    """The sheet's ids. A file supplies those that are missing, unless it differs on the others."""
    if found is None:
        return row.key._replace(embryo_id=row.key.embryo_id or stem_in(row.image))
    suggested = found.suggestion.key
    pairs = zip(row.key.folded.cohort, suggested.folded.cohort, strict=True)
    says_the_same = all(written == named for written, named in pairs if written)
    cohort = row.key
    if says_the_same:
        cohort = Key(
            row.key.patient_id or suggested.patient_id, row.key.cycle_id or suggested.cycle_id
        )
    return Key(cohort.patient_id, cohort.cycle_id, row.key.embryo_id or suggested.embryo_id)


def _embryo_of(matches: list[_Match], claims: _Claims, batch: Batch) -> Embryo:
    """The embryo that these rows are about, with the files that they found."""
    tables = tuple(dict.fromkeys(row.table for row, _, _ in matches))
    embryo = Embryo(matches[0].key, _pictures_of(matches, claims), tables=tables)
    embryo.first_row = matches[0].row.place
    suggestions = set()
    for row, _, found in matches:
        if found and found.picture is None and claims.is_contested(found):
            continue
        if found:
            suggestions.add(found.suggestion)
            embryo.cohort_in_name = found.suggestion.key.cohort
            embryo.facts |= found.suggestion.facts
            embryo.time_lapse = found.suggestion.time_lapse or embryo.time_lapse
        elif row.image:
            embryo.wanted.append(row.image)

    rows = [matched.row for matched in matches]
    embryo.facts |= agreement.embryo_facts(rows, embryo.key, batch.problems)
    embryo.facts = with_latest_day(embryo.facts, embryo.pictures)
    if "species" in embryo.facts:
        embryo.species = Species(str(embryo.facts.pop("species")))
    if len(suggestions) > 1:
        _ask_if_several_embryos(embryo, batch)
    return embryo


def _pictures_of(matches: list[_Match], claims: _Claims) -> list[Picture]:
    """Copies of the pictures that the rows found, at the moments and days that the rows give."""
    copies: dict[Picture, Picture] = {}
    for row, _, found in matches:
        if found is None:
            continue
        for picture in _pictures_taken_with(found, claims):
            copy = copies.setdefault(picture, replace(picture))
            if picture is found.picture or not picture.is_timed:
                _place_in_time(copy, row.facts)
    return list(copies.values())


def _pictures_taken_with(found: Found, claims: _Claims) -> list[Picture]:
    """The other focal planes and moments follow the picture that a row names."""
    pictures = [found.picture] if found.picture else []
    if not claims.is_shared(found.suggestion):
        pictures += claims.unclaimed_pictures(found.suggestion)
    return pictures


def _place_in_time(picture: Picture, facts: Facts) -> None:
    """A row's day replaces the one in the file's name only if the row gives the moment too."""
    if "moment" in facts:
        names.set_moment(picture, Moment(str(facts["moment"])))
    if "day" in facts and ("moment" in facts or not picture.day):
        names.set_day(picture, int(facts["day"]))


def _ask_if_several_embryos(embryo: Embryo, batch: Batch) -> None:
    """With no cycle, unrelated files under one id may be embryo 1 of two cycles."""
    if embryo.key.cycle_id or not names.any_share_a_position(embryo.pictures):
        return
    listed = " and ".join(picture.file.name for picture in embryo.pictures[:MOST_PICTURES_SHOWN])
    batch.ambiguities.append(
        f"{listed} are all given as {embryo.key}, with no cycle. "
        "Give each row its cycle, or its own embryo id."
    )


def _ask_about_contested_files(claims: _Claims, batch: Batch) -> None:
    for found in claims.spellings:
        if claims.is_contested(found):
            listed = " or ".join(map(str, claims.claimants[found.suggestion].values()))
            batch.ambiguities.append(
                f"{found.file_name} could be {listed}. "
                "Name each embryo's picture in an image column, or use a folder for each cycle."
            )


def _add_unclaimed(suggestions: list[Embryo], claims: _Claims, batch: Batch) -> None:
    """Keep what no row claims. Of a suggestion that rows have split up, the rest has no owner."""
    for suggestion in suggestions:
        is_claimed_whole = Found(suggestion) in claims.spellings
        # One that is contested stays in view, for the user to say whose it is.
        if suggestion not in claims.claimants or claims.is_contested(Found(suggestion)):
            batch.embryos.append(suggestion)
        elif claims.is_shared(suggestion) and not is_claimed_whole:
            for picture in claims.unclaimed_pictures(suggestion):
                batch.problems.append(f"{picture.file.name} is in no row, and was left out.")


def _ask_about_namesakes(batch: Batch) -> None:
    first_with_key: dict[Key, Embryo] = {}
    for embryo in batch.embryos:
        first = first_with_key.setdefault(embryo.key.folded, embryo)
        if first is not embryo:
            batch.ambiguities.append(
                f"{Found(embryo).file_name} is in no row, but is named like {first.key}. "
                "Add it to the sheet, or rename it."
            )
