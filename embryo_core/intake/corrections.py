"""What was understood of a batch, as a table that a user can correct."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from embryo_core.intake.matching.names import set_day
from embryo_core.records.columns import IDS, of_cycle
from embryo_core.records.embryo import Batch, Embryo, Key, Picture
from embryo_core.records.words import SLOT_LABELS, Moment

TIME_LAPSE = "Time-lapse"
MOMENTS = {SLOT_LABELS[moment]: moment for moment in Moment}

Line = tuple[Embryo, Picture | None]
"""A picture or, with None, the embryo's time-lapse."""


def lines_of(batch: Batch) -> list[Line]:
    return [(e, own) for e in batch.embryos for own in (*e.pictures, *[None] * bool(e.time_lapse))]


def placed(key: Key, default: Key) -> Key:
    """`default` is the patient and cycle for embryos that name no patient."""
    if key.patient_id:
        return key
    return Key(default.patient_id, default.cycle_id or key.cycle_id, key.embryo_id)


def row_of(line: Line, default: Key) -> dict[str, Any]:
    embryo, picture = line
    return {
        "keep": True,
        "file": picture.file.name if picture else embryo.time_lapse and embryo.time_lapse.name,
        **placed(embryo.key, default)._asdict(),
        "moment": SLOT_LABELS[picture.moment] if picture else TIME_LAPSE,
        "day": picture and picture.day,
    }


def corrected(batch: Batch, rows: Sequence[Mapping[str, Any]], default: Key) -> Batch:
    """The batch as the table now has it. A sheet's facts go with the ids that the sheet gave."""
    fresh = Batch(cycle_facts=batch.cycle_facts, problems=batch.problems)
    named = {
        placed(e.key, default).folded: replace(e, key=placed(e.key, default)) for e in batch.embryos
    }
    embryos = {
        key: replace(e, pictures=[]) for key, e in named.items() if not (e.pictures or e.time_lapse)
    }
    sources: dict[tuple[object, ...], Embryo] = {}
    for (source, picture), row in zip(lines_of(batch), rows, strict=True):
        key = Key(*(" ".join(str(row[name] or "").split()) for name in IDS))
        if not row["keep"]:
            continue
        if not key.embryo_id:
            fresh.ambiguities.append(f"{row['file']} needs an embryo id.")
        if key.folded not in embryos:
            moved = source.key.patient_id and source.key.folded.patient_id != key.folded.patient_id
            facts = {
                name: v
                for name, v in source.facts.items()
                if not (moved and name in of_cycle(source.facts))
            }
            known = named.get(key.folded) or replace(source, key=key, facts=facts)
            embryos[key.folded] = replace(known, pictures=[], time_lapse=None)
        embryo = embryos[key.folded]
        if picture:
            embryo.pictures.append(picture := _placed_in_time(picture, row))
        else:
            embryo.time_lapse = source.time_lapse
        place = (
            key.folded,
            picture and (picture.moment, picture.day, picture.plane, picture.frame),
        )
        if sources.setdefault(place, source) is not source:
            fresh.ambiguities.append(
                f"Two files are given as {key} at one moment. Change the id or day of"
                f" {row['file']}, or untick it."
            )
    fresh.embryos = list(embryos.values())
    return fresh


def _placed_in_time(picture: Picture, row: Mapping[str, Any]) -> Picture:
    moment, day = MOMENTS.get(row["moment"], picture.moment), row["day"] and int(row["day"])
    own = replace(
        picture, moment=moment, stated=picture.stated or moment != picture.moment, day=day or None
    )
    if day:
        set_day(own, day)
    return own
