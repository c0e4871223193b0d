"""Tie a sheet's rows to files. What could go two ways is put to the user."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from embryo_core.intake.matching import names
from embryo_core.intake.sheets import headers
from embryo_core.intake.sheets.rows import Row, share_patients
from embryo_core.records.columns import GENETICS, UNREAD_GENETICS, Facts, label, of_cycle
from embryo_core.records.embryo import Batch, Embryo, Key, Picture
from embryo_core.records.outcomes import cycle_row_for
from embryo_core.records.words import Moment, Species

Found = tuple[Embryo, Picture | None]
"""A suggested embryo, or one picture of it."""
Owners = dict[Embryo, dict[Key, Key]]
"""For each suggested embryo, the sheet's embryos that claim it, by their folded keys."""


def match(suggested: list[Embryo], rows: list[Row], batch: Batch) -> None:
    """Fill the batch with the sheet's embryos, and then those that only files suggest."""
    share_patients(rows)
    finder = _Finder(suggested)
    named: dict[Key, list[tuple[Row, Found | None]]] = defaultdict(list)
    for row in rows:
        if not (row.key.embryo_id or row.image):
            batch.cycle_facts.append((row.key, row.facts))
            continue
        candidates = finder.find(row)
        if len(candidates) > 1:
            listed = ", ".join(_file_name(found) for found in candidates[:6])
            batch.ambiguities.append(
                f"{row.place}: {row.image or row.key} could be any of {listed}. "
                "Give the picture's folder and name in the image column."
            )
        found = candidates[0] if len(candidates) == 1 else None
        named[(_key(row, found)).folded].append((row, found))

    claimed = {found[1] for pairs in named.values() for _, found in pairs if found}
    owners: Owners = defaultdict(dict)
    spellings: dict[Found, set[str]] = defaultdict(set)
    for key, pairs in named.items():
        for row, found in pairs:
            if found:
                owners[found[0]].setdefault(key, _key(row, found))
                spellings[found].add(_folder_in(row.image) if row.image else str(key))
    batch.embryos += [_embryo(pairs, owners, claimed, batch) for pairs in named.values()]
    for found, ways in spellings.items():
        # Rows that name one file alike do mean it, and are flagged later. Any others may not.
        if len(ways) > 1 and len(owners[found[0]]) > 1:
            batch.ambiguities.append(
                f"{_file_name(found)} could be {' or '.join(map(str, owners[found[0]].values()))}. "
                "Name each embryo's picture in an image column, or use a folder for each cycle."
            )
    for group in suggested:
        if group not in owners:
            batch.embryos.append(group)
        elif len(owners[group]) > 1 and (group, None) not in spellings:
            left = [picture.file.name for picture in group.pictures if picture not in claimed]
            batch.problems += [f"{name} is in no row, and was left out." for name in left]
    _check_namesakes(batch)
    _share_cycle_facts(batch, {key: pairs[0][0].place for key, pairs in named.items()})


def _key(row: Row, found: Found | None) -> Key:
    """The sheet's ids. Files supply only the embryo's name, and a cohort if it gives none."""
    if found is None:
        stem = re.sub(r"\.\w{3,4}$", "", row.image.replace("\\", "/").rsplit("/", 1)[-1])
        return row.key._replace(embryo_id=row.key.embryo_id or stem)
    cohort = row.key.cohort if any(row.key.cohort) else found[0].key.cohort
    return cohort._replace(embryo_id=row.key.embryo_id or found[0].key.embryo_id)


def _file_name(found: Found) -> str:
    group, picture = found
    return group.time_lapse.name if group.time_lapse else (picture or group.pictures[0]).file.name


def _plain(text: str) -> str:
    """`E03`, `embryo 3` and `3` are one name."""
    numbered = names.EMBRYO.fullmatch(text)
    words = re.findall(r"[^\W_]+", (numbered[1] if numbered else text).casefold())
    return " ".join(word.lstrip("0") or "0" for word in words)


class _Finder:
    """Indexes of the files, so that matching takes time in step with their number."""

    def __init__(self, suggested: list[Embryo]) -> None:
        self.by_path: dict[str, list[Found]] = defaultdict(list)
        self.by_name: dict[tuple[str, str], list[Found]] = defaultdict(list)
        for group in suggested:
            files: list[Picture | None] = [*group.pictures, *([None] if group.time_lapse else [])]
            for picture in files:
                parts = _file_name((group, picture)).casefold().split("/")
                tails = ["/".join(parts[start:]) for start in range(len(parts))]
                for tail in {*tails, *(re.sub(r"\.\w{3,4}$", "", tail) for tail in tails)}:
                    self.by_path[tail].append((group, picture))
            for name in self._names(group):
                self.by_name[name].append((group, None))

    @staticmethod
    def _names(group: Embryo) -> set[tuple[str, str]]:
        """Each name that a row might give the group, alone and within each of its folders."""
        path = _file_name((group, None))
        own = {group.key.embryo_id}
        within = {"", *group.key.cohort, *path.split("/")[:-1]}
        if well := re.search(
            r"([^/]+?)[_-]WELL_?(\d+)", f"{group.key.embryo_id}/{path}", re.IGNORECASE
        ):
            own |= {well[2], f"{well[1]}-{well[2]}"}
            within.add(well[1])
        if ids := names.IDS_IN_NAME.fullmatch(group.key.embryo_id):
            own.add(ids[3])
        return {(_plain(folder), _plain(name)) for folder in within for name in own}

    def find(self, row: Row) -> list[Found]:
        found = self._by_image(row.image) if row.image else self._by_ids(row)
        for id_ in filter(None, row.key):
            if len(found) > 1:
                wanted = f" {_plain(id_)} "
                found = [f for f in found if wanted in f" {_plain(_folder(f))} "] or found
        # A file that names its own patient or cycle is not another's.
        folder = _folder_in(row.image)
        return [
            own
            for own in found
            if (folder and _folder(own).casefold().endswith(folder))
            or not _contradicts(own[0].key, row.key)
        ]

    def _by_image(self, image: str) -> list[Found]:
        parts = image.casefold().replace("\\", "/").strip("/").split("/")
        for start in range(len(parts)):
            found = self.by_path.get("/".join(parts[start:]), [])
            # With its folders dropped, a name must not land in some other folder's file.
            loose = start > 0 and start == len(parts) - 1 and len(found) > 1
            if found:
                return [] if loose and all("/" in _file_name(f) for f in found) else found
        return self.by_name.get(("", _plain(image)), [])

    def _by_ids(self, row: Row) -> list[Found]:
        patient, cycle, embryo = map(_plain, row.key)
        slide, well = (
            _plain(str(row.facts.get(name, ""))) for name in (headers.SLIDE, headers.WELL)
        )
        tries = [(slide, well)] if slide and well else []
        tries += [
            ("", " ".join(filter(None, ids)))
            for ids in ((patient, cycle, embryo), (cycle, embryo), (patient, embryo))
            if all(ids)
        ]
        tries += [(folder, embryo) for folder in (cycle, patient) if folder] + [("", embryo)]
        return next((self.by_name[name] for name in tries if name in self.by_name), [])


def _folder(found: Found) -> str:
    return _file_name(found).rpartition("/")[0]


def _folder_in(image: str) -> str:
    return image.casefold().replace("\\", "/").rpartition("/")[0]


def _contradicts(suggested: Key, written: Key) -> bool:
    kinds = (names.PATIENT, names.CYCLE)
    return any(
        kind.fullmatch(ours)
        and (kind.fullmatch(theirs) or theirs.isdecimal())
        and re.findall(r"[1-9]\d*", ours) != re.findall(r"[1-9]\d*", theirs)
        for kind, ours, theirs in zip(kinds, suggested, written, strict=False)
    )


def _embryo(
    pairs: list[tuple[Row, Found | None]],
    owners: Owners,
    claimed: set[Picture | None],
    batch: Batch,
) -> Embryo:
    embryo = Embryo(_key(*pairs[0]))
    pictures: dict[Picture, Picture] = {}
    suggested_facts: Facts = {}
    for row, found in pairs:
        if found is None:
            if row.image:
                embryo.wanted.append(row.image)
            continue
        group, picture = found
        suggested_facts |= group.facts
        embryo.time_lapse = group.time_lapse or embryo.time_lapse
        # The other focal planes and moments follow the picture that the row names.
        rest = [p for p in group.pictures if p not in claimed] if len(owners[group]) == 1 else []
        for own in filter(None, [picture, *rest]):
            copy = pictures.setdefault(own, replace(own))
            if own is picture or not own.stated:
                _place(copy, row.facts)
    embryo.pictures = list(pictures.values())
    said = [(row.place, dict(row.facts)) for row, _ in pairs]
    for _, facts in said:
        # A row's day is that of its picture; the embryo's own is that of its blastocyst.
        if facts.pop("moment", Moment.BLASTOCYST) != Moment.BLASTOCYST:
            facts.pop("day", None)
    if days := [int(facts.pop("day")) for _, facts in said if "day" in facts]:
        said[0][1]["day"] = max(days)
    embryo.facts = suggested_facts | _agreed(said, str(embryo.key), batch)[0]
    if "species" in embryo.facts:
        embryo.species = Species(str(embryo.facts.pop("species")))
    groups = {found[0] for _, found in pairs if found}
    places = {(p.moment, p.day, p.plane, p.frame) for p in embryo.pictures}
    if len(groups) > 1 and len(places) < len(embryo.pictures) and not embryo.key.cycle_id:
        batch.ambiguities.append(
            f"{' and '.join(p.file.name for p in embryo.pictures[:4])} are all given as "
            f"{embryo.key}, with no cycle. Give each row its cycle, or its own embryo id."
        )
    return embryo


def _place(picture: Picture, facts: Facts) -> None:
    if "moment" in facts:
        picture.moment, picture.stated = Moment(str(facts["moment"])), True
    if "day" in facts and (not picture.day or "moment" in facts):
        names.set_day(picture, int(facts["day"]))


def _agreed(said: Iterable[tuple[str, Facts]], about: str, batch: Batch) -> tuple[Facts, set[str]]:
    """The facts on which rows agree, and the names of those on which they do not."""
    values: dict[str, dict[object, str]] = defaultdict(dict)
    facts: Facts = {}
    for place, row in said:
        facts |= row
        for name, value in row.items():
            values[name].setdefault(value, place)
    disputed = {name for name in values if len(values[name]) > 1}
    for name in sorted(disputed):
        versions = " and ".join(
            f"{value} ({place})" for value, place in list(values[name].items())[:4]
        )
        batch.problems.append(
            f'Column "{label(name)}" of {about} is both {versions}. It was left out.'
        )
    facts |= {UNREAD_GENETICS: "two results"} if disputed.intersection(GENETICS) else {}
    return {name: value for name, value in facts.items() if name not in disputed}, disputed


def _check_namesakes(batch: Batch) -> None:
    seen: dict[Key, Embryo] = {}
    for embryo in batch.embryos:
        if (first := seen.setdefault(embryo.key.folded, embryo)) is not embryo:
            batch.ambiguities.append(
                f"{_file_name((embryo, None))} is in no row, but is named like {first.key}. "
                "Add it to the sheet, or rename it."
            )


def _share_cycle_facts(batch: Batch, places: dict[Key, str]) -> None:
    """Spread what holds for a cycle over its embryos. Two ages for one cycle leave it none."""
    cohorts: dict[Key, list[Embryo]] = defaultdict(list)
    for embryo in batch.embryos:
        cohorts[embryo.key.folded.cohort].append(embryo)
    wider: dict[Key, list[Facts]] = defaultdict(list)
    for key, facts in batch.cycle_facts:
        wider[key.folded].append(facts)
    for cohort, embryos in cohorts.items():
        keys = {cohort, cohort._replace(cycle_id=""), cohort._replace(patient_id="")}
        rows = [facts for key in keys for facts in wider[key]]
        said = [("the row for the whole cycle", of_cycle(facts)) for facts in rows]
        for embryo in embryos if cohort.cycle_id else []:
            place = places.get(embryo.key.folded, f"embryo {embryo.key.embryo_id}")
            said.append((place, of_cycle(embryo.facts)))
        shared, disputed = _agreed(said, str(embryos[0].key.cohort), batch)
        for facts in rows:
            for name in disputed:
                facts.pop(name, None)
            for embryo, own in zip(
                embryos, cycle_row_for(facts, [e.facts for e in embryos]), strict=True
            ):
                embryo.facts = own | embryo.facts
        for embryo in embryos:
            embryo.facts = {k: v for k, v in (shared | embryo.facts).items() if k not in disputed}
